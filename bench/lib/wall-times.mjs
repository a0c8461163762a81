// Times operations whose work is mostly that of other programs, such as git, and so is not in the server's CPU time.
import assert from 'node:assert/strict';
import { CLI } from '../../scripts/lib/project.mjs';
import { connect, LEGACY } from './client.mjs';
import { median, printTable, startMeasured } from './measure.mjs';

const ROUNDS = 3;

/**
 * Each operation is a label, a function that makes the request, and a pattern for the reply as JSON. The
 * function gets `{ call, request }` and the number of the round.
 */
export async function timeOperations(title, target, operations, env) {
  const server = await startMeasured('stdio', [CLI, 'serve', ...target], { env, stalls: true });
  const request = await connect(server, LEGACY);
  const call = (name, given) => request('tools/call', { name, arguments: given });
  const longestStall = async () => (await server.usage()).stall;
  const rows = [];
  for (const [label, operate, expected] of operations) {
    const [times, stalls] = [[], []];
    for (let round = 0; round <= ROUNDS; round++) {
      await longestStall();
      const began = performance.now();
      const reply = await operate({ call, request }, round);
      times.push(performance.now() - began);
      stalls.push(await longestStall());
      const json = JSON.stringify(reply);
      assert.ok(!reply.isError && expected.test(json), `${label}: ${json.slice(0, 500)}`);
    }
    const figures = [times[0], median(times.slice(1)), stalls[0], Math.max(...stalls.slice(1))];
    rows.push([label, ...figures.map(Math.round)]);
  }
  await server.stop();
  console.log();
  printTable([[title, 'first ms', 'then ms', 'first stall ms', 'then stall ms'], ...rows]);
}

export const tool =
  (name, given) =>
  ({ call }, round) =>
    call(name, typeof given === 'function' ? given(round) : given);

export const method =
  (name, params) =>
  ({ request }) =>
    request(name, params);

/** A config file's text for one built-in that keeps its own tool names. */
export function configFor(builtin, settings) {
  return JSON.stringify({ mcpServers: { [builtin]: { builtin, prefix: '', ...settings } } });
}
