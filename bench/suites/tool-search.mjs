// TOOL_SEARCH_DATA=FOLDER npm run bench -- tool-search
// The folder holds tools.jsonl (tool definitions) and queries.jsonl ({ query, tool }, the right tool's name).
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { median, printTable } from '../lib/measure.mjs';
import { importSource, timed } from '../lib/source.mjs';

const MANY = 5000;

async function run(folder) {
  const readLines = (name) =>
    readFileSync(join(folder, name), 'utf8')
      .trim()
      .split(/\r?\n/)
      .map((line) => JSON.parse(line));
  const tools = readLines('tools.jsonl');
  const queries = readLines('queries.jsonl');
  const { gateway, createCall, listAll, createRuntime, guarded, ChangeHub } = await importSource(
    'tool-search',
    `export * from './src/gateway/index.ts';
     export * from './src/core/calls.ts';
     export * from './src/core/changes.ts';
     export * from './src/toolchain/runtime.ts';`,
  );
  const runtime = createRuntime({ store: ':memory:' });

  /** The definitions as a third-party server's, behind the gateway, the guards and the search. */
  function open(definitions) {
    const info = { name: 'data', version: '1', thirdParty: true };
    const byName = new Map(
      definitions.map((definition) => [definition.name, { definition, effect: 'destroy' }]),
    );
    const service = {
      info,
      handle: async () => ({ kind: 'done', result: { tools: definitions } }),
      locate: ({ params }) => ({ server: info, tool: byName.get(params.name) }),
      watch: (filter, signal) => new ChangeHub().watch(filter, signal),
      close: async () => {},
    };
    const stack = guarded(gateway({ data: { service, prefix: '' } }), runtime);
    async function search(query) {
      const { result } = await stack.handle(
        createCall('tools/call', { name: 'search_tools', arguments: { query } }),
      );
      if (result.isError) throw new Error(result.content[0].text);
      return result.structuredContent.tools.map(({ name }) => name);
    }
    return { stack, search };
  }

  const real = open(tools);
  const places = [];
  for (const { query, tool } of queries) places.push((await real.search(query)).indexOf(tool));
  const within = (count) => {
    const hits = places.filter((place) => place >= 0 && place < count).length;
    return `${((100 * hits) / places.length).toFixed(1)}% (${hits}/${places.length})`;
  };
  const bytes = (value) => Buffer.byteLength(JSON.stringify(value));
  const listed = bytes(await listAll(real.stack, 'tools/list'));

  const copies = Array.from({ length: MANY }, (_, index) => {
    const tool = structuredClone(tools[index % tools.length]);
    return { ...tool, name: `s${Math.floor(index / tools.length)}_${tool.name}` };
  });
  const many = open(copies);
  const first = await timed(() => many.search(queries[0].query));
  const times = [];
  for (const { query } of queries) {
    const began = performance.now();
    await many.search(query);
    times.push(performance.now() - began);
  }
  await runtime.close();

  printTable([
    ['The right tool is first', within(1)],
    ['The right tool is in the top five', within(5)],
    [
      `Bytes listed, of ${bytes(tools)} for ${tools.length} tools`,
      `${listed} (${(100 - (100 * listed) / bytes(tools)).toFixed(1)}% fewer)`,
    ],
    [`${MANY} tools: a search, median`, `${median(times).toFixed(2)} ms`],
    [`${MANY} tools: a search, slowest`, `${Math.max(...times).toFixed(2)} ms`],
    [`${MANY} tools: CPU of the first search, which indexes`, `${first.cpu.toFixed(0)} ms`],
    [`${MANY} tools: longest stall of the event loop meanwhile`, `${first.stall.toFixed(0)} ms`],
  ]);
}

if (process.env.TOOL_SEARCH_DATA) await run(process.env.TOOL_SEARCH_DATA);
else
  console.log(
    'Skipped: set TOOL_SEARCH_DATA to a folder with tools.jsonl and queries.jsonl (see docs/gateway.md).',
  );
