import { z } from '../../author/index.ts';
import { baseLanguage, countryCode, countryName } from './names.ts';
import { type Day, formatOffset, type Provider, type Units, type WeatherQuery } from './provider.ts';
import type { Requests } from './requests.ts';

const value = z.number().nullable().default(null);
const unixTime = z.number().min(0).max(1e11);
const utcOffset = z.number().min(-86_400).max(86_400);
const conditions = z.array(z.object({ id: z.number().default(800), description: z.string() })).default([]);
const fallen = z.object({ '3h': z.number().optional() }).nullish();

const placesReply = z.array(
  z.object({
    name: z.string(),
    local_names: z.record(z.string(), z.string()).optional(),
    lat: z.number(),
    lon: z.number(),
    state: z.string().optional(),
    country: z
      .string()
      .regex(/^[A-Z]{2}$/)
      .optional()
      .catch(undefined),
  }),
);
const currentReply = z.object({
  dt: unixTime,
  timezone: utcOffset,
  weather: conditions,
  main: z.object({ temp: z.number(), feels_like: value, humidity: value }),
  wind: z.object({ speed: value, deg: value }).prefault({}),
});
const slotSchema = z.object({
  dt: unixTime,
  weather: conditions,
  main: z.object({ temp: z.number(), temp_min: value, temp_max: value }),
  pop: value,
  rain: fallen,
  snow: fallen,
});
const forecastReply = z.object({ list: z.array(slotSchema).min(1), city: z.object({ timezone: utcOffset }) });

type Slot = z.output<typeof slotSchema>;

const SLOTS_PER_DAY = 8;
const KMH_PER_METRE_A_SECOND = 3.6;
const MM_PER_INCH = 25.4;

export function openWeatherMap(baseUrl: string, apiKey: string, requests: Requests): Provider {
  function getWeather<T>(
    path: string,
    { place, units, language }: WeatherQuery,
    reply: z.ZodType<T>,
    signal: AbortSignal,
  ): Promise<T> {
    const query = { lat: place.latitude, lon: place.longitude, units, lang: langOf(language), appid: apiKey };
    return requests.get({ kind: 'weather', address: baseUrl + path, query, reply }, signal);
  }

  return {
    attribution: 'Weather data by OpenWeather (https://openweathermap.org/)',

    async findPlaces({ name, within, country, language }, signal) {
      const parts = within.map((part, index) => (index === within.length - 1 && countryCode(part)) || part);
      if (country && parts.at(-1) !== country) parts.push(country);
      const query = { q: [name, ...parts].join(), limit: 5, appid: apiKey };
      const address = `${baseUrl}/geo/1.0/direct`;
      const hits = await requests.get({ kind: 'places', address, query, reply: placesReply }, signal);
      return hits.map((hit) => ({
        name: hit.local_names?.[baseLanguage(language)] ?? hit.name,
        region: hit.state,
        country: hit.country && countryName(hit.country, language),
        latitude: hit.lat,
        longitude: hit.lon,
      }));
    },

    async current(query, signal) {
      const reply = await getWeather('/data/2.5/weather', query, currentReply, signal);
      const { speed, deg } = reply.wind;
      return {
        localTime: localClock(reply.dt, reply.timezone) + formatOffset(reply.timezone),
        condition: reply.weather[0]?.description ?? null,
        temperature: reply.main.temp,
        feelsLike: reply.main.feels_like,
        humidity: reply.main.humidity,
        windSpeed: speed !== null && query.units === 'metric' ? round(speed * KMH_PER_METRE_A_SECOND) : speed,
        windDirection: deg,
      };
    },

    async forecast(query, days, signal) {
      const { list, city } = await getWeather('/data/2.5/forecast', query, forecastReply, signal);
      const slotsByDate = new Map<string, Slot[]>();
      for (const slot of list) {
        const date = localClock(slot.dt, city.timezone).slice(0, 10);
        slotsByDate.set(date, [...(slotsByDate.get(date) ?? []), slot]);
      }
      return [...slotsByDate].slice(0, days).map(([date, slots]) => summarize(date, slots, query.units));
    },
  };
}

function summarize(date: string, slots: Slot[], units: Units): Day {
  // Rain and snow come in millimetres whatever the units.
  const millimetres = slots.reduce(
    (sum, { rain, snow }) => sum + (rain?.['3h'] ?? 0) + (snow?.['3h'] ?? 0),
    0,
  );
  const chances = slots.flatMap(({ pop }) => pop ?? []);
  const [worst] = slots.flatMap(({ weather }) => weather).sort((a, b) => severity(b.id) - severity(a.id));
  return {
    date,
    condition: worst?.description ?? null,
    high: Math.max(...slots.map(({ main }) => main.temp_max ?? main.temp)),
    low: Math.min(...slots.map(({ main }) => main.temp_min ?? main.temp)),
    precipitation: round(units === 'imperial' ? millimetres / MM_PER_INCH : millimetres),
    precipitationChance: chances.length > 0 ? Math.round(Math.max(...chances) * 100) : null,
    ...(slots.length < SLOTS_PER_DAY && { partial: true }),
  };
}

/** By the hundreds of a condition's id: clouds, mist, drizzle, rain, snow, thunderstorm. */
function severity(id: number): number {
  return [8, 7, 3, 5, 6, 2].indexOf(Math.floor(id / 100)) * 100 + (id % 100);
}

function langOf(language: string): string {
  if (baseLanguage(language) === 'zh') return /-(tw|hk|mo|hant)/.test(language) ? 'zh_tw' : 'zh_cn';
  return language === 'pt-br' ? 'pt_br' : baseLanguage(language);
}

function localClock(unixSeconds: number, offsetSeconds: number): string {
  return new Date((unixSeconds + offsetSeconds) * 1000).toISOString().slice(0, 16);
}

function round(amount: number): number {
  return Math.round(amount * 100) / 100;
}
