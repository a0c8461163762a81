// Sends each tool, resource and prompt of the api, database, weather, time and system servers through a real
// server, at a usual size and at ten times it. Every web service is a stand-in on loopback.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { DatabaseSync } from '@photostructure/sqlite';
import { dump } from 'js-yaml';
import { api } from '../../dist/servers.js';
import { scratchFolder } from '../../scripts/lib/project.mjs';
import { createTable, measureSteps } from '../lib/operations.mjs';
import { timed } from '../lib/source.mjs';

const folder = scratchFolder();
const table = createTable(['usual size', 'ten times']);
const times = (length, make) => Array.from({ length }, (_, index) => make(index));

function save(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

function measureBuiltin(builtin, settings, stepsFor) {
  const config = { mcpServers: { [builtin]: { builtin, prefix: '', ...settings } }, toolSearch: false };
  return measureSteps(save(`${builtin}.json`, JSON.stringify(config)), {}, table, stepsFor);
}

async function standIn(answer) {
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
    const reply = answer(pathname, Object.fromEntries(searchParams), await buffer(request));
    response.setHeader('content-type', 'application/json').end(JSON.stringify(reply));
  }).listen(0, '127.0.0.1');
  await once(server.unref(), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

function documentOf(kinds) {
  const body = (type, schema) => ({ required: true, content: { [type]: { schema } } });
  const kind = (index) => ({ $ref: `#/components/schemas/Kind${index % kinds}` });
  const fields = times(20, (index) => [
    `field${index}`,
    { type: 'string', description: 'What this field holds.' },
  ]);
  const rows = { name: 'rows', in: 'query', schema: { type: 'integer' } };
  const paths = times(kinds, (index) => [
    `/kind${index}/{id}`,
    {
      get: { operationId: `get${index}`, parameters: [rows] },
      put: { operationId: `put${index}`, requestBody: body('application/json', kind(index)) },
      post: {
        operationId: `upload${index}`,
        requestBody: body('multipart/form-data', {
          properties: { file: { type: 'string', format: 'binary' } },
        }),
      },
    },
  ]);
  const schemas = times(kinds, (index) => [
    `Kind${index}`,
    {
      type: 'object',
      properties: { ...Object.fromEntries(fields), related: { type: 'array', items: kind(index + 1) } },
    },
  ]);
  const document = {
    openapi: '3.0.3',
    paths: Object.fromEntries(paths),
    components: { schemas: Object.fromEntries(schemas) },
  };
  return JSON.stringify(document);
}

async function measureApi(scale) {
  const baseUrl = await standIn((_path, { rows = 0 }, body) => ({
    received: body.length,
    users: times(Number(rows), (id) => ({
      id,
      name: `用户 ${id}`,
      email: `user${id}@example.com`,
      note: 'Renewed.',
    })),
  }));
  const json = documentOf(100 * scale);
  const files = { JSON: save('openapi.json', json), YAML: save('openapi.yaml', dump(JSON.parse(json))) };
  for (const [format, openapi] of Object.entries(files)) {
    const { result, cpu, stall } = await timed(() => api({ openapi, baseUrl }));
    assert.ok(result.locate({ method: 'tools/call', params: { name: `put${100 * scale - 1}` } }).tool);
    table.record(`api: load 300 operations, ${format}`, cpu, stall);
  }
  const related = times(100 * scale, (index) => ({ field0: `value ${index}`, field1: 'more' }));
  const file = { base64: Buffer.alloc(1e6 * scale, 'é').toString('base64') };
  await measureBuiltin('api', { openapi: files.JSON, baseUrl }, ({ call, text }) => ({
    'api: a small read': async (run) => [(await call(`get${run}`, { id: 'a' })).status, 200],
    'api: a reply of 100 KB': async () => [
      (await text('get0', { id: 'a', rows: 1300 * scale })).includes('用户 9'),
      true,
    ],
    'api: a body of 100 objects': async () => [
      (await call('put0', { id: 'a', related })).body.received,
      JSON.stringify({ related }).length,
    ],
    'api: an upload of 1 MB': async () => [
      (await call('upload0', { id: 'a', file })).body.received > 1e6 * scale,
      true,
    ],
  }));
}

async function measureDatabase(scale) {
  const file = join(folder, `shop${scale}.db`);
  const db = new DatabaseSync(file);
  const columns = times(19, (index) => `column${index} text`).join();
  db.exec(`begin; create table orders (id integer primary key, buyer text, total real);
    with recursive n(id) as (select 1 union all select id + 1 from n where id < ${100_000 * scale})
      insert into orders select id, '买家 ' || (id % 1000), id / 8.0 from n;
    ${times(100 * scale - 1, (index) => `create table t${index} (id integer references orders, ${columns})`).join(';')}; commit`);
  db.close();
  const queries = {
    order: {
      description: 'One order.',
      sql: 'select * from orders where id = :id',
      params: { id: 'integer' },
    },
  };
  const settings = { url: `sqlite:${file}`, queries, maxRows: 1000 * scale, maxBytes: 40_000 * scale };
  const inList = `select count(*) from orders where id in (${times(1000 * scale, (index) => `'${index + 1}'`)})`;
  await measureBuiltin('database', settings, ({ call, text, read }) => ({
    'database: a named query': async (run) => [(await call('order', { id: run })).rows[0][0], run],
    'database: 1,000 of 100,000 rows': async () => [
      (await text('query', { sql: 'select * from orders' })).includes('买家 9'),
      true,
    ],
    'database: SQL with 1,000 values': async () => [
      (await call('query', { sql: inList })).rows[0][0],
      1000 * scale,
    ],
    'database: list 100 tables': async () => [(await call('list_tables', {})).total, 100 * scale],
    'database: describe_table': async () => [
      (await call('describe_table', { table: 't1' })).columns.length,
      20,
    ],
    'database: the schema': async () => [(await read('database://schema')).includes('column18'), true],
  }));
}

async function measureWeather(scale) {
  const url = await standIn((path, { name, forecast_days: days }) => {
    if (path === '/v1/search') {
      const hit = (index) => ({
        name,
        latitude: name.length,
        longitude: index,
        population: index,
        admin1: `Region ${index}`,
      });
      return { results: times(5 * scale, hit) };
    }
    const series = times(Number(days ?? 0), (day) => day + 1);
    return {
      utc_offset_seconds: 0,
      current: { time: '2027-01-10T21:00', temperature_2m: 20 },
      daily: { time: series.map((day) => `2027-01-${10 + day}`), temperature_2m_max: series },
    };
  });
  const cities = times(100 * scale, (index) => `City ${index}`);
  const settings = { provider: 'open-meteo', baseUrl: url, geocodingUrl: url, cities };
  await measureBuiltin('weather', settings, ({ call, read }) => ({
    'weather: a new city of 5 namesakes': async (run) => [
      (await call('get_weather', { city: '城'.repeat(run + 1) })).temperature,
      20,
    ],
    'weather: with a country': async (run) => [
      (await call('get_weather', { city: `Town ${run}`, country: '法国' })).temperature,
      20,
    ],
    'weather: cached': async () => [
      (await call('get_weather', { city: 'Town 1', country: '法国' })).temperature,
      20,
    ],
    'weather: a forecast': async (run) => [
      (await call('get_forecast', { city: 'Town', days: run + 10 })).days.length,
      run + 10,
    ],
    'weather: 100 cities': async () => [
      JSON.parse(await read('weather://cities.json')).at(-1),
      cities.at(-1),
    ],
  }));
}

/** These have no size, so both columns measure the same. */
async function measureTimeAndSystem() {
  await measureBuiltin('time', { timezone: 'Asia/Shanghai' }, ({ call, text }) => {
    const convert = async (time) =>
      (await call('convert_time', { time, target_timezone: 'UTC' })).target.datetime.slice(11, 16);
    return {
      'time: get_current_time': async () => [
        (await call('get_current_time', { format: 'human' })).timezone,
        'Asia/Shanghai',
      ],
      'time: convert English': async () => [await convert('next Friday 4pm Tokyo time'), '07:00'],
      'time: convert Chinese': async () => [await convert('下周五下午三点半'), '07:30'],
      'time: an unknown zone': async () => [
        (await text('get_current_time', { timezone: 'Shangai' })).includes('Asia/Shanghai'),
        true,
      ],
    };
  });
  await measureBuiltin('system', {}, ({ read, fill }) => ({
    'system: info': async () => [JSON.parse(await read('system://info')).platform, process.platform],
    'system: cpu': async () => [JSON.parse(await read('system://stats/cpu')).cores > 0, true],
    'system: memory': async () => [JSON.parse(await read('system://stats/memory')).totalBytes > 0, true],
    'system: disk': async () => [JSON.parse(await read('system://stats/disk')).totalBytes > 0, true],
    'system: project-status': async () => [
      (await fill('project-status', { project: 'tea' })).includes('"tea"'),
      true,
    ],
  }));
}

for (const scale of [1, 10]) {
  await measureApi(scale);
  await measureDatabase(scale);
  await measureWeather(scale);
  await measureTimeAndSystem();
}
table.print();
console.log('SQLite queries run in a child process, whose CPU is not counted.');
