import { z } from '../../author/index.ts';
import { UsageError } from '../../core/errors.ts';
import { concurrencySetting, httpAddress, type Surroundings, timeoutSetting } from '../outside/settings.ts';

export const settingsSchema = z.strictObject({
  provider: z
    .enum(['open-meteo', 'openweathermap'])
    .optional()
    .describe('By default openweathermap when OPENWEATHER_API_KEY is set, else open-meteo.'),
  apiKey: z
    .string()
    .optional()
    .describe("The provider's key. For open-meteo it selects the commercial hosts."),
  baseUrl: httpAddress.optional().describe("The origin of the provider's weather service."),
  geocodingUrl: httpAddress.optional().describe("The origin of Open-Meteo's place search."),
  cities: z
    .array(z.string().min(1))
    .default(['Beijing', 'Shanghai', 'Guangzhou'])
    .describe('Listed in weather://cities.json and offered in completion.'),
  timeout: timeoutSetting('10s'),
  concurrency: concurrencySetting,
});

export type Settings = z.output<typeof settingsSchema>;

/** The service that the settings and the environment add up to. */
export type Account = { baseUrl: string } & (
  | { provider: 'open-meteo'; apiKey: string | undefined; geocodingUrl: string }
  | { provider: 'openweathermap'; apiKey: string }
);

export function chooseAccount(settings: Settings, { env }: Surroundings): Account {
  if (settings.apiKey && !settings.provider) {
    throw new UsageError('The weather settings have an apiKey but do not say whose it is.', {
      hint: 'Add "provider": "openweathermap" or "open-meteo".',
    });
  }
  const openWeatherKey = env.OPENWEATHER_API_KEY?.trim();
  const provider = settings.provider ?? (openWeatherKey ? 'openweathermap' : 'open-meteo');
  const origin = (given: string | undefined, host: string): string =>
    given?.replace(/\/+$/, '') ?? `https://${host}`;

  if (provider === 'open-meteo') {
    const apiKey = settings.apiKey || env.OPEN_METEO_API_KEY?.trim() || undefined;
    const plan = apiKey ? 'customer-' : '';
    return {
      provider,
      apiKey,
      baseUrl: origin(settings.baseUrl, `${plan}api.open-meteo.com`),
      geocodingUrl: origin(settings.geocodingUrl, `${plan}geocoding-api.open-meteo.com`),
    };
  }
  const apiKey = settings.apiKey || openWeatherKey;
  if (!apiKey) {
    throw new UsageError('OpenWeatherMap needs a key.', {
      hint: 'Set OPENWEATHER_API_KEY, or use "provider": "open-meteo", which needs none.',
    });
  }
  return { provider, apiKey, baseUrl: origin(settings.baseUrl, 'api.openweathermap.org') };
}
