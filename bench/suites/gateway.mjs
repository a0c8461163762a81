// The gateway's CPU per proxied call, with all guards on, and its start with ten cached upstreams.

import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLI, fromRoot, scratchFolder, startNode } from '../../scripts/lib/project.mjs';
import { connect, LEGACY, MODERN } from '../lib/client.mjs';
import { cpuPerCall, median, printTable, startMeasured } from '../lib/measure.mjs';

const KEY = 'bench-key-0123456789';
const ROUNDS = 5;
const CALLS = 3000;
const UPSTREAM = fromRoot('bench/servers/upstream.mjs');
const require = createRequire(import.meta.url);
const programOf = (manifest) => {
  const { name, bin } = require(manifest);
  return join(dirname(manifest), bin[name]);
};

function writeConfig(config) {
  const file = join(scratchFolder(), 'gateway.json');
  writeFileSync(file, JSON.stringify(config));
  return file;
}

async function startOurs() {
  const config = writeConfig({
    mcpServers: { up: { command: process.execPath, args: [UPSTREAM], prefix: '' } },
    policy: { rateLimit: '100000000/min' },
  });
  return startMeasured('http', [CLI, 'serve', config, '--http', '0'], { env: { MCPWRIGHT_API_KEY: KEY } });
}

/** A peer is given a port. supergateway has no host option, so the preload keeps it on loopback. */
async function startPeer(argsFor) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const server = await startMeasured('stdio', [
    '--require',
    fromRoot('bench/servers/loopback.cjs'),
    ...argsFor(String(port)),
  ]);
  for (const stream of [server.child.stdout, server.child.stderr]) stream.resume();
  const origin = `http://127.0.0.1:${port}`;
  while (!(await fetch(origin).then(Boolean, () => false))) {
    if (server.child.exitCode !== null) throw new Error(`${argsFor(port)[0]} exited before it listened.`);
    await sleep(100);
  }
  return { ...server, url: `${origin}/mcp` };
}

const PROXIES = [
  { label: 'mcpwright, 2025 client', start: startOurs },
  { label: 'mcpwright, 2026 client', start: startOurs, revision: MODERN },
  {
    label: 'mcp-proxy',
    start: () =>
      startPeer((port) => [
        programOf(require.resolve('mcp-proxy/package.json')),
        '--host',
        '127.0.0.1',
        '--port',
        port,
        '--',
        process.execPath,
        UPSTREAM,
      ]),
  },
  {
    label: 'supergateway',
    start: () =>
      startPeer((port) => [
        programOf(require.resolve('supergateway/package.json')),
        ...['--stdio', `"${process.execPath}" "${UPSTREAM}"`, '--port', port],
        ...['--outputTransport', 'streamableHttp', '--stateful', '--logLevel', 'none'],
      ]),
  },
];

async function measureCalls() {
  const running = [];
  for (const { label, start, revision = LEGACY } of PROXIES) {
    const server = await start();
    const request = await connect(server, revision, { authorization: `Bearer ${KEY}` });
    async function call(a) {
      const { content } = await request('tools/call', { name: 'add', arguments: { a, b: 2 } });
      if (content[0].text !== String(a + 2))
        throw new Error(`${label} gave a wrong result: ${content[0].text}`);
    }
    await cpuPerCall(server, 4 * CALLS, call);
    running.push({ label, server, call, samples: [] });
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { server, call, samples } of running) samples.push(await cpuPerCall(server, CALLS, call));
  }
  await Promise.all(running.map(({ server }) => server.stop()));
  const costs = running.map(({ samples }) => median(samples));
  const bestPeer = Math.min(...costs.slice(2));
  printTable([
    ['HTTP to a 2025-era stdio server', 'µs of CPU per call', 'best peer ÷ this'],
    ...running.map(({ label }, index) => [
      label,
      costs[index].toFixed(1),
      `${(bestPeer / costs[index]).toFixed(2)}x`,
    ]),
  ]);
}

/** Milliseconds until each of the processes has answered tools/list. */
async function timeToList(commands, env) {
  const began = performance.now();
  const servers = commands.map((args) => startNode(args, { env, stdio: ['pipe', 'pipe', 'ignore'] }));
  const lists = await Promise.all(
    servers.map(async (server) => (await connect(server, LEGACY))('tools/list')),
  );
  const elapsed = performance.now() - began;
  await Promise.all(servers.map(({ stop }) => stop()));
  return {
    elapsed,
    count: lists.flatMap(({ tools }) => tools).filter(({ name }) => name !== 'read_more').length,
  };
}

async function measureStart() {
  const filesystem = require.resolve('@modelcontextprotocol/server-filesystem/dist/index.js');
  const commands = Array.from({ length: 10 }, () => [filesystem, scratchFolder()]);
  const entries = commands.map((args, index) => [`fs${index}`, { command: process.execPath, args }]);
  const config = writeConfig({ mcpServers: Object.fromEntries(entries), toolSearch: false });
  const env = { MCPWRIGHT_HOME: scratchFolder() };
  await startNode([CLI, 'list', config], { env, stdio: 'ignore' }).exited;

  const [direct, cached] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    const [theirs, ours] = [await timeToList(commands), await timeToList([[CLI, 'serve', config]], env)];
    if (ours.count !== theirs.count)
      throw new Error(`The gateway listed ${ours.count} of ${theirs.count} tools.`);
    direct.push(theirs.elapsed);
    cached.push(ours.elapsed);
  }
  printTable([
    ['Start to tools/list', 'ms', 'direct ÷ this'],
    ['10 of server-filesystem, side by side', median(direct).toFixed(0), '1.00x'],
    [
      'mcpwright with their cached catalogs',
      median(cached).toFixed(0),
      `${(median(direct) / median(cached)).toFixed(2)}x`,
    ],
  ]);
}

await measureCalls();
console.log();
await measureStart();
