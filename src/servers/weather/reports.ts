import { ToolError } from '../../author/index.ts';
import type { HttpOptions } from '../http/client.ts';
import { countryCode, isChinese } from './names.ts';
import { openMeteo } from './open-meteo.ts';
import { openWeatherMap } from './openweathermap.ts';
import type { Current, Day, Place, Units, WeatherQuery } from './provider.ts';
import { createRequests } from './requests.ts';
import type { Account } from './settings.ts';

export interface Question {
  city: string;
  country?: string | undefined;
  units?: Units | undefined;
  unit?: 'celsius' | 'fahrenheit' | undefined;
  language?: string | undefined;
}

interface Heading {
  place: Place;
  otherPlaces?: string[];
  units: { temperature: string; windSpeed: string; precipitation: string };
  attribution: string;
}

export interface Reports {
  current(question: Question, signal: AbortSignal): Promise<Heading & Current>;
  forecast(
    question: Question,
    days: number,
    signal: AbortSignal,
  ): Promise<Heading & { days: Day[]; note?: string }>;
  close(): Promise<void>;
}

const UNIT_NAMES = {
  metric: { temperature: '°C', windSpeed: 'km/h', precipitation: 'mm' },
  imperial: { temperature: '°F', windSpeed: 'mph', precipitation: 'in' },
};
const SERVICES = {
  'open-meteo': { service: 'Open-Meteo', keyHint: 'Check apiKey or OPEN_METEO_API_KEY.' },
  openweathermap: {
    service: 'OpenWeatherMap',
    keyHint: 'Check apiKey or OPENWEATHER_API_KEY. A new key takes up to two hours to work.',
  },
};
const MAX_OTHER_PLACES = 5;

export function createReports(
  account: Account,
  options: Pick<HttpOptions, 'timeout' | 'concurrency' | 'env'> & { mask(text: string): string },
): Reports {
  const isOpenMeteo = account.provider === 'open-meteo';
  const addresses = isOpenMeteo ? [account.baseUrl, account.geocodingUrl] : [account.baseUrl];
  const origins = addresses.map((address) => new URL(address).origin);
  const requests = createRequests({ ...options, ...SERVICES[account.provider], origins });
  const provider = isOpenMeteo
    ? openMeteo(account, requests)
    : openWeatherMap(account.baseUrl, account.apiKey, requests);

  async function locate(question: Question, signal: AbortSignal): Promise<[WeatherQuery, Heading]> {
    const units = unitsOf(question);
    const country = question.country ? countryCode(question.country.trim()) : undefined;
    // NFKC turns a Chinese keyboard's commas and spaces into plain ones.
    const parts = `${question.city},${country ? '' : (question.country ?? '')}`.normalize('NFKC').split(',');
    const [name = '', ...within] = parts.map((part) => part.trim().replace(/\s+/g, ' ')).filter(Boolean);
    const language = question.language?.toLowerCase().replaceAll('_', '-') ?? (isChinese(name) ? 'zh' : 'en');
    const [place, ...others] = name
      ? await provider.findPlaces({ name, within, country, language }, signal)
      : [];
    if (!place) {
      const asked = [name, ...within, ...(country ? [question.country] : [])].join(', ');
      throw new ToolError(`Unknown city: no place named "${asked}" was found.`, {
        hint: 'Check the spelling, or give the city alone, or as "City, Country".',
        code: 'not_found',
      });
    }
    const labels = new Set(others.map(labelOf));
    labels.delete(labelOf(place));
    const otherPlaces = labels.size > 0 && { otherPlaces: [...labels].slice(0, MAX_OTHER_PLACES) };
    return [
      { place, units, language },
      { place, ...otherPlaces, units: UNIT_NAMES[units], attribution: provider.attribution },
    ];
  }

  return {
    async current(question, signal) {
      const [query, heading] = await locate(question, signal);
      return { ...heading, ...(await provider.current(query, signal)) };
    },
    async forecast(question, wanted, signal) {
      const [query, heading] = await locate(question, signal);
      const days = await provider.forecast(query, wanted, signal);
      const note = `The service has ${days.length} of the ${wanted} days asked for.`;
      return { ...heading, days, ...(days.length < wanted && { note }) };
    },
    close: requests.close,
  };
}

function unitsOf({ units, unit }: Question): Units {
  const implied = unit && (unit === 'celsius' ? 'metric' : 'imperial');
  if (!units || !implied || units === implied) return units ?? implied ?? 'metric';
  throw new ToolError(`units is ${units} but unit is ${unit}.`, {
    hint: 'Give only one of them.',
    code: 'invalid_arguments',
  });
}

/** Can be given as `city` to choose that place. */
function labelOf({ name, region, country }: Place): string {
  return [name, region, country].filter(Boolean).join(', ');
}
