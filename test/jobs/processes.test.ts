import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { gateway, remote } from 'mcpwright';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createLog } from '../../src/core/log.ts';
import { createQueue } from '../../src/jobs/queue.ts';
import { jobsSchema } from '../../src/jobs/table.ts';
import { CLI, runCli, serveHttp } from '../support/cli.ts';
import { connectClient } from '../support/clients.ts';
import { fromRoot, tempFolder } from '../support/files.ts';
import { lacksPostgres, startPostgres } from '../support/postgres.ts';
import { bakery, drive, openStore, serveHere } from './support.ts';

const MILL = fromRoot('test/jobs/mill.mjs');

function openMill(location = (folder: string) => join(folder, 'store.db')) {
  const folder = tempFolder();
  const store = location(folder);
  const config = join(folder, 'mill.json');
  writeFileSync(config, JSON.stringify({ store, mcpServers: { mill: { module: MILL, prefix: '' } } }));
  writeFileSync(join(folder, 'runs'), '');

  async function serve(env = {}, cwd = folder) {
    const started = await serveHttp([config, '--no-auth'], { cwd, env: { MILL: folder, ...env } });
    const transport = new StreamableHTTPClientTransport(new URL(started.url));
    const client = await connectClient('2026', transport, { capabilities: { elicitation: {} } }, (each) =>
      each.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { grade: 'fine' } })),
    );
    return { ...started, ...drive(client) };
  }

  const table = () => openStore(store).open(jobsSchema);
  return {
    folder,
    store,
    serve,
    table,
    runs: () => readFileSync(join(folder, 'runs'), 'utf8').split('\n').filter(Boolean).sort(),
    finish: () => writeFileSync(join(folder, 'done'), ''),
    /** `kill -9`, and then the wait for its leases to run out is skipped. */
    async crash({ child, exited }) {
      child.kill('SIGKILL');
      await exited;
      await (await table()).updateTable('jobs').set({ lease_until: 0 }).execute();
    },
  };
}

function onEitherEngine(location?: (folder: string) => string) {
  test('after kill -9 an idempotent job runs again, another is interrupted, and a question still stands', async () => {
    const mill = openMill(location);
    const first = await mill.serve();
    const again = await first.start('regrind', { sack: 'oats' });
    const once = await first.start('grind', { sack: 'rye' });
    const question = await first.start('choose');
    await expect.poll(mill.runs).toEqual(['start oats', 'start rye']);
    const db = await mill.table();
    const asking = db.selectFrom('jobs').select('id').where('status', '=', 'asking');
    await expect.poll(() => asking.execute()).toEqual([{ id: question }]);
    await mill.crash(first);

    const second = await mill.serve();
    await expect.poll(mill.runs).toEqual(['start oats', 'start oats', 'start rye']);
    mill.finish();
    expect((await second.check(again, 50)).text).toBe(`Ground oats in ${second.child.pid}.`);
    expect(await second.check(once, 50)).toMatchObject({ isError: true, code: 'interrupted' });
    expect((await second.check(question, 50)).text).toBe('Set to fine.');
    expect(mill.runs()).toHaveLength(3);
  });

  test('a shutdown does the same at once, and a process with other tools can follow but runs nothing', async () => {
    const mill = openMill(location);
    const [first, other] = await Promise.all([mill.serve(), mill.serve({ MILL_NAME: 'another' })]);
    const cancelled = await first.start('grind', { sack: 'corn' });
    const again = await first.start('regrind', { sack: 'oats' });
    const once = await first.start('grind', { sack: 'rye' });
    await expect.poll(mill.runs).toHaveLength(3);
    await other.call('cancel_job', { jobId: cancelled });
    await expect.poll(mill.runs).toContain('stop corn');

    // A second signal cuts the wait for running jobs short.
    const impatience = setInterval(() => first.child.kill('SIGTERM'), 100);
    await first.exited.finally(() => clearInterval(impatience));
    expect((await other.check(once)).code).toBe('interrupted');
    mill.finish();
    const next = await mill.serve();
    expect((await other.check(again, 50)).text).toBe(`Ground oats in ${next.child.pid}.`);
  });

  test("deletes what has expired, and a caller's oldest results beyond the limit", async () => {
    const store = openStore(openMill(location).store);
    const { service, finish } = bakery();
    finish();
    const ann = await serveHere(service, {}, store).plain();
    const ids = [];
    while (ids.length < 3) {
      ids.push(await ann.start('bake'));
      await ann.check(ids.at(-1), 50);
    }
    const db = await store.open(jobsSchema);
    const update = (id, changes) => db.updateTable('jobs').set(changes).where('id', '=', id).execute();
    await update(ids[0], { updated_at: 1, size: 200e6 });
    await update(ids[1], { expires_at: 1 });
    await update(ids[2], { size: 200e6 });
    serveHere(bakery().service, {}, store);
    await expect.poll(() => db.selectFrom('jobs').select('id').execute()).toEqual([{ id: ids[2] }]);
  });
}

