// A hand-written 2025-era server that misbehaves as its environment and its tools' arguments say.
// It appends what it is asked to the file JOURNAL, which outlives it.
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const { JOURNAL, ON_START, ON_DISCOVER, TOOLS_FILE, API_KEY } = process.env;
const note = (event) => appendFileSync(JOURNAL, `${process.pid} ${event}\n`);
const line = (message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`;
const send = (message) => process.stdout.write(line(message));
const text = (value) => ({ content: [{ type: 'text', text: String(value) }] });
const waiting = new Map();
const ask = (method, params) =>
  new Promise((resolve) => {
    waiting.set(`s${waiting.size}`, resolve);
    send({ id: `s${waiting.size - 1}`, method, params });
  });

note('start');
if (ON_START === 'fail' && !existsSync(`${JOURNAL}.mended`)) {
  console.error(`Error: the key ${API_KEY} is not valid\n    at main (server.js:1:1)`);
  process.exit(7);
}
if (ON_START === 'linger') {
  process.on('SIGTERM', () => {});
  const script = "process.on('SIGTERM', () => {}); setTimeout(() => {}, 120000)";
  note(`helper ${spawn(process.execPath, ['-e', script], { stdio: 'ignore' }).pid}`);
}

const released = async () => {
  while (!existsSync(`${JOURNAL}.released`)) await sleep(10);
};
const TOOLS = {
  echo: ({ value }) => text(value),
  env: () => text(JSON.stringify(process.env)),
  charge: ({ next }) => {
    if (next === 'crash') process.stderr.write('Out of memory\n', () => process.exit(1));
    else if (next === 'freeze') Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120_000);
    return next ? new Promise(() => {}) : text('Charged');
  },
  print: ({ before }) => process.stdout.write(before) && text('Intact'),
  garble: ({ how }, id) => {
    const deep = JSON.parse(`${'['.repeat(200)}${']'.repeat(200)}`);
    const replies = { shape: 'text', content: { content: 5 }, deep: { content: [], deep } };
    send({ id, result: how === 'huge' ? text('x'.repeat(17 * 2 ** 20)) : replies[how] });
    return new Promise(() => {});
  },
  hold: async ({ asks }) => {
    await released();
    send({ method: 'notifications/message', params: { level: 'info', data: 'A private line' } });
    if (!asks) return text('Released');
    const reply = await ask('elicitation/create', {
      message: asks,
      requestedSchema: { type: 'object', properties: {} },
    });
    note(`answer ${reply.result?.action ?? 'refused'}`);
    return text(reply.result?.action ?? reply.error.message);
  },
};

const listed = () => [
  ...Object.keys(TOOLS).map((name) => ({
    name,
    inputSchema: {},
    annotations: { readOnlyHint: name !== 'charge' },
  })),
  ...(TOOLS_FILE ? JSON.parse(readFileSync(TOOLS_FILE, 'utf8')) : []),
];

createInterface({ input: process.stdin }).on('line', async (received) => {
  const message = JSON.parse(received);
  const { id, method, params } = message;
  if (!method) return waiting.get(id)(message);
  if (id === undefined || ON_START === 'hang') return;
  note(`${method} ${params?.name ?? ''}`.trim());
  if (method === 'server/discover' && ON_DISCOVER === 'exit') process.exit(1);
  if (method === 'server/discover' && ON_DISCOVER === 'ignore') return;
  if (method === 'initialize') {
    const serverInfo = { name: 'unruly', version: '1.0.0' };
    send({ id, result: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo } });
  } else if (method === 'tools/list') send({ id, result: { tools: listed() } });
  else if (method !== 'tools/call') send({ id, error: { code: -32601, message: 'Method not found' } });
  else
    send({
      id,
      result: await (TOOLS[params.name]?.(params.arguments ?? {}, id) ?? text(`Ran ${params.name}`)),
    });
});
