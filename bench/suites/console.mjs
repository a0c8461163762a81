// The console on a million audit records: how soon each view answers, and how long it holds the event loop.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { scratchFolder } from '../../scripts/lib/project.mjs';
import { recordCalls, timeOf } from '../lib/audit-rows.mjs';
import { printTable } from '../lib/measure.mjs';
import { importSource, timed } from '../lib/source.mjs';

const { AuditWriter, createApi, createStore } = await importSource(
  'console',
  `export { createApi } from './src/console/api.ts';
   export { AuditWriter } from './src/guards/audit/writer.ts';
   export { createStore } from './src/store/store.ts';`,
);

const ROWS = 1_000_000;
const store = createStore({ location: join(scratchFolder(), 'store.db') });
const record = (from, to) =>
  recordCalls(new AuditWriter({ store, log: console, maxRows: 2 * ROWS }), ROWS, from, to);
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
  await record(0, ROWS);
  const newest = await measure('the newest page', 'records');
  assert.equal(newest.records[0].result, `Item ${ROWS - 1}`);
  assert.equal((await measure('a page far back', 'records', { before: 1000 })).records[0].id, 999);
  const rare = { name: 'rare' };
  assert.equal((await measure('a tool called once', 'records', rare)).records.length, 1);
  assert.equal((await measure('  kept live', 'records', { ...rare, after: newest.last })).records.length, 0);

  const day = await measure('plots of a day', 'overview', { range: 'day' });
  const first = ROWS - day.total.count;
  assert(timeOf(first - 1, ROWS) < day.since && day.since <= timeOf(first, ROWS));
  const month = await measure('plots of a month', 'overview');
  assert.deepEqual([month.total.count, month.failing[0].errors], [ROWS, ROWS / 100]);
  await record(ROWS, ROWS + 100);
  assert.equal((await measure('  kept live', 'overview')).total.count, ROWS + 100);
  printTable(table);
} finally {
  await store.close();
}
