// The audit log: what a call pays for its record, and how queries fare as the log grows.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { printTable } from '../lib/measure.mjs';
import { importSource, timed } from '../lib/source.mjs';

const { audit, createCall, createRuntime, readAudit, summariseAudit } = await importSource(
  'audit',
  `export { createCall } from './src/core/calls.ts';
   export { audit } from './src/guards/audit/index.ts';
   export { readAudit } from './src/guards/audit/query.ts';
   export { summariseAudit } from './src/guards/audit/summary.ts';
   export { createRuntime } from './src/toolchain/runtime.ts';`,
);

const TOOLS = 20;
const WRITES = 2000;
const info = { name: 'bench', version: '1' };
const inner = {
  info,
  locate: ({ params }) => ({ server: info, tool: { effect: params.name === 'change' ? 'write' : 'read' } }),
  async handle({ params }) {
    const { n } = params.arguments;
    return {
      kind: 'done',
      result: { content: [{ type: 'text', text: `Item ${n}` }], isError: n % 100 === 0 },
    };
  },
  async close() {},
};

async function makeCalls(service, count, nameOf) {
  const { signal } = new AbortController();
  for (let n = 0; n < count; n++) {
    const call = createCall('tools/call', { name: nameOf(n), arguments: { n, product: 'tea' } }, { signal });
    assert.equal((await service.handle(call)).result.content[0].text, `Item ${n}`);
    if (n % 32 === 0) await setImmediate();
  }
  await service.close();
}

async function count(pages) {
  let records = 0;
  for await (const page of pages) records += page.length;
  return records;
}

const total = async (summary) => (await summary).reduce((sum, group) => sum + group.count, 0);

for (const rows of [100_000, 1_000_000]) {
  const folder = mkdtempSync(join(tmpdir(), 'mcpwright-bench-'));
  const file = join(folder, 'store.db');
  const runtime = createRuntime({ store: file });
  const { store } = runtime;
  const table = [[`${rows} rows`, 'CPU', 'longest stall']];
  try {
    assert.equal(await count(readAudit(store)), 0);
    for (const [label, calls, nameOf] of [
      ['record a read', rows - WRITES, (n) => (n === 0 ? 'rare' : `tool_${n % TOOLS}`)],
      ['record a write', WRITES, () => 'change'],
    ]) {
      const bare = await timed(() => makeCalls(inner, calls, nameOf));
      const { cpu, stall } = await timed(() =>
        makeCalls(audit({ ...runtime, maxRows: 2 * rows })(inner), calls, nameOf),
      );
      table.push([label, `${(((cpu - bare.cpu) * 1000) / calls).toFixed(1)} µs`, `${stall.toFixed(0)} ms`]);
    }
    for (const [label, expected, query] of [
      ['the last 50', 50, () => count(readAudit(store, {}, { limit: 50 }))],
      ['the last 50 errors', 50, () => count(readAudit(store, { outcomes: ['error'] }, { limit: 50 }))],
      ['a tool called once, long ago', 1, () => count(readAudit(store, { name: 'rare' }, { limit: 50 }))],
      ['summary of one tool', WRITES, () => total(summariseAudit(store, { name: 'change' }))],
      ['summary of all', rows, () => total(summariseAudit(store))],
      ['read every record', rows, () => count(readAudit(store))],
    ]) {
      const { result, cpu, stall } = await timed(query);
      assert.equal(result, expected);
      table.push([label, `${cpu.toFixed(0)} ms`, `${stall.toFixed(0)} ms`]);
    }
    printTable(table);
    console.log(`store.db: ${(statSync(file).size / 1e6).toFixed(0)} MB\n`);
  } finally {
    await runtime.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
