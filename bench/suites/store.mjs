// Store round trips per call, and calls per second, on each engine: one server on HTTP with every guard on.
// Round trips are statements, "begin" and "commit" too. PostgreSQL is on loopback, and syncs each commit.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { durablePostgres } from '../../scripts/lib/postgres.mjs';
import { CLI, fromRoot, scratchFolder } from '../../scripts/lib/project.mjs';
import { connect, MODERN } from '../lib/client.mjs';
import { cpuPerCall, printTable, startMeasured } from '../lib/measure.mjs';

const KEY = 'bench-key-0123456789';
const ALONE = 20;
const WARM_UP_MS = 6000;
/** Long enough for the audit log's last batch. */
const SETTLE_MS = 120;
let serial = 0;

const WORK = {
  'a read': async (call) => assert.equal(await call('peek'), 'seen'),
  'a write': async (call) => assert.equal(await call('ship', { what: 'tea' }), 'ship tea'),
  'a write with a requestId': async (call) =>
    assert.equal(await call('ship', { what: 'tea', requestId: `${++serial}` }), 'ship tea'),
  'ctx.state.update, one key': async (call) => assert(Number(await call('tick')) > 0),
  'create_todo, one list': async (call) =>
    assert.equal(JSON.parse(await call('create_todo', { title: 'Tea' })).title, 'Tea'),
};

const folder = scratchFolder();
const tally = join(folder, 'statements');
// Loaded into the server: counts what each driver is given, and writes the total down when usage is asked for.
writeFileSync(
  join(folder, 'count.cjs'),
  `const load = require('node:module').createRequire(${JSON.stringify(CLI)});
  let statements = 0;
  function count(owner, name) {
    const real = owner[name];
    Object.defineProperty(owner, name, { value(...given) { statements++; return real.apply(this, given); } });
  }
  // pg is in the bundle, so its statements are counted on the socket: each starts with a Query or a Parse message.
  const { Socket } = require('node:net');
  const { connect } = Socket.prototype;
  Socket.prototype.connect = function (...given) {
    const { write } = connect.apply(this, given);
    this.write = (bytes, ...rest) => {
      if ('QP'.includes(String.fromCharCode(bytes[0]))) statements++;
      return write.call(this, bytes, ...rest);
    };
    return this;
  };
  load('@photostructure/sqlite');
  const addon = Object.values(require.cache).find(({ filename }) => filename.endsWith('.node')).exports;
  addon.DatabaseSync = class extends addon.DatabaseSync {
    prepare(text) {
      const statement = super.prepare(text);
      for (const name of ['all', 'run']) count(statement, name);
      return statement;
    }
  };
  process.prependListener('message', () => require('node:fs').writeFileSync(${JSON.stringify(tally)}, String(statements)));`,
);

const postgres = await durablePostgres();
const rows = [['', 'trips, alone', 'trips, 32 at once', 'calls/s', 'µs of CPU', 'longest stall, ms']];
for (const [engine, store] of [
  ['SQLite', ''],
  ['PostgreSQL', postgres.url],
]) {
  const config = join(folder, `${engine}.json`);
  const mcpServers = {
    depot: { module: fromRoot('test/teams/depot.mjs'), prefix: '' },
    todo: { builtin: 'todo' },
  };
  writeFileSync(config, JSON.stringify({ mcpServers, store, policy: { rateLimit: '1000000000/min' } }));
  const args = ['--require', join(folder, 'count.cjs'), CLI, 'serve', config, '--http', '0'];
  const server = await startMeasured('http', args, { stalls: true, env: { MCPWRIGHT_API_KEY: KEY } });
  const request = await connect(server, MODERN, { authorization: `Bearer ${KEY}` });
  const call = async (name, given = {}) =>
    (await request('tools/call', { name, arguments: given })).content[0].text;
  async function statements() {
    await sleep(SETTLE_MS);
    await server.usage();
    return Number(readFileSync(tally, 'utf8'));
  }

  for (const [label, work] of Object.entries(WORK)) {
    await cpuPerCall(server, 3000, () => work(call), WARM_UP_MS);
    const before = await statements();
    for (let count = 0; count < ALONE; count++) await work(call).then(() => sleep(SETTLE_MS));
    const between = await statements();
    let calls = 0;
    let stall = 0;
    // Each report has the longest stall since the one before.
    const usage = async () => {
      const report = await server.usage();
      stall = report.stall;
      return report;
    };
    const began = performance.now();
    const cpu = await cpuPerCall({ usage }, 50_000, () => work(call).then(() => calls++));
    const rate = calls / ((performance.now() - began) / 1000);
    const trips = [(between - before) / ALONE, ((await statements()) - between) / calls];
    assert(trips[0] > 0, 'No statement was counted.');
    rows.push([
      `${engine}: ${label}`,
      ...trips.map((each) => each.toFixed(1)),
      rate.toFixed(0),
      cpu.toFixed(0),
      stall.toFixed(0),
    ]);
  }
  await server.stop();
}
printTable(rows);
