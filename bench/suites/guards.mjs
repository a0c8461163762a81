// The CPU that the guards add to a small read call, in-process: each guard alone, and all together.
// Every row has a process of its own, so that none is measured on code that was optimised for another.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { fromRoot } from '../../scripts/lib/project.mjs';
import { median, printTable } from '../lib/measure.mjs';

const BUDGET_US = 15;
const CALLS = 20_000;
const IN_FLIGHT = 32;
const WARM_UP_ROUNDS = 2;
const ROUNDS = 5;
const ALL = 'all guards';

// The single guards are not public, so they are bundled from the source.
const PARTS = `
  export { server, tool } from './src/author/index.ts';
  export { createCall } from './src/core/calls.ts';
  export { guards, layersOf } from './src/guards/stack.ts';
  export { createRuntime } from './src/toolchain/runtime.ts';
  export { z } from 'zod';`;

async function load(bundle, folder) {
  const parts = await import(pathToFileURL(bundle).href);
  const runtime = parts.createRuntime({ store: join(folder, 'store.db') });
  return { ...parts, runtime, options: { ...runtime, policy: { rateLimit: '100000000/min' } } };
}

/** CPU per call in µs, with the work that the guards put off, such as writing the audit log. */
async function measure(bundle, folder, row) {
  const { server, tool, z, createCall, guards, layersOf, runtime, options } = await load(bundle, folder);
  const echo = tool({
    description: 'Echo.',
    effect: 'read',
    input: z.object({ text: z.string() }),
    run: ({ text }) => text,
  });
  const middleware = row === ALL ? guards(options) : (layersOf(options)[row] ?? ((inner) => inner));
  const service = middleware(server({ name: 'bench', tools: { echo } }));

  async function worker() {
    const { signal } = new AbortController();
    for (let index = 0; index < CALLS / IN_FLIGHT; index++) {
      const text = `hello ${index}`;
      const { result } = await service.handle(
        createCall('tools/call', { name: 'echo', arguments: { text } }, { signal }),
      );
      if (result.content[0].text !== text) throw new Error(`Wrong reply: ${JSON.stringify(result)}`);
      await new Promise(setImmediate);
    }
  }

  const rounds = [];
  for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
    const before = process.cpuUsage();
    await Promise.all(Array.from({ length: IN_FLIGHT }, worker));
    const { user, system } = process.cpuUsage(before);
    rounds.push((user + system) / CALLS);
  }
  await service.close();
  await runtime.close();
  return median(rounds.slice(WARM_UP_ROUNDS));
}

async function compare() {
  // Inside the project, where the bundle finds the native SQLite driver.
  const bundle = fromRoot(`dist/bench-guards-${process.pid}.js`);
  const folder = mkdtempSync(join(tmpdir(), 'mcpwright-bench-'));
  try {
    await build({
      stdin: { contents: PARTS, resolveDir: fromRoot('.') },
      outfile: bundle,
      bundle: true,
      packages: 'external',
      format: 'esm',
      platform: 'node',
    });
    const run = (row) =>
      Number(execFileSync(process.execPath, [fileURLToPath(import.meta.url), bundle, folder, row]));
    const { layersOf, options } = await load(bundle, folder);
    const bare = run('no guards');
    const costs = [...Object.keys(layersOf(options)), ALL].map((row) => [row, run(row)]);
    printTable([
      ['', 'CPU µs/call', 'added'],
      ['no guards', bare.toFixed(1), ''],
      ...costs.map(([row, cost]) => [row, cost.toFixed(1), (cost - bare).toFixed(1)]),
    ]);
    const isWithin = costs.at(-1)[1] - bare <= BUDGET_US;
    console.log(`All guards together are ${isWithin ? 'within' : 'OVER'} the budget of ${BUDGET_US} µs.`);
  } finally {
    rmSync(bundle, { force: true });
    rmSync(folder, { recursive: true, force: true });
  }
}

if (process.argv.length > 2) console.log(await measure(...process.argv.slice(2)));
else await compare();
