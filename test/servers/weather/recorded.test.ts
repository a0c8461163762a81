import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fromRoot } from '../../support/files.ts';
import { openWeather } from './stand-in.ts';

const FOLDER = process.env.WEATHER_REPLIES ?? fromRoot('../shared/data/weather-replies');
const recorded = (name: string) => JSON.parse(readFileSync(join(FOLDER, `${name}.json`), 'utf8'));

describe.skipIf(!existsSync(FOLDER))('recorded replies of the real services', () => {
  const openMeteo = (places: string, forecast: string) =>
    openWeather(({ path }) =>
      recorded(path === '/v1/search' ? `open-meteo-geocoding-${places}` : `open-meteo-forecast-${forecast}`),
    );

  test('Open-Meteo in imperial units', async () => {
    const { weatherIn } = await openMeteo('enschede', 'imperial');
    expect(await weatherIn('Enschede', { units: 'imperial' })).toMatchObject({
      place: { name: 'Enschede', region: 'Overijssel' },
      localTime: '2026-03-05T21:00-05:00',
      condition: 'overcast',
      temperature: 32.6,
      humidity: null,
    });
  });

  test('Open-Meteo with nulls, missing fields and no match', async () => {
    const { call } = await openMeteo('missing-fields', 'nulls');
    expect(await call('get_forecast', { city: 'Antarctica', days: 2 })).toMatchObject({
      place: { name: 'Antarctica' },
      days: [
        { high: 18.3, condition: 'clear' },
        { high: null, condition: null },
      ],
    });
    expect((await (await openMeteo('empty', 'nulls')).weatherIn('Nowhere')).error).toMatch(/Unknown city/);
  });

  test('OpenWeatherMap', async () => {
    const files = { direct: 'geocoding-springfield', weather: 'current-rain', forecast: 'forecast-one-slot' };
    const { call, weatherIn } = await openWeather(
      ({ path }) => recorded(`owm-${files[path.replace(/.*\//, '')]}`),
      {
        provider: 'openweathermap',
        apiKey: 'any-key',
      },
    );
    expect(await weatherIn('Springfield')).toMatchObject({
      place: { region: 'Illinois', country: 'United States' },
      otherPlaces: expect.arrayContaining(['Springfield, Oregon, United States']),
      localTime: '2026-08-01T16:52+08:00',
      condition: 'moderate rain',
      temperature: 29.5,
      windSpeed: 7.13,
    });
    expect((await call('get_forecast', { city: 'Springfield' })).days).toMatchObject([
      { date: '2023-06-28', high: 26.2, low: 25.64, partial: true },
    ]);
  });
});
