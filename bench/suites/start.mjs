// Time from spawning a server to its answer to tools/list, with a new data folder, and its memory when idle.
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLI, fromRoot, scratchFolder } from '../../scripts/lib/project.mjs';
import { connect, LEGACY } from '../lib/client.mjs';
import { median, printTable, startMeasured } from '../lib/measure.mjs';

const ROUNDS = 15;
const project = scratchFolder();
execFileSync('git', ['init', '--quiet', project]);

const SERVERS = [
  { label: 'mcpwright serve (the default toolchain)', args: [CLI, 'serve'], tool: 'git_status' },
  { label: 'mcpwright, 50 tools', args: [fromRoot('bench/servers/mcpwright.mjs'), 'stdio'], tool: 'add_0' },
  { label: 'SDK v2, 50 tools', args: [fromRoot('bench/servers/sdk.mjs'), 'stdio'], tool: 'add_0' },
  { label: 'tmcp, 50 tools', args: [fromRoot('bench/servers/tmcp.mjs'), 'stdio'], tool: 'add_0' },
].map((server) => ({ ...server, times: [], memory: [] }));

for (let round = 0; round < ROUNDS; round++) {
  for (const { label, args, tool, times, memory } of SERVERS) {
    const began = performance.now();
    const server = await startMeasured('stdio', args, { cwd: project });
    const { tools } = await (await connect(server, LEGACY))('tools/list');
    times.push(performance.now() - began);
    if (!tools.some(({ name }) => name === tool)) throw new Error(`${label} does not list ${tool}.`);
    // Memory is taken in a few rounds only, after whatever a server puts off until it is idle.
    if (round < 3) memory.push((await sleep(3000).then(server.usage)).rss / 1e6);
    await server.stop();
  }
}

const sdkTime = median(SERVERS[2].times);
printTable([
  ['', 'ms to tools/list', 'SDK v2 ÷ this', 'MB when idle'],
  ...SERVERS.map(({ label, times, memory }) => [
    label,
    median(times).toFixed(0),
    `${(sdkTime / median(times)).toFixed(2)}x`,
    median(memory).toFixed(0),
  ]),
]);
