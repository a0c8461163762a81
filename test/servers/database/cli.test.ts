import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runCli, startCli } from '../../support/cli.ts';
import { tempFolder } from '../../support/files.ts';
import { SLOW } from './every-engine.ts';
import { countSqliteQueries, startShop } from './shop.ts';

async function configure() {
  const shop = await startShop.sqlite();
  onTestFinished(shop.stop);
  const queries = {
    query_users: {
      description: 'One user.',
      sql: 'select name from users where id = :id',
      params: { id: 'integer' },
    },
  };
  const config = { mcpServers: { db: { builtin: 'database', url: shop.url, queries } } };
  return { shop, on: ['--on', join(tempFolder({ 'db.json': JSON.stringify(config) }), 'db.json')] };
}

test('a named query in a config is a tool of the built package', async () => {
  const { on } = await configure();
  expect(await runCli(['call', 'db_query_users', 'id=1', ...on])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('张三'),
  });
});

test('an endless SQLite query does not outlive a server that is killed', async () => {
  const { shop, on } = await configure();
  const { child } = startCli(['call', 'db_query', `sql=${SLOW}`, ...on]);
  await expect.poll(() => countSqliteQueries(shop.file)).toBe(1);
  child.kill('SIGKILL');
  await expect.poll(() => countSqliteQueries(shop.file)).toBe(0);
});
