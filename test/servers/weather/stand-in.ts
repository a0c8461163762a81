import { onTestFinished } from 'vitest';
import { type WeatherOptions, weather } from '../../../src/servers/weather/index.ts';
import { type ConnectOptions, connect } from '../../../src/testing/index.ts';
import { callerOf } from '../call.ts';
import { type Answer, loopback, type Received } from '../loopback.ts';

const place = (
  en: string,
  zh: string,
  admin1: string,
  country_code: string,
  population: number,
  at: number[],
) => ({
  names: { en, zh } as Record<string, string>,
  admin1,
  country_code,
  country: { CN: 'China', US: 'United States', FR: 'France', CA: 'Canada' }[country_code],
  population,
  latitude: at[0],
  longitude: at[1],
});

/** Small places come first, as the real service has been seen to put them. */
const PLACES = [
  place('Beijing', '北京', 'Chongqing', 'CN', 0, [30.7, 108.7]),
  place('Beijing', '北京市', 'Beijing', 'CN', 18_960_744, [39.9, 116.4]),
  place('Shanghai', '上海', 'Shanghai', 'CN', 24_874_500, [31.2, 121.5]),
  place('Paris', '巴黎', 'Texas', 'US', 24_782, [33.7, -95.6]),
  place('Paris', '巴黎', 'Île-de-France', 'FR', 2_138_551, [48.9, 2.3]),
  place('London', '伦敦', 'CA', 'US', 1869, [36.5, -119.4]),
  place('London', '伦敦', 'Ontario', 'CA', 346_765, [43, -81.2]),
  place('Anshan', '鞍山', 'Liaoning', 'CN', 1_199_275, [41.1, 123]),
  place('Ans', '昂斯', 'Dordogne', 'FR', 300, [45.2, 1]),
];

const fold = (text = '') =>
  text
    .normalize('NFD')
    .replace(/\p{Mark}/gu, '')
    .toLowerCase();

/** The service's rules: two characters match a whole name and more a prefix, in the language given. */
function search({ name = '', language = 'en', countryCode }: Received['query']) {
  const [wanted = '', within] = name.split(',').map((part) => fold(part.trim()));
  const matches = (known?: string) =>
    wanted.length > 2 ? fold(known).startsWith(wanted) : fold(known) === wanted;
  // A region wins over a country with the same abbreviation.
  const isRegion = PLACES.some(({ admin1 }) => fold(admin1) === within);
  const results = PLACES.filter(({ names }) => matches(names.en) || matches(names[language]))
    .filter(
      (hit) =>
        !within || (isRegion ? [hit.admin1] : [hit.country, hit.country_code]).map(fold).includes(within),
    )
    .filter((hit) => !countryCode || hit.country_code === countryCode)
    .map(({ names, ...hit }) => ({ ...hit, name: names[language] ?? names.en, feature_code: 'PPL' }));
  return results.length > 0 ? { results } : { generationtime_ms: 0.1 };
}

export const openMeteo: Answer = ({ path, query }) => {
  if (path === '/v1/search') return search(query);
  const degrees = (celsius: number) =>
    query.temperature_unit === 'fahrenheit' ? celsius * 1.8 + 32 : celsius;
  const days = Array.from({ length: Number(query.forecast_days ?? 7) }, (_, index) => index);
  const all: Record<string, unknown> = {
    temperature_2m: degrees(20),
    apparent_temperature: degrees(15),
    relative_humidity_2m: 40,
    weather_code: query.daily ? days.map(() => 63) : 2,
    wind_speed_10m: 18,
    wind_direction_10m: 270,
    temperature_2m_max: days.map((day) => degrees(25 + day)),
    temperature_2m_min: days.map((day) => (day === 1 ? null : degrees(10))),
    precipitation_sum: days.map(() => 4.5),
    precipitation_probability_max: days.map(() => 80),
  };
  const asked = Object.fromEntries(
    (query.daily ?? query.current ?? '').split(',').map((name) => [name, all[name]]),
  );
  return {
    utc_offset_seconds: query.timezone === 'auto' ? 28_800 : 0,
    ...(query.daily
      ? { daily: { time: days.map((day) => `2027-01-${10 + day}`), ...asked } }
      : { current: { time: '2027-01-10T21:00', ...asked } }),
  };
};

export async function openWeather(
  answer: Answer,
  options: WeatherOptions = {},
  connectOptions?: ConnectOptions,
) {
  const { url, received } = await loopback(answer);
  const client = await connect(weather({ baseUrl: url, geocodingUrl: url, ...options }), connectOptions);
  onTestFinished(() => client.close());
  const call = callerOf(client);
  return {
    client,
    call,
    received,
    weatherIn: (city: string, more = {}) => call('get_weather', { city, ...more }),
  };
}
