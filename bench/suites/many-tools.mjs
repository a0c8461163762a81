// The gateway in front of 500 and 5,000 upstream tools: the CPU of each step, and its longest hold on the event loop.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLI, fromRoot, scratchFolder } from '../../scripts/lib/project.mjs';
import { connect, LEGACY } from '../lib/client.mjs';
import { printTable, startMeasured } from '../lib/measure.mjs';

const REPEATS = 300;
/** Long enough for what a step leaves running, such as saving the catalog. */
const SETTLE_MS = 300;
/** A running server's list is read again after two seconds. */
const STALE_MS = 2100;

async function measure(count, era) {
  const figures = new Map();
  const env = { MCPWRIGHT_HOME: scratchFolder() };
  const entry = {
    command: process.execPath,
    args: [fromRoot('bench/servers/many-tools.mjs'), `${count}`, era],
  };

  async function session(toolSearch, steps) {
    const config = join(env.MCPWRIGHT_HOME, 'gateway.json');
    writeFileSync(config, JSON.stringify({ mcpServers: { up: entry }, toolSearch }));
    const server = await startMeasured('stdio', [CLI, 'serve', config], { env, stalls: true });
    const request = await connect(server, LEGACY);
    async function step(label, work, times = 1) {
      const before = await server.usage();
      for (let time = 0; time < times; time++) await work();
      await sleep(SETTLE_MS);
      const { cpu, stall } = await server.usage();
      figures.set(
        label,
        `${((cpu - before.cpu) / 1000 / times).toFixed(times > 1 ? 2 : 0)} / ${stall.toFixed(0)}`,
      );
    }
    async function list() {
      let [listed, cursor] = [0];
      do {
        const page = await request('tools/list', { cursor });
        listed += page.tools.filter(({ name }) => name.startsWith('up_')).length;
        cursor = page.nextCursor;
      } while (cursor);
      assert.equal(listed, toolSearch ? 0 : count);
    }
    const use = async (name, given) =>
      (await request('tools/call', { name, arguments: given })).content[0].text;
    const search = async () =>
      assert.match(await use('search_tools', { query: '删除 area2 的发票' }), /up_delete_invoice_area2"/);
    const call = async () => assert.equal(await use('up_list_order_area1', { id: '1' }), 'list_order_area1');
    await steps({ step, list, search, call });
    await server.stop();
  }

  await session(true, async ({ step, list, search, call }) => {
    await step('first list, which starts the server', list);
    await step('first search, which indexes', search);
    await step('a search', search, REPEATS);
    await step('a call', call, REPEATS);
    await sleep(STALE_MS);
    await step('a list that asks the server again', list);
  });
  await session(true, async ({ step, list, call }) => {
    await step('first list, from the cache', list);
    await step('first call, which starts the server', call);
  });
  await session(false, ({ step, list }) => step('every page, without tool search', list));
  return figures;
}

const columns = [];
for (const era of ['2025', '2026'])
  for (const count of [500, 5000]) columns.push([`${count}, ${era}`, await measure(count, era)]);
printTable([
  ['ms of CPU / longest stall, by tools and era', ...columns.map(([title]) => title)],
  ...[...columns[0][1].keys()].map((label) => [label, ...columns.map(([, figures]) => figures.get(label))]),
]);
