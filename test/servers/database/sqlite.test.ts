import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { database } from '../../../src/servers/database/index.ts';
import { tempFolder } from '../../support/files.ts';
import { testEveryEngine } from './every-engine.ts';
import { countSqliteQueries, openDatabase, startShop } from './shop.ts';

let shop: Awaited<ReturnType<typeof startShop.sqlite>>;
beforeAll(async () => {
  shop = await startShop.sqlite();
});
afterAll(() => shop.stop());

testEveryEngine({
  url: () => `sqlite:${shop.file}`,
  placeholder: '?',
  countSlowQueries: () => countSqliteQueries(shop.file),
});

test('gives values as they are stored', async () => {
  const { query } = await openDatabase({ url: shop.url });
  expect(
    (await query("select x'00ff', 0.1, 1e999, null, '2026-03-05 21:00', ? || '', ?", [7, true])).rows,
  ).toEqual([[{ base64: 'AP8=' }, 0.1, 'Infinity', null, '2026-03-05 21:00', '7', 1]]);
  expect((await query('select :id')).error).toMatch(/named placeholder/);
  expect((await query('select zeroblob(50000000)')).error).toMatch(/too large/);
});

test.each(['UTF-8', 'UTF-16le', 'UTF-16be'])('gives all of a %s text that holds a NUL', async (encoding) => {
  const file = join(tempFolder(), 'notes.db');
  const db = new DatabaseSync(file);
  db.exec(`pragma encoding = '${encoding}'; create table notes (id integer, body text);
    insert into notes values (1, '茶' || char(0) || '🍵'), (3, ''), (2, char(65279) || 'a')`);
  db.close();
  const { query } = await openDatabase({ url: `sqlite:${file}` });
  expect((await query('select body from notes order by id desc -- newest first')).rows).toEqual([
    [''],
    ['\ufeffa'],
    ['茶\0🍵'],
  ]);
});

test('gives text that is not valid as its bytes, and works out each value once', async () => {
  const { query } = await openDatabase({ url: shop.url });
  expect((await query("select cast(x'b2e8' as text)")).rows).toEqual([[{ base64: 'sug=' }]]);
  const { rows } = await query("select iif(random() > 0, 'a', 1) from digits, digits e");
  expect(new Set(rows.flat())).toEqual(new Set(['a', 1]));
});

test('opens and writes no other file, and changes no setting', async () => {
  const { query } = await openDatabase({ url: shop.url });
  const other = join(dirname(shop.file), 'other.db');
  for (const sql of [
    `ATTACH '${shop.file}' AS again`,
    `attach '${other}' as other`,
    `vacuum into '${other}'`,
    'pragma journal_mode = wal',
    'pragma case_sensitive_like = on',
  ]) {
    expect((await query(sql)).error, sql).toMatch(/read-only/);
  }
  expect((await query(`select load_extension('${other}')`)).error).toMatch(/not authorized/);
  expect(readdirSync(dirname(shop.file))).toEqual(['shop.db']);
});

test('reads full-text and JSON tables, and copes with a broken view', async () => {
  await shop.admin(`create virtual table notes using fts5(body); insert into notes values ('green tea');
    create virtual table areas using rtree(id, low, high); create view broken as select * from gone`);
  const { query, client } = await openDatabase({ url: shop.url, tables: ['notes', 'areas', 'broken'] });
  const found = await query(
    "select body, value from notes, json_each('[1]') where notes match 'tea' order by rank",
  );
  expect(found).toMatchObject({ rows: [['green tea', 1]] });
  expect(await query('select * from areas')).toMatchObject({ rows: [] });
  for (const table of ['sqlite_master', 'notes_content', "pragma_table_info('users')"]) {
    expect((await query(`select * from ${table}`)).error, table).toMatch(/is not allowed/);
  }
  await expect(client.readResource({ uri: 'database://schema' })).resolves.toBeDefined();
});

test('masks personal data by default', async () => {
  const { query } = await openDatabase({ url: shop.url }, {});
  const [[name, email, big]] = (await query('select name, email, 9007199254740993 from users where id = 1'))
    .rows;
  expect([name, big]).toEqual(['张三', '9007199254740993']);
  expect(email).not.toContain('zhang.san@');
});

test('masks a cell by the name of its column', async () => {
  const { query } = await openDatabase({ url: shop.url }, {});
  const { rows } = await query(
    "select 'hunter2hunter2' as password, 13812345678 as order_id, 13812345678 as phone",
  );
  expect(rows).toEqual([
    [expect.stringContaining('masked secret'), 13812345678, expect.stringContaining('masked phone')],
  ]);
});

test('names a file that is missing or is no database, and creates none', async () => {
  const folder = tempFolder({ 'notes.db': 'Only some text, and long enough to have a header.' });
  const ask = async (name: string) =>
    (await openDatabase({ url: `sqlite:${join(folder, name)}` })).call('list_tables');
  expect((await ask('shpo.db')).error).toMatch(/there is no file .*shpo\.db/);
  expect(existsSync(join(folder, 'shpo.db'))).toBe(false);
  expect((await ask('notes.db')).error).toMatch(/not a database/);
});

test.each([
  [{ url: 'oracle://scott:tiger@db/x' }, /does not name an engine/],
  [{ url: 'postgres://app:pa#ss@db/x' }, /malformed/],
  [{ timeout: 'soon' }, /not a duration/],
  [{ queries: { query: { description: 'All.', sql: 'select 1' } } }, /cannot be named "query"/],
  [{ queries: { find: { description: 'One.', sql: 'select :id' } } }, /:id is not in "params"/],
  [{ queries: { find: { description: 'One.', sql: 'select ?', params: { id: 'integer' } } } }, /Write :id/],
] as const)('refuses to start with %j', (options, message) => {
  expect(() => database({ url: 'sqlite:shop.db', ...options })).toThrow(message);
});
