// Asks the real weather services about a few well-known cities. Run it after `npm run build`.
// It checks Open-Meteo, and OpenWeatherMap too when OPENWEATHER_API_KEY is set.
// An optional argument holds further settings as JSON, such as '{"baseUrl":"…"}'.
import assert from 'node:assert/strict';
import { weather } from 'mcpwright/servers';
import { connect, textOf } from 'mcpwright/testing';

const CITIES = [
  ['北京', 39.9, 116.4],
  ['beijing', 39.9, 116.4],
  ['上海市', 31.2, 121.5],
  ['Paris, France', 48.9, 2.3],
];

async function ask(client, name, city) {
  const result = await client.callTool({ name, arguments: { city } });
  assert(!result.isError, textOf(result));
  return result.structuredContent;
}

async function check(client, [city, latitude, longitude]) {
  const { place, temperature, condition } = await ask(client, 'get_weather', city);
  const distance = Math.hypot(place.latitude - latitude, place.longitude - longitude);
  assert(distance < 0.5, `The wrong place was chosen: ${JSON.stringify(place)}`);
  assert(temperature !== null && Math.abs(temperature) < 55, `The temperature is ${temperature} °C.`);
  const { days } = await ask(client, 'get_forecast', city);
  assert(
    days.length === 3 && days.every(({ high, low }) => high !== null && high >= low),
    JSON.stringify(days),
  );
  return `${place.name}, ${temperature} °C, ${condition}`;
}

for (const provider of ['open-meteo', ...(process.env.OPENWEATHER_API_KEY ? ['openweathermap'] : [])]) {
  const client = await connect(weather({ ...JSON.parse(process.argv[2] ?? '{}'), provider }));
  for (const city of CITIES) {
    try {
      console.log(`ok      ${provider}  ${city[0]}: ${await check(client, city)}`);
    } catch (error) {
      console.log(`FAILED  ${provider}  ${city[0]}: ${error.message}`);
      process.exitCode = 1;
    }
  }
  await client.close();
}
