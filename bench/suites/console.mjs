// The console on a million audit records: how soon each view answers, and how long it holds the event loop.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { printTable } from '../lib/measure.mjs';
import { importSource, timed } from '../lib/source.mjs';

const { AuditWriter, createApi, createStore } = await importSource(
  'console',
  `export { createApi } from './src/console/api.ts';
   export { AuditWriter } from './src/guards/audit/writer.ts';
   export { createStore } from './src/store/store.ts';`,
);

const ROWS = 1_000_000;
const TOOLS = 50;
const SPAN_MS = 20 * 86_400_000;
const now = Date.now();
const timeOf = (n) => Math.min(Math.round(now - SPAN_MS + (n * SPAN_MS) / ROWS), now);

async function record(store, from, to) {
  const writer = new AuditWriter({ store, log: console, maxRows: 2 * ROWS });
  for (let n = from; n < to; n++) {
    writer.add({
      ...{ time: timeOf(n), caller: 'local', client: 'bench', connection: 'stdio', method: 'tools/call' },
      ...{ server: 'shop', code: null, arguments: `{"product":"tea","n":${n}}`, result: `Item ${n}` },
      name: n === 0 ? 'rare' : `tool_${n % TOOLS}`,
      outcome: n % 100 === 7 ? 'error' : 'ok',
      duration: Number((10 ** (1 + ((n * 7919) % 3001) / 1000)).toPrecision(3)),
    });
    if (n % 512 === 0) await setImmediate();
  }
  await writer.close();
}

const folder = mkdtempSync(join(tmpdir(), 'mcpwright-bench-'));
const store = createStore({ file: join(folder, 'store.db') });
const api = createApi(store);
const everything = { range: 'month', zone: 0, outcome: '', name: '', server: '', caller: '' };
const ask = (action, selection) => api[action].run(api[action].input.parse({ ...everything, ...selection }));
const table = [[`${ROWS} records`, 'first answer', 'CPU in all', 'longest stall']];

/** Asks, as the page does, until the answer is complete. */
async function measure(label, action, selection) {
  const began = performance.now();
  let first;
  const { result, cpu, stall } = await timed(async () => {
    let answer = await ask(action, selection);
    first = performance.now() - began;
    while (answer.progress < 1) answer = await ask(action, selection);
    return answer;
  });
  table.push([label, ...[first, cpu, stall].map((ms) => `${ms.toFixed(0)} ms`)]);
  return result;
}

try {
  await record(store, 0, ROWS);
  const newest = await measure('the newest page', 'records');
  assert.equal(newest.records[0].result, `Item ${ROWS - 1}`);
  assert.equal((await measure('a page far back', 'records', { before: 1000 })).records[0].id, 999);
  const rare = { name: 'rare' };
  assert.equal((await measure('a tool called once', 'records', rare)).records.length, 1);
  assert.equal((await measure('  kept live', 'records', { ...rare, after: newest.last })).records.length, 0);

  const day = await measure('plots of a day', 'overview', { range: 'day' });
  const inDay = Array.from({ length: ROWS }, (_, n) => timeOf(n)).filter((time) => time >= day.since);
  assert.equal(day.total.count, inDay.length);
  const month = await measure('plots of a month', 'overview');
  assert.deepEqual([month.total.count, month.failing[0].errors], [ROWS, ROWS / 100]);
  await record(store, ROWS, ROWS + 100);
  assert.equal((await measure('  kept live', 'overview')).total.count, ROWS + 100);
  printTable(table);
} finally {
  await store.close();
  rmSync(folder, { recursive: true, force: true });
}
