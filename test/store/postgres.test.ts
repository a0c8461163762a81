import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { signingKey } from '../../src/store/signing-key.ts';
import { createStore } from '../../src/store/store.ts';
import { lacksPostgres, startPostgres } from '../support/postgres.ts';

describe.skipIf(lacksPostgres())('a store on PostgreSQL', () => {
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres.stop());

  function replica(url = postgres.url()) {
    const store = createStore({ file: url });
    onTestFinished(() => store.close());
    return store;
  }

  test('replicas that start together agree on one signing key', async () => {
    const keys = await Promise.all([1, 2, 3, 4, 5, 6].map(() => signingKey(replica(), 'a')));
    expect(new Set(keys.map((key) => key.toString('hex'))).size).toBe(1);
    expect((await replica().run('select count(*) from signing_keys')).rows).toEqual([{ count: 1 }]);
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
