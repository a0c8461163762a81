import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { afterEach, expect, test, vi } from 'vitest';
import { weather } from '../../../src/servers/weather/index.ts';
import { createStore, textOf } from '../../../src/testing/index.ts';
import { fromRoot } from '../../support/files.ts';
import { type Answer, failWith, loopback } from '../loopback.ts';
import { openMeteo, openWeather } from './stand-in.ts';

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

test('gives the current weather, the place chosen and the attribution', async () => {
  const { weatherIn } = await openWeather(openMeteo);
  expect(await weatherIn('Shanghai')).toEqual({
    place: { name: 'Shanghai', region: 'Shanghai', country: 'China', latitude: 31.2, longitude: 121.5 },
    localTime: '2027-01-10T21:00+08:00',
    condition: 'partly cloudy',
    temperature: 20,
    feelsLike: 15,
    humidity: 40,
    windSpeed: 18,
    windDirection: 270,
    units: { temperature: '°C', windSpeed: 'km/h', precipitation: 'mm' },
    attribution: expect.stringContaining('Weather data by Open-Meteo.com'),
  });
  const imperial = { temperature: 68, units: { temperature: '°F' } };
  expect(await weatherIn('Shanghai', { units: 'imperial' })).toMatchObject(imperial);
  expect(await weatherIn('Shanghai', { unit: 'fahrenheit' })).toMatchObject(imperial);
  expect((await weatherIn('Shanghai', { unit: 'celsius', units: 'imperial' })).error).toMatch(/only one/);
  expect(await weatherIn('Shanghai', { language: 'zh-CN' })).toMatchObject({
    place: { name: '上海' },
    condition: '多云',
  });
});

test('北京 is the capital however it is typed', async () => {
  const { weatherIn } = await openWeather(openMeteo);
  for (const city of [
    '北京',
    '北京市',
    'beijing',
    ' Beijing ',
    'Běijīng',
    'bei jing',
    '北京，中国',
    'Beijing, CN',
  ]) {
    expect((await weatherIn(city)).place, city).toMatchObject({ region: 'Beijing', latitude: 39.9 });
  }
  expect(await weatherIn('北京')).toMatchObject({ place: { name: '北京市' }, condition: '多云' });
  expect((await weatherIn('北京', { language: 'en' })).condition).toBe('partly cloudy');
  expect((await weatherIn('上海市')).place.latitude).toBe(31.2);
});

test('an ambiguous name lists the other places, each of which can be asked for', async () => {
  const { weatherIn } = await openWeather(openMeteo);
  const { place, otherPlaces } = await weatherIn('Paris');
  expect([place.country, otherPlaces]).toEqual(['France', ['Paris, Texas, United States']]);
  for (const asked of [{ city: otherPlaces[0] }, { city: 'Paris, USA' }, { city: '巴黎', country: '美国' }]) {
    expect((await weatherIn(asked.city, asked)).place.region).toBe('Texas');
  }
  expect((await weatherIn('Ans')).place.country).toBe('France');
  expect((await weatherIn('Paris, Japan')).error).toMatch(/Unknown city.*"Paris, Japan"/);
});

test('country is a country, even where a region has the same abbreviation', async () => {
  const { weatherIn } = await openWeather(openMeteo);
  expect((await weatherIn('London', { country: 'CA' })).place.country).toBe('Canada');
  expect((await weatherIn('London, CA')).place.country).toBe('United States');
  expect((await weatherIn('Paris, Texas', { country: 'FR' })).error).toMatch(/"Paris, Texas, FR"/);
});

test('forecasts three days by default, and leaves a missing value null', async () => {
  const { call } = await openWeather(openMeteo);
  const day = { condition: 'moderate rain', precipitation: 4.5, precipitationChance: 80 };
  expect((await call('get_forecast', { city: 'Paris' })).days).toEqual([
    { date: '2027-01-10', high: 25, low: 10, ...day },
    { date: '2027-01-11', high: 26, low: null, ...day },
    { date: '2027-01-12', high: 27, low: 10, ...day },
  ]);
  expect((await call('get_forecast', { city: 'Paris', days: 16 })).days).toHaveLength(16);
});

