import { once } from 'node:events';
import { fromRoot, startHttpServer, startNode } from '../../scripts/lib/project.mjs';

const IN_FLIGHT = 32;

/**
 * Starts Node on `args` with the probe, so that `usage()` gives that process's CPU (µs) and memory (bytes).
 * With `stalls` it also gives the longest hold on the event loop since it was last asked (ms).
 */
export async function startMeasured(transport, args, { stalls, ...options } = {}) {
  const start = transport === 'http' ? startHttpServer : startNode;
  const stdio = ['pipe', 'pipe', 'pipe', 'ipc'];
  const probes = ['probe.cjs', ...(stalls ? ['stall-probe.cjs'] : [])];
  const preloads = probes.flatMap((file) => ['--require', fromRoot('bench/lib', file)]);
  const started = await start([...preloads, ...args], { stdio, ...options });
  started.child.stderr.resume();
  async function usage(wanted = 'usage') {
    started.child.send(wanted);
    return (await once(started.child, 'message'))[0];
  }
  return { ...started, usage };
}

/** Makes `count` calls, 32 at a time, or as many as fit in `limitMs`, and gives the server's CPU for each in µs. */
export async function cpuPerCall(server, count, call, limitMs = 2000) {
  const before = await server.usage();
  const deadline = performance.now() + limitMs;
  let started = 0;
  const worker = async () => {
    while (started < count && performance.now() < deadline) await call(started++);
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, worker));
  return ((await server.usage()).cpu - before.cpu) / started;
}

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export function printTable(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => String(row[column]).length)));
  for (const row of rows) {
    const cells = row.map((cell, column) =>
      String(cell)[column === 0 ? 'padEnd' : 'padStart'](widths[column]),
    );
    console.log(cells.join('  '));
  }
}
