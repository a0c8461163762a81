// The same work through the library, stdio, HTTP and the command line, at a usual size and at ten times it.
import assert from 'node:assert/strict';
import { text as readAll } from 'node:stream/consumers';
import { connect as connectInProcess } from '../../dist/testing.js';
import { CLI, fromRoot, scratchFolder, startNode } from '../../scripts/lib/project.mjs';
import { connect, LEGACY, MODERN } from '../lib/client.mjs';
import { median, printTable, startMeasured } from '../lib/measure.mjs';
import { timed } from '../lib/source.mjs';

const RUNS = 4;
const SERVER = fromRoot('bench/servers/sizes.mjs');
const isCut = (reply) => assert(reply._meta['mcpwright/truncated'].cursor);

/** Each has a request, the same as a command, and a check of the reply. */
const WORK = [100_000, 1_000_000].flatMap((size) => {
  const shown = size < 1e6 ? '100 KB' : '1 MB';
  const call = (name) => ({
    request: ['tools/call', { name, arguments: { size } }],
    command: ['call', name, `size=${size}`],
  });
  const saved = { text: 'word '.repeat(size / 5) };
  return [
    { label: `A text of ${shown}`, ...call('text'), check: isCut },
    { label: `Rows of ${shown}`, ...call('rows'), check: isCut },
    {
      label: `A resource of ${shown}`,
      request: ['resources/read', { uri: `text://${size}` }],
      command: ['read', `text://${size}`],
      check: isCut,
    },
    {
      label: `A prompt of ${shown}`,
      request: ['prompts/get', { name: 'text', arguments: { size: `${size}` } }],
      command: ['prompt', 'text', `size=${size}`],
      check: isCut,
    },
    {
      label: `A write of ${shown}`,
      request: ['tools/call', { name: 'save', arguments: saved }],
      check: ({ content }) => assert.equal(content[0].text, `${size} characters`),
    },
  ];
});

async function startProbed(transport, env, flags = []) {
  const args = [
    CLI,
    'serve',
    SERVER,
    ...flags,
    ...(transport === 'http' ? ['--no-auth', '--http', '0'] : []),
  ];
  const server = await startMeasured(transport, args, { env, stalls: true });
  const { usage } = server;
  async function measure(work) {
    const before = await usage();
    const result = await work();
    const { cpu, stall } = await usage();
    return { result, cpu: (cpu - before.cpu) / 1000, stall };
  }
  return { ...server, measure };
}

async function overWire(transport, env, flags) {
  const server = await startProbed(transport, env, flags);
  return { ...server, request: await connect(server, MODERN) };
}

async function inProcess() {
  const service = (await import('../servers/sizes.mjs')).default;
  const client = await connectInProcess(service, { store: `${scratchFolder()}/store.db` });
  return {
    request: (method, params) => client.request({ method, params }),
    measure: timed,
    stop: () => client.close(),
  };
}

/** The median CPU and the longest stall. The first run is left out of the median, but not of the stall. */
async function cell({ measure }, work, check) {
  const samples = [];
  for (let run = 0; run <= RUNS; run++) {
    samples.push(await measure(work));
    check(samples.at(-1).result);
  }
  const stall = Math.max(...samples.map((each) => each.stall));
  return `${median(samples.slice(1).map(({ cpu }) => cpu)).toFixed(1)} (${stall.toFixed(0)})`;
}

async function runCommand(args, env, check) {
  const times = [];
  for (let run = 0; run < 3; run++) {
    const began = performance.now();
    const { child, exited } = startNode([CLI, ...args, '--json'], { env });
    const [output] = await Promise.all([readAll(child.stdout), exited]);
    times.push(performance.now() - began);
    check(JSON.parse(output), output);
  }
  return median(times).toFixed(0);
}

const rows = [['CPU ms (longest stall)', 'library, with its client', 'stdio', 'HTTP', 'command, ms in all']];
const interfaces = [await inProcess(), await overWire('stdio'), await overWire('http')];
for (const { request } of interfaces) await request('tools/call', { name: 'save', arguments: { text: '' } });
for (const { label, request, command, check } of WORK) {
  const cells = [];
  for (const each of interfaces) cells.push(await cell(each, () => each.request(...request), check));
  const hasText = (_, output) => assert(output.length > 20_000);
  rows.push([label, ...cells, command ? await runCommand([...command, '--on', SERVER], {}, hasText) : '']);
}
await Promise.all(interfaces.map(({ stop }) => stop()));

async function listTools(request) {
  let count = 0;
  let cursor;
  do {
    const page = await request('tools/list', cursor && { cursor });
    count += page.tools.length;
    cursor = page.nextCursor;
  } while (cursor);
  return count;
}
for (const count of [500, 5000]) {
  const env = { TOOLS: `${count}` };
  const cells = [];
  for (const transport of ['stdio', 'http']) {
    const server = await overWire(transport, env, ['--no-tool-search']);
    await server.request('prompts/list');
    cells.push(
      await cell(
        server,
        () => listTools(server.request),
        (listed) => assert(listed > count),
      ),
    );
    await server.stop();
  }
  const isWhole = ({ tools }) => assert(tools.length > count);
  rows.push([`A list of ${count} tools`, '', ...cells, await runCommand(['list', SERVER], env, isWhole)]);
}

for (const count of [100, 1000]) {
  const server = await startProbed('http');
  async function visit(_, number) {
    const request = await connect(server, number % 2 ? LEGACY : MODERN);
    const { content } = await request('tools/call', { name: 'text', arguments: { size: 100 } });
    request.hangUp();
    return content[0].text.length;
  }
  await visit(0, 0);
  const crowd = () => Promise.all(Array.from({ length: count }, visit));
  const figure = await cell(server, crowd, (lengths) => assert(lengths.every((length) => length === 100)));
  rows.push([`${count} clients connect and call at once`, '', '', figure, '']);
  await server.stop();
}
printTable(rows);
