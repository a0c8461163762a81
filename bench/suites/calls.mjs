// The serving process's CPU per tools/call: 50 tools, 32 calls in flight, every reply checked.
// ROWS=0,2 in the environment runs only those rows.
import { readFileSync } from 'node:fs';
import { fromRoot } from '../../scripts/lib/project.mjs';
import { connect, LEGACY, MODERN } from '../lib/client.mjs';
import { cpuPerCall, median, printTable, startMeasured } from '../lib/measure.mjs';
import { TOOLS } from '../servers/work.mjs';

const KEY = 'bench-key-0123456789';
const ROUNDS = 9;
const ROUND_MS = 700;
const WARM_UP_MS = 6000;
const SERVERS = [
  { label: 'mcpwright', file: 'mcpwright.mjs' },
  { label: 'no guards', file: 'unguarded.mjs' },
  { label: 'SDK v2', file: 'sdk.mjs' },
  { label: 'SDK v1', file: 'sdk-v1.mjs', only: LEGACY },
  { label: 'fastmcp', file: 'fastmcp.mjs', only: LEGACY },
  { label: 'tmcp', file: 'tmcp.mjs' },
  { label: 'tmcp on srvx', file: 'tmcp.mjs', flag: 'srvx', only: 'http' },
  { label: 'node:http', file: 'bare.mjs', only: 'http' },
];
const PROSE = { kind: 'prose', text: 'The quick brown fox 跳过了 the lazy dog. '.repeat(500) };
const CODE = {
  kind: 'code',
  text: readFileSync(fromRoot('node_modules/commander/lib/command.js'), 'utf8').slice(0, 22_000),
};
const WORK = [
  { transport: 'http', revision: MODERN, calls: 6000 },
  { transport: 'http', revision: LEGACY, calls: 6000 },
  { transport: 'stdio', revision: MODERN, calls: 20_000 },
  { transport: 'stdio', revision: LEGACY, calls: 20_000 },
  { transport: 'http', revision: MODERN, calls: 1000, note: PROSE },
  { transport: 'http', revision: MODERN, calls: 1000, note: CODE },
];

async function measure({ transport, revision, calls, note }) {
  const running = [];
  for (const { label, file, flag = '', only = transport } of SERVERS) {
    if (only !== transport && only !== revision) continue;
    const args = [fromRoot('bench/servers', file), transport, flag];
    const server = await startMeasured(transport, args, { env: { MCPWRIGHT_API_KEY: KEY } });
    const request = await connect(server, revision, { authorization: `Bearer ${KEY}` });
    async function call(number) {
      const { name, run } = TOOLS[number % TOOLS.length];
      const given = { a: number, b: 2, note: note?.text };
      const { content } = await request('tools/call', { name, arguments: given });
      if (content[0].text !== run(given)) throw new Error(`${label} gave a wrong result: ${content[0].text}`);
    }
    await cpuPerCall(server, 4 * calls, call, WARM_UP_MS);
    running.push({ label, server, call, samples: [] });
  }
  // Rounds alternate between the servers, so that a slow spell of the machine falls on all of them.
  for (let round = 0; round < ROUNDS; round++) {
    for (const { server, call, samples } of running)
      samples.push(await cpuPerCall(server, calls, call, ROUND_MS));
  }
  await Promise.all(running.map(({ server }) => server.stop()));
  return new Map(running.map(({ label, samples }) => [label, median(samples)]));
}

const rows = [
  [
    'µs of CPU per call',
    ...SERVERS.map(({ label }) => label),
    'best peer ÷ ours',
    '÷ no guards',
    'SDK v2 ÷ ours',
  ],
];
for (const work of WORK.filter((_, index) => (process.env.ROWS ?? `${index}`).includes(index))) {
  const costs = await measure(work);
  const [ours, unguarded] = costs.values();
  const peers = [...costs].filter(([label]) => /SDK|tmcp|fastmcp/.test(label)).map(([, cost]) => cost);
  rows.push([
    `${work.transport}, ${work.revision}${work.note ? `, 22 KB of ${work.note.kind} each way` : ''}`,
    ...SERVERS.map(({ label }) => costs.get(label)?.toFixed(1) ?? '-'),
    `${(Math.min(...peers) / ours).toFixed(2)}x`,
    `${(Math.min(...peers) / unguarded).toFixed(2)}x`,
    `${(costs.get('SDK v2') / ours).toFixed(2)}x`,
  ]);
}
printTable(rows);
