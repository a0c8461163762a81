import { type Context, resource, type Server, server, tool, z } from '../../author/index.ts';
import { VERSION } from '../../core/version.ts';
import type { Builtin } from '../builtin.ts';
import { guardSecrets } from '../outside/secrets.ts';
import { processSurroundings, readOptions, type Surroundings } from '../outside/settings.ts';
import { listCities, rememberCity } from './cities.ts';
import { foldName } from './names.ts';
import { currentSchema, daySchema, placeSchema } from './provider.ts';
import type { Question, Reports } from './reports.ts';
import { chooseAccount, type Settings, settingsSchema } from './settings.ts';

export type WeatherOptions = z.input<typeof settingsSchema>;

const CITIES_URI = 'weather://cities.json';

const question = z.object({
  city: z.string().trim().min(1).max(200).describe('In Chinese, pinyin or English: 北京, "Paris, France".'),
  country: z.string().max(100).optional().describe('A name or an ISO code.'),
  units: z.enum(['metric', 'imperial']).optional().describe('metric by default.'),
  unit: z.enum(['celsius', 'fahrenheit']).optional().describe('Another way to give units.'),
  language: z
    .string()
    .regex(/^[A-Za-z]{2,3}([_-][A-Za-z0-9]{2,8})*$/, 'Give a language code, such as zh or en')
    .optional()
    .describe('Of the reply, such as zh or en. By default that of the city name.'),
});

const heading = {
  place: placeSchema.describe('The place chosen.'),
  otherPlaces: z.array(z.string()).optional().describe('Others of that name. Give one as city to choose it.'),
};
const footing = {
  units: z.object({ temperature: z.string(), windSpeed: z.string(), precipitation: z.string() }),
  attribution: z.string().describe('Show this with the data.'),
};

function createWeather(settings: Settings, host: Surroundings): Server {
  const account = chooseAccount(settings, host);
  const mask = guardSecrets(account.apiKey ? [account.apiKey] : [], host);
  let reports: Promise<Reports> | undefined;

  async function report<T>(
    asked: Question,
    context: Context,
    get: (from: Reports) => Promise<T>,
  ): Promise<T> {
    const { timeout, concurrency } = settings;
    reports ??= import('./reports.ts').then(({ createReports }) =>
      createReports(account, { timeout, concurrency, env: host.env, mask }),
    );
    const result = await get(await reports);
    const city = asked.country ? `${asked.city}, ${asked.country}` : asked.city;
    if (await rememberCity(city, context)) service.changed(CITIES_URI, context.caller);
    return result;
  }

  const currentWeather = (asked: Question, context: Context): ReturnType<Reports['current']> =>
    report(asked, context, (from) => from.current(asked, context.signal));

  const service = server({
    name: 'weather',
    version: VERSION,
    tools: {
      get_weather: tool({
        description: 'Get the current weather (天气) in a city: temperature, condition, humidity and wind.',
        effect: 'read',
        openWorld: true,
        input: question,
        output: z.object({ ...heading, ...currentSchema.shape, ...footing }),
        run: currentWeather,
      }),
      get_forecast: tool({
        description: 'Get the weather forecast (天气预报) for a city: high, low and rain for each local day.',
        effect: 'read',
        openWorld: true,
        input: question.extend({ days: z.int().min(1).max(16).default(3).describe('Counting today.') }),
        output: z.object({ ...heading, days: z.array(daySchema), note: z.string().optional(), ...footing }),
        run: (asked, context) =>
          report(asked, context, (from) => from.forecast(asked, asked.days, context.signal)),
      }),
    },
    resources: {
      cities: resource({
        uri: CITIES_URI,
        description: 'Recently used and configured cities. Any other city works too.',
        mimeType: 'application/json',
        read: (_variables, context) => listCities(settings.cities, context),
      }),
      current: resource({
        uri: 'weather://current/{city}',
        description: 'The current weather in a city.',
        mimeType: 'application/json',
        read: ({ city }, context) => currentWeather({ city }, context),
        complete: {
          city: async (typed, context) =>
            (await listCities(settings.cities, context)).filter((city) =>
              foldName(city).startsWith(foldName(typed)),
            ),
        },
      }),
    },
    close: async () => (await reports)?.close(),
  });
  return service;
}

/** Current weather and forecasts from Open-Meteo or OpenWeatherMap. */
export function weather(options: WeatherOptions = {}): Server {
  return createWeather(readOptions('weather', settingsSchema, options), processSurroundings());
}

export const builtin: Builtin<Settings> = { settings: settingsSchema, create: createWeather };
