import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { SCHEMAS } from '../../src/cli/schemas.ts';
import { createKey, keyAuthenticator } from '../../src/guards/index.ts';
import { todo } from '../../src/servers/todo/index.ts';
import { PART_VERSIONS } from '../../src/store/format.ts';
import { bank, call, open, openStore } from '../guards/bank.ts';
import { runCli } from '../support/cli.ts';
import { fromRoot, tempFolder } from '../support/files.ts';
import { lacksPostgres } from '../support/postgres.ts';
import { PASSWORD, usePostgres } from '../teams/cluster.ts';

test("every part's schema is listed, and counted in the store's version", () => {
  const sources = readdirSync(fromRoot('src'), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => readFileSync(fromRoot(`src/${file}`), 'utf8'));
  const declared = [...sources.join().matchAll(/name: '(\w+)',\s+migrations:/g)].map(([, name]) => name);
  expect(SCHEMAS.map(({ name }) => name).sort()).toEqual(declared.sort());
  expect(Object.fromEntries(SCHEMAS.map(({ name, migrations }) => [name, migrations.length]))).toEqual(
    PART_VERSIONS,
  );
});

describe.skipIf(lacksPostgres())('mcpwright store copy', () => {
  const postgres = usePostgres();

  async function laptop() {
    const home = tempFolder();
    const input = Array.from({ length: 2500 }, (_, index) => `买茶 ${index} 🍵`).join('\n');
    await runCli(['todo', 'import', '-'], { input, env: { MCPWRIGHT_HOME: home } });
    return { home, store: openStore(join(home, 'store.db')) };
  }

  test('moves every row, and the team goes on where the laptop stopped', async () => {
    const { home, store } = await laptop();
    for (const schema of SCHEMAS) await store.open(schema);
    const { key } = await createKey(store, { name: '小王', expiresIn: '1d' });
    const client = await open(bank().service, { store });
    await call(client, 'pay', { amount: 1, requestId: 'rent' });
    await call(client, 'close_account', { account: 'A' });
    await client.close();
    for (let page = 0; page < 5; page++)
      await store.run("insert into cut_pages values ('r', ?, ?)", [page, '页'.repeat(1_500_000)]);

    const url = postgres.newStore();
    const { code, stdout } = await runCli(['store', 'copy', home, url, '--json']);
    expect(code).toBe(0);
    const counts = JSON.parse(stdout);
    expect(counts).toMatchObject({
      todos: 2500,
      api_keys: 1,
      requests: 1,
      approvals: 1,
      audit: 2,
      cut_pages: 5,
    });
    const team = openStore(url);
    for (const table of [...Object.keys(counts), 'schema_versions']) {
      const rows = async (from) =>
        (await from.run(`select * from ${table}`)).rows
          .map((row) => JSON.stringify(row))
          .sort()
          .join();
      expect((await rows(team)) === (await rows(store)), table).toBe(true);
    }

    expect(await keyAuthenticator(team)(key)).toEqual({ id: 'key:小王' });
    const { service, ran } = bank();
    expect(
      (await call(await open(service, { store: team }), 'pay', { amount: 1, requestId: 'rent' })).text,
    ).toContain('Replay');
    expect(ran).toEqual([]);
    const created = await call(await open(todo({ store: team }), { store: team }), 'create_todo', {
      title: 'Next',
    });
    expect(created.structuredContent).toMatchObject({ id: '2501' });
    expect(await runCli(['store', 'copy', home, url])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('already has data'),
    });
  });

  test.each([
    ["update schema_versions set version = 99 where name = 'store'", 'newer mcpwright'],
    ['create table notes (text text)', '"notes" data'],
    ["update todos set priority = 'high' where id = 2400", 'type integer'],
  ])('copies nothing after: %s', async (statement, reason) => {
    const { home, store } = await laptop();
    await store.run(statement);
    const url = postgres.newStore();
    expect(await runCli(['store', 'copy', home, url])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(reason),
    });
    const name = new URL(url).searchParams.get('schema');
    expect(await postgres.admin(`select from pg_namespace where nspname = '${name}'`)).toEqual([]);
  });

  test('names a mistake without showing the password', async () => {
    const { home } = await laptop();
    const url = postgres.newStore();
    const missing = join(home, 'other.db');
    for (const [from, to, reason] of [
      [url, home, 'from SQLite to PostgreSQL'],
      [missing, url, 'There is no store at'],
      [home, url.replace(PASSWORD, `1/${PASSWORD}`), '%2F'],
      [home, `host=127.0.0.1 password=${PASSWORD}`, 'postgres://user:password@host'],
      [home, url.replace('/postgres?', '/absent?'), 'has no database'],
      [home, url.replace('//postgres', '//nobody'), 'refused the login'],
    ] as const) {
      const { code, stdout, stderr } = await runCli(['store', 'copy', from, to]);
      expect(code).not.toBe(0);
      expect(stderr).toContain(reason);
      expect(stdout + stderr).not.toContain(PASSWORD);
    }
    expect(existsSync(missing)).toBe(false);
  });
});
