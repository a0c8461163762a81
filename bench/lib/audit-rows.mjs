import { setImmediate } from 'node:timers/promises';

const TOOLS = 50;
const SPAN_MS = 20 * 86_400_000;
const now = Date.now();

/** When call `n` of `rows` was made: they are spread over the last 20 days. */
export const timeOf = (n, rows) => Math.min(Math.round(now - SPAN_MS + (n * SPAN_MS) / rows), now);

/** Gives an audit writer the calls `from` up to `to` of a made-up log of `rows`, and closes it. */
export async function recordCalls(writer, rows, from = 0, to = rows) {
  for (let n = from; n < to; n++) {
    writer.add({
      ...{ caller: 'local', client: 'bench', connection: 'stdio', method: 'tools/call', server: 'shop' },
      ...{ time: timeOf(n, rows), code: null, arguments: `{"product":"茶","n":${n}}`, result: `Item ${n}` },
      name: n === 0 ? 'rare' : `tool_${n % TOOLS}`,
      outcome: n % 100 === 7 ? 'error' : 'ok',
      duration: Number((10 ** (1 + ((n * 7919) % 3001) / 1000)).toPrecision(3)),
    });
    if (n % 512 === 0) await setImmediate();
  }
  await writer.close();
}
