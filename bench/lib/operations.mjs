// Times single operations of a real server, at a usual size and at ten times it.
import assert from 'node:assert/strict';
import { CLI } from '../../scripts/lib/project.mjs';
import { connect, MODERN } from './client.mjs';
import { median, printTable, startMeasured } from './measure.mjs';

const RUNS = 5;

/** A row for each operation. Each `record` of it adds the cells of the next size. */
export function createTable(sizes) {
  const rows = new Map();
  return {
    record(name, cpu, stall) {
      rows.set(name, [...(rows.get(name) ?? [name]), cpu.toFixed(1), stall?.toFixed(1) ?? '']);
    },
    print: () =>
      printTable([['ms', ...sizes.flatMap((size) => [`CPU, ${size}`, 'longest stall'])], ...rows.values()]),
  };
}

/**
 * Serves `target` on stdio and records, for each step, the median CPU of five runs and the longest stall of
 * any, the first included. A step takes the run's number, and gives what it got and what is right.
 */
export async function measureSteps(target, env, table, stepsFor) {
  const server = await startMeasured('stdio', [CLI, 'serve', target], { env, stalls: true });
  const request = await connect(server, MODERN);
  const { usage } = server;
  const steps = stepsFor({
    call: async (name, args) => (await request('tools/call', { name, arguments: args })).structuredContent,
    text: async (name, args) => (await request('tools/call', { name, arguments: args })).content[0].text,
    read: async (uri) => (await request('resources/read', { uri })).contents[0].text,
    fill: async (name, args) =>
      (await request('prompts/get', { name, arguments: args })).messages[0].content.text,
  });
  await request('tools/list');
  for (const [name, step] of Object.entries(steps)) {
    const [costs, stalls] = [[], []];
    for (let run = 1; run <= RUNS; run++) {
      const before = await usage();
      assert.equal(...(await step(run)), name);
      const after = await usage();
      costs.push((after.cpu - before.cpu) / 1000);
      stalls.push(after.stall);
    }
    table.record(name, median(costs), Math.max(...stalls));
  }
  await server.stop();
}