test("lists and completes the configured cities and each caller's own recent ones", async () => {
  const store = createStore({ location: ':memory:' });
  const [mine, theirs] = [
    await openWeather(openMeteo, {}, { store, caller: 'me' }),
    await openWeather(openMeteo, {}, { store, caller: 'them' }),
  ];
  const cities = async ({ client }) =>
    JSON.parse(textOf(await client.readResource({ uri: 'weather://cities.json' })));
  for (const city of ['Paris', 'Atlantis', 'shanghai']) await mine.weatherIn(city);
  expect(await cities(mine)).toEqual(['shanghai', 'Paris', 'Beijing', 'Guangzhou']);
  expect(await cities(theirs)).toEqual(['Beijing', 'Shanghai', 'Guangzhou']);

  const ref = { type: 'ref/resource', uri: 'weather://current/{city}' } as const;
  const { completion } = await mine.client.complete({ ref, argument: { name: 'city', value: 'pa' } });
  expect(completion.values).toEqual(['Paris']);
  expect(textOf(await mine.client.readResource({ uri: 'weather://current/Paris' }))).toContain(
    '"temperature":20',
  );
});

test('equal requests share one call, and the answer is kept for five minutes', async () => {
  const { weatherIn, received } = await openWeather(openMeteo);
  await Promise.all(Array.from({ length: 20 }, () => weatherIn('Paris')));
  await weatherIn('Paris');
  expect(received.map(({ path }) => path)).toEqual(['/v1/search', '/v1/forecast']);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 301_000 });
  await weatherIn('Paris');
  expect(received.map(({ path }) => path)).toEqual(['/v1/search', '/v1/forecast', '/v1/forecast']);
});

test('makes five outside calls at once, while cached answers go ahead and a cancelled caller harms no other', async () => {
  const held: (() => void)[] = [];
  let isHolding = false;
  const { call, weatherIn } = await openWeather(async (request, response) => {
    if (isHolding) await new Promise<void>((release) => held.push(release));
    return openMeteo(request, response);
  });
  await weatherIn('Paris');
  isHolding = true;
  const cancel = new AbortController();
  const cancelled = call('get_forecast', { city: 'Paris', days: 1 }, cancel.signal);
  const forecasts = [1, 2, 3, 4, 5, 6, 7, 8].map((days) => call('get_forecast', { city: 'Paris', days }));
  await expect.poll(() => held.length).toBe(5);
  cancel.abort();
  await expect(cancelled).rejects.toThrow();
  expect((await weatherIn('Paris')).temperature).toBe(20);
  expect(held).toHaveLength(5);
  isHolding = false;
  for (const release of held) release();
  expect((await Promise.all(forecasts)).map(({ days }) => days.length)).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
});

const KEY = 'k3y-0f-the-account';
const forecastIs =
  (answer: Answer): Answer =>
  (request, response) =>
    (request.path === '/v1/search' ? openMeteo : answer)(request, response);

test.each<[string, Answer, RegExp]>([
  [
    'a bad key',
    failWith(400, { error: true, reason: `The supplied API key ${KEY} is invalid.` }),
    /rejected the API key/,
  ],
  [
    'a quota',
    failWith(429, { error: true, reason: 'Daily API request limit exceeded.' }),
    /quota.*Daily API/,
  ],
  ['an outage', failWith(500), /unavailable/],
  [
    'a login page',
    (_request, response) => void response.end('<html>Log in</html>'),
    /unexpected reply.*not JSON/,
  ],
  [
    'no values',
    () => ({ utc_offset_seconds: 0, current: { time: 'now' } }),
    /unexpected reply.*temperature_2m/,
  ],
])('%s has its own message, without the key, and is not cached', async (_name, answer, message) => {
  const options = { provider: 'open-meteo', apiKey: KEY } as const;
  const { weatherIn, received } = await openWeather(forecastIs(answer), options);
  const { error } = await weatherIn('Paris');
  expect(error).toMatch(message);
  expect(error).not.toContain(KEY);
  await weatherIn('Paris');
  expect(received.map(({ query }) => query.apikey)).toEqual([KEY, KEY, KEY]);
});