describe('on SQLite', () => {
  onEitherEngine();

  test('a job is not taken over by a server of the same name that works on other data', async () => {
    const mill = openMill();
    const [first, ...others] = await Promise.all([
      mill.serve({ DATABASE: 'test', TERM_SESSION_ID: '1' }),
      mill.serve({ DATABASE: 'live' }),
      mill.serve({ DATABASE: 'test' }, tempFolder()),
    ]);
    const jobId = await first.start('choose');
    const statuses = (await mill.table()).selectFrom('jobs').select('status');
    await expect.poll(() => statuses.execute()).toEqual([{ status: 'asking' }]);
    await mill.crash(first);
    for (const other of others) expect((await other.check(jobId, 0.2)).text).toMatch(/same command/);
    const again = await mill.serve({ DATABASE: 'test', TERM_SESSION_ID: '2' });
    expect((await again.check(jobId, 50)).text).toBe('Set to fine.');
  });

  test('a job that keeps crashing its server is given up', async () => {
    const mill = openMill();
    const first = await mill.serve();
    const jobId = await first.start('regrind', { sack: 'stones' });
    await expect.poll(mill.runs).toHaveLength(1);
    await mill.crash(first);
    await (await mill.table()).updateTable('jobs').set({ crashes: 2 }).execute();
    expect((await (await mill.serve()).check(jobId, 50)).text).toContain('stopped 3 times');
  });
});

describe.skipIf(lacksPostgres())('on PostgreSQL', () => {
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  let schemas = 0;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres.stop());
  const location = () => `${postgres.url()}?schema=mill_${++schemas}`;
  onEitherEngine(location);

  test('replicas share the jobs that one of them accepted, and run each once', async () => {
    const mill = openMill(location);
    const [one, two] = await Promise.all([mill.serve(), mill.serve()]);
    const sacks = Array.from({ length: 24 }, (_, index) => `sack${index}`);
    const ids = await Promise.all(sacks.map((sack) => one.start('grind', { sack })));
    // One replica runs no more than sixteen.
    await expect.poll(mill.runs).toHaveLength(24);
    mill.finish();
    const texts = await Promise.all(ids.map(async (id) => (await two.check(id, 50)).text));
    const pids = new Set(texts.map((text) => Number(/in (\d+)/.exec(text)?.[1])));
    expect(pids).toEqual(new Set([one.child.pid, two.child.pid]));
    expect(mill.runs()).toEqual(sacks.map((sack) => `start ${sack}`).sort());
  });

  test('a job that ends while the store is down keeps its result, and no other is accepted', async () => {
    await postgres.admin('create database flaky');
    const { service, seen, finish } = bakery();
    const ann = await serveHere(service, {}, openStore(postgres.url('flaky'))).plain();
    const jobId = await ann.start('bake');
    await expect.poll(() => seen.runs).toBe(1);
    await postgres.admin('alter database flaky allow_connections false');
    await postgres.admin(
      "select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = 'flaky'",
    );
    finish();
    expect((await ann.call('bake')).code).toBe('store_unavailable');
    expect((await ann.check(jobId)).code).toBe('store_unavailable');
    await postgres.admin('alter database flaky allow_connections true');
    await expect.poll(async () => (await ann.check(jobId)).structuredContent).toEqual({ baked: 1 });
    expect(seen.runs).toBe(1);
  });

  test('replicas that make their queues at the same moment do not deadlock', async () => {
    const url = `${postgres.url('postgres')}?schema=together`;
    const stores = [openStore(url), openStore(url), openStore(url)];
    await Promise.all(stores.map((store) => store.open(jobsSchema)));
    const queues = stores.map((store) => createQueue(store, createLog({ level: 'silent' })));
    await Promise.all(queues.map((queue) => queue.open('first')));
    await Promise.all(
      queues.flatMap((queue, index) => ['a', 'b', 'c'].map((kind) => queue.open(kind + index))),
    );
    await queues[0].offer('a1', 'job');
    expect(await queues[2].take('a1', 5)).toEqual(['job']);
    await Promise.all(queues.map((queue) => queue.close()));
  });

  test('a role that owns only its schema is enough', async () => {
    await postgres.admin('create role miller login; create schema granted authorization miller');
    const store = openStore(`${postgres.url('postgres', 'miller')}?schema=granted`);
    const ann = await serveHere(bakery({ run: () => 'Baked.' }).service, {}, store).plain();
    expect((await ann.check(await ann.start('bake'), 50)).text).toBe('Baked.');
  });
});

test('mcpwright call waits for a background tool, in its own process or behind a server that it starts', async () => {
  const mill = openMill();
  mill.finish();
  const env = { MILL: mill.folder };
  const config = join(mill.folder, 'outer.json');
  const entry = { command: process.execPath, args: [CLI, 'serve', MILL], trust: true };
  const childEnv = { ...env, MCPWRIGHT_HOME: tempFolder() };
  writeFileSync(config, JSON.stringify({ mcpServers: { far: { ...entry, env: childEnv } } }));
  for (const [name, target] of [
    ['grind', MILL],
    ['far_grind', config],
  ]) {
    const { code, stdout } = await runCli(['call', name, 'sack=rye', '--on', target], { env });
    expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringMatching(/^Ground rye/) });
  }
});

test('a gateway sends its clients to the check tool of the upstream that has the job', async () => {
  const mill = openMill();
  mill.finish();
  const { url } = await mill.serve();
  const ann = await serveHere(gateway({ far: remote({ url }), town: bakery().service }), {
    approveAll: true,
  }).plain();
  const { text, structuredContent } = await ann.call('far_grind', { sack: 'rye' });
  expect(text).toContain('call the tool far_check_job');
  expect((await ann.call('far_check_job', { jobId: structuredContent.jobId, wait: 50 })).text).toMatch(
    /^Ground rye/,
  );
});
