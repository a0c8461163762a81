import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { summariseAudit } from '../../src/guards/index.ts';
import { server, tool } from '../../src/index.ts';
import { signingKey } from '../../src/store/signing-key.ts';
import { createStore } from '../../src/store/store.ts';
import { call, open } from '../guards/bank.ts';
import { lacksPostgres, startPostgres } from '../support/postgres.ts';

describe.skipIf(lacksPostgres())('a store on PostgreSQL', () => {
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres.stop());

  function replica(url = postgres.url()) {
    const store = createStore({ location: url });
    onTestFinished(() => store.close());
    return store;
  }

  test('replicas that start together agree on one signing key', async () => {
    const keys = await Promise.all([1, 2, 3, 4, 5, 6].map(() => signingKey(replica(), 'a')));
    expect(new Set(keys.map((key) => key.toString('hex'))).size).toBe(1);
    expect((await replica().run('select count(*) from signing_keys')).rows).toEqual([{ count: 1 }]);
  });

  test('a limited user works in a schema made for it, on as few connections as it is allowed', async () => {
    await postgres.admin(
      'create role limited login connection limit 2; create schema lent authorization limited',
    );
    await expect(
      signingKey(replica(`${postgres.url('postgres', 'limited')}?schema=lent`), 'a'),
    ).resolves.toHaveLength(32);
    const store = replica(`${postgres.url('postgres', 'limited')}?schema=lent`);
    await signingKey(store, 'a');
    const keys = await Promise.all(Array.from({ length: 30 }, () => signingKey(store, 'a')));
    expect(new Set(keys.map(String)).size).toBe(1);
  });

  test('a database that cannot hold all text is refused', async () => {
    await postgres.admin("create database narrow template template0 encoding 'LATIN1'");
    await expect(signingKey(replica(postgres.url('narrow')), 'a')).rejects.toThrow('in LATIN1');
  });

  test('text sorts and folds as on SQLite, whatever the language of the database', async () => {
    await postgres.admin("create database english template template0 locale_provider icu icu_locale 'en'");
    const names = ['b', 'Émile', 'B', '_a', 'émile', '茶', '🍵', 'a'];
    const [onSqlite, onPostgres] = await Promise.all(
      [':memory:', postgres.url('english')].map(async (location) => {
        const store = replica(location);
        const keep = tool({
          description: 'Keeps.',
          effect: 'write',
          async run(_, { state }) {
            for (const name of names) await state.set(name, 1);
            return (await state.keys()).join();
          },
        });
        const client = await open(server({ name: 'test', tools: { keep } }), { store, caller: 'Émile' });
        const { text } = await call(client, 'keep');
        const found = async (caller) => (await summariseAudit(store, { caller })).length;
        return [text, await found('ÉMILE'), await found('émile')];
      }),
    );
    expect(onPostgres).toEqual(onSqlite);
    expect(onSqlite).toEqual(['B,_a,a,b,Émile,émile,茶,🍵', 1, 0]);
  });

  test('a message of any length reaches each replica once, and listening survives a lost connection', async () => {
    const [here, there] = [replica(), replica()];
    const heard: unknown[][] = [[], []];
    const { signal } = new AbortController();
    for (const [index, store] of [here, there].entries()) {
      const note = (message: unknown) => heard[index]?.push(message);
      await store.listen('news', { signal, onMessage: note, onGap: () => note('gap') });
    }
    const long = { text: '茶\0🍵'.repeat(50_000) };
    await here.publish('other', 0);
    await here.publish('news', long);
    await expect.poll(() => heard).toEqual([[long], [long]]);

    await postgres.admin("select pg_terminate_backend(pid) from pg_stat_activity where query like 'listen%'");
    await expect.poll(() => heard.map((messages) => messages.at(-1))).toEqual(['gap', 'gap']);
    await there.publish('news', 2);
    await expect
      .poll(() => heard.map((messages) => messages.slice(1)))
      .toEqual([
        ['gap', 2],
        ['gap', 2],
      ]);
  });
});
