import { z } from '../../author/index.ts';

export type Units = 'metric' | 'imperial';

/** `null` wherever the service has no value. */
const measured = z.number().nullable();

export const placeSchema = z.object({
  name: z.string(),
  region: z.string().optional(),
  country: z.string().optional(),
  latitude: z.number(),
  longitude: z.number(),
});

export const currentSchema = z.object({
  localTime: z.string().describe('When the reading was taken, on the clock of the place.'),
  condition: z.string().nullable(),
  temperature: measured,
  feelsLike: measured,
  humidity: measured.describe('Percent.'),
  windSpeed: measured,
  windDirection: measured.describe('Where the wind comes from, in degrees from north.'),
});

export const daySchema = z.object({
  date: z.string(),
  condition: z.string().nullable(),
  high: measured,
  low: measured,
  precipitation: measured.describe('Rain and melted snow.'),
  precipitationChance: measured.describe('Percent.'),
  partial: z.boolean().optional().describe('The figures cover only some hours of this day.'),
});

export type Place = z.output<typeof placeSchema>;
export type Current = z.output<typeof currentSchema>;
export type Day = z.output<typeof daySchema>;

export interface PlaceQuery {
  name: string;
  /** What followed the name after commas: a region, a country or both. */
  within: string[];
  /** An ISO code. After a comma, CA would be California before Canada. */
  country: string | undefined;
  /** A lower-case language tag, such as `en` or `zh-tw`. */
  language: string;
}

export interface WeatherQuery {
  place: Place;
  units: Units;
  language: string;
}

/** One weather service, in the shapes and units that all of them share. */
export interface Provider {
  attribution: string;
  /** The likeliest first. */
  findPlaces(query: PlaceQuery, signal: AbortSignal): Promise<Place[]>;
  current(query: WeatherQuery, signal: AbortSignal): Promise<Current>;
  forecast(query: WeatherQuery, days: number, signal: AbortSignal): Promise<Day[]>;
}

/** An offset from UTC as ISO 8601 writes it, such as `+08:00`. */
export function formatOffset(seconds: number): string {
  return `${seconds < 0 ? '-' : '+'}${new Date(Math.abs(seconds) * 1000).toISOString().slice(11, 16)}`;
}