test('silence is a timeout', async () => {
  const { weatherIn } = await openWeather(() => undefined, { timeout: '100ms' });
  expect((await weatherIn('Paris')).error).toMatch(/Open-Meteo timed out after 0.1 s/);
});

test('OpenWeatherMap is used when its key is set, and gives the same shape', async () => {
  vi.stubEnv('OPENWEATHER_API_KEY', KEY);
  // 21:00 on the 10th in Beijing, then every three hours.
  const start = Date.UTC(2027, 0, 10, 13) / 1000;
  const list = Array.from({ length: 9 }, (_, index) => ({
    dt: start + index * 10_800,
    main: { temp: index, temp_min: index, temp_max: index },
    weather: [index === 3 ? { id: 500, description: 'light rain' } : { id: 804, description: 'overcast' }],
    pop: index / 10,
    ...(index > 0 && { rain: { '3h': 3.175 } }),
  }));
  const replies = {
    '/geo/1.0/direct': [
      { name: 'Beijing', local_names: { zh: '北京市' }, lat: 39.9, lon: 116.4, country: 'CN' },
    ],
    '/data/2.5/weather': {
      dt: start,
      timezone: 28_800,
      main: { temp: 1, feels_like: -2, humidity: 30 },
      wind: { speed: 5, deg: 0 },
      weather: [{ id: 800, description: '晴' }],
    },
    '/data/2.5/forecast': { list, city: { timezone: 28_800 } },
  };
  const { call, weatherIn, received } = await openWeather(({ path }) => replies[path]);

  expect(await weatherIn('北京, 中国')).toMatchObject({
    place: { name: '北京市', country: '中国' },
    localTime: '2027-01-10T21:00+08:00',
    condition: '晴',
    temperature: 1,
    windSpeed: 18,
    attribution: expect.stringContaining('OpenWeather'),
  });
  expect(received.map(({ query }) => query)).toMatchObject([
    { q: '北京,CN', appid: KEY },
    { lat: '39.9', units: 'metric', lang: 'zh_cn', appid: KEY },
  ]);
  expect(await call('get_forecast', { city: 'Beijing', units: 'imperial' })).toMatchObject({
    days: [
      { date: '2027-01-10', high: 0, low: 0, precipitation: 0, partial: true },
      {
        date: '2027-01-11',
        high: 8,
        low: 1,
        precipitation: 1,
        precipitationChance: 80,
        condition: 'light rain',
      },
    ],
    note: expect.stringContaining('2 of the 3 days'),
  });
});

test('the live check passes on good answers and fails on bad ones', async () => {
  const check = async (answer: Answer) => {
    const { url } = await loopback(answer);
    const settings = JSON.stringify({ baseUrl: url, geocodingUrl: url });
    return promisify(execFile)(process.execPath, [fromRoot('scripts/weather-live.mjs'), settings]);
  };
  const plain: Answer = (request, response) =>
    request.query.daily
      ? { daily: { time: ['1', '2', '3'], temperature_2m_max: [2, 2, 2], temperature_2m_min: [1, 1, 1] } }
      : openMeteo(request, response);
  expect((await check(plain)).stdout.match(/^ok/gm)).toHaveLength(4);
  await expect(check(() => ({ results: [] }))).rejects.toMatchObject({ code: 1 });
});

test('a key goes only to the service that it is for', () => {
  expect(() => weather({ apiKey: KEY })).toThrow(/whose it is/);
  expect(() => weather({ provider: 'openweathermap' })).toThrow(/needs a key/);
});
