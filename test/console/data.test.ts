import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { issueCode } from '../../src/console/sessions.ts';
import { STRIDE } from '../../src/guards/audit/query.ts';
import { summariseAudit } from '../../src/guards/audit/summary.ts';
import { Trend } from '../../src/guards/audit/trend.ts';
import { servingProcesses } from '../../src/store/servers.ts';
import type { Store } from '../../src/store/store.ts';
import { serveHttp } from '../support/cli.ts';
import { tempFolder } from '../support/files.ts';
import { lacksPostgres, startPostgres } from '../support/postgres.ts';
import { newHome, openStore, record, SHOP, signIn, startHost } from './support.ts';

const configWith = (config: object) => join(tempFolder({ 'mcp.json': JSON.stringify(config) }), 'mcp.json');

async function countsEachCallOnce(store: Store) {
  const since = Date.now() - 3000;
  const calls = Array.from({ length: 2 * STRIDE + 8 }, (_, n) => ({
    time: since - 1000 + (n % 4) * 1000 + (n % 1000),
    name: `tool_${n % 3}`,
    outcome: n % 7 === 0 ? 'error' : 'ok',
    duration: [0.07, 1.25, 33.3, 480, 1_230_000][n % 5],
  }));
  await record(store, calls);
  const trend = new Trend(store, {}, { since, step: 1000, steps: 3 });
  expect((await trend.read(0)).progress).toBeCloseTo(0.5, 1);

  await record(store, [
    { time: since, name: 'tool_0' },
    { time: since, outcome: 'asked' },
  ]);
  const { progress, periods, tools } = await trend.read(Number.POSITIVE_INFINITY);
  expect(progress).toBe(1);
  expect(periods.map(({ count }) => count)).toEqual([1, 0, 0].map((more) => calls.length / 4 + more));
  expect(new Set(tools)).toEqual(new Set(await summariseAudit(store, { since })));
}

test('the plots count each call once, while the log grows', () => countsEachCallOnce(newHome().store));

test('a process reports once a console has been used, without secrets and without starting a server', async () => {
  const { env, store, home } = newHome();
  const mcpServers = {
    shop: { module: SHOP },
    broken: {
      command: process.execPath,
      args: ['-e', 'console.error("Bad token", process.env.API_TOKEN); process.exit(1)'],
      env: { API_TOKEN: 'hunter2-hunter2' },
    },
  };
  const { client, pid } = await startHost(env, configWith({ mcpServers }));
  await sleep(1500);
  expect(existsSync(join(home, 'store.db'))).toBe(false);

  await issueCode(store);
  const servers = async () => (await servingProcesses(store))[0]?.servers;
  await expect.poll(servers).toMatchObject([{ catalog: { tools: 3 } }, { state: 'idle' }]);
  await client.listTools();
  await expect.poll(async () => (await servers())[1].lastError).toContain('Bad token');
  expect(JSON.stringify(await servers())).not.toContain('hunter2');

  process.kill(pid, 'SIGKILL');
  expect(await servingProcesses(store, Date.now() + 30_000)).toMatchObject([
    { pid, stoppedAt: expect.any(Number) },
  ]);
  expect(await servingProcesses(store, Date.now() + 61 * 60_000)).toEqual([]);
});

describe.skipIf(lacksPostgres())('on PostgreSQL', () => {
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres.stop());

  test('the plots count each call once', () =>
    countsEachCallOnce(openStore(`${postgres.url()}?schema=plots`)));

  test('one sign-in works on every replica, and each shows them all', async () => {
    const store = openStore(postgres.url());
    const config = configWith({ mcpServers: { shop: { module: SHOP } }, store: postgres.url() });
    const [one, other] = await Promise.all([1, 2].map(() => serveHttp([config], { env: newHome().env })));
    const { call } = await startHost(newHome().env, config);
    const { ask } = await signIn(one.url, store);

    await call('shop_drop_order', { order: 'A' });
    const [id] = (await ask('approvals', {}, other.url)).waiting;
    expect((await ask('waitingCall', { id })).text).toContain('order: "A"');
    expect(await ask('decide', { id, decision: 'approve' }, other.url)).toBe(true);
    expect(await call('shop_drop_order', { order: 'A' })).toBe('Dropped A');

    const selection = { range: 'week', zone: -480, outcome: '', name: 'DROP', server: '', caller: '' };
    await expect
      .poll(() => ask('records', selection, other.url))
      .toMatchObject({ records: [{ outcome: 'ok' }, { outcome: 'refused' }] });
    expect((await ask('overview', selection)).total).toMatchObject({ count: 2, refused: 1 });
    await expect
      .poll(async () => new Set((await ask('processes')).map(({ url }) => url)))
      .toEqual(new Set([one.url, other.url, undefined]));
  });
});
