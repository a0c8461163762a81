import { z } from '../../author/index.ts';
import { describeCondition } from './conditions.ts';
import { findPlaces, searchSchema } from './open-meteo-places.ts';
import { formatOffset, type Provider, type WeatherQuery } from './provider.ts';
import type { Requests } from './requests.ts';

const value = z.number().nullable().default(null);
const series = z.array(z.number().nullable()).default([]);

const currentVariables = {
  // The one variable that every reply must have, if only as null.
  temperature_2m: z.number().nullable(),
  apparent_temperature: value,
  relative_humidity_2m: value,
  weather_code: value,
  wind_speed_10m: value,
  wind_direction_10m: value,
};
const dailyVariables = {
  temperature_2m_max: z.array(z.number().nullable()),
  temperature_2m_min: series,
  weather_code: series,
  precipitation_sum: series,
  precipitation_probability_max: series,
};
const currentReply = z.object({
  utc_offset_seconds: z.number(),
  current: z.object({ time: z.string(), ...currentVariables }),
});
const dailyReply = z.object({ daily: z.object({ time: z.array(z.string()).min(1), ...dailyVariables }) });

const IMPERIAL = { temperature_unit: 'fahrenheit', wind_speed_unit: 'mph', precipitation_unit: 'inch' };
/** The service filters by country after it counts, so ask for more than is shown. */
const HITS_PER_SEARCH = 50;

interface OpenMeteoSettings {
  baseUrl: string;
  geocodingUrl: string;
  apiKey: string | undefined;
}

export function openMeteo(
  { baseUrl, geocodingUrl, apiKey }: OpenMeteoSettings,
  requests: Requests,
): Provider {
  function getWeather<T>(
    { place, units }: WeatherQuery,
    wanted: Record<string, string | number>,
    reply: z.ZodType<T>,
    signal: AbortSignal,
  ): Promise<T> {
    const { latitude, longitude } = place;
    const unitNames = units === 'imperial' && IMPERIAL;
    const query = { latitude, longitude, ...wanted, ...unitNames, timezone: 'auto', apikey: apiKey };
    return requests.get({ kind: 'weather', address: `${baseUrl}/v1/forecast`, query, reply }, signal);
  }

  return {
    attribution: 'Weather data by Open-Meteo.com (https://open-meteo.com/, CC BY 4.0); places by GeoNames',

    findPlaces: (placeQuery, signal) =>
      findPlaces(placeQuery, async (search) => {
        const address = `${geocodingUrl}/v1/search`;
        const query = { ...search, count: HITS_PER_SEARCH, apikey: apiKey };
        return (await requests.get({ kind: 'places', address, query, reply: searchSchema }, signal)).results;
      }),

    async current(query, signal) {
      const wanted = { current: Object.keys(currentVariables).join() };
      const { current, utc_offset_seconds } = await getWeather(query, wanted, currentReply, signal);
      return {
        localTime: current.time + formatOffset(utc_offset_seconds),
        condition: describeCondition(current.weather_code, query.language),
        temperature: current.temperature_2m,
        feelsLike: current.apparent_temperature,
        humidity: current.relative_humidity_2m,
        windSpeed: current.wind_speed_10m,
        windDirection: current.wind_direction_10m,
      };
    },

    async forecast(query, days, signal) {
      const wanted = { daily: Object.keys(dailyVariables).join(), forecast_days: days };
      const { daily } = await getWeather(query, wanted, dailyReply, signal);
      return daily.time.slice(0, days).map((date, index) => ({
        date,
        condition: describeCondition(daily.weather_code[index] ?? null, query.language),
        high: daily.temperature_2m_max[index] ?? null,
        low: daily.temperature_2m_min[index] ?? null,
        precipitation: daily.precipitation_sum[index] ?? null,
        precipitationChance: daily.precipitation_probability_max[index] ?? null,
      }));
    },
  };
}
