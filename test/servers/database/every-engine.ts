import { expect, test } from 'vitest';
import type { DatabaseOptions } from '../../../src/servers/database/index.ts';
import { textOf } from '../../../src/testing/index.ts';
import { manyRows, openDatabase } from './shop.ts';

interface Subject {
  url(): string;
  placeholder: string;
  /** How many of the slow queries below the engine is running. */
  countSlowQueries(): Promise<number>;
}

export const SLOW = `select sum(d0.d + d11.d) as slow_marker from ${manyRows(12)}`;

/** What holds on SQLite, PostgreSQL and MariaDB alike. */
export function testEveryEngine({ url, placeholder, countSlowQueries }: Subject) {
  const open = (options?: Partial<DatabaseOptions>) => openDatabase({ url: url(), ...options });

  test('answers queries with parameters by position and by name', async () => {
    const { query } = await open();
    expect(
      await query(`-- who\nselect id, name from users where name = ${placeholder};\n`, ['张三']),
    ).toEqual({
      columns: ['id', 'name'],
      rows: [[1, '张三']],
      rowCount: 1,
      truncated: false,
    });
    const named = await query(
      "select name, ':id; x' from users where id = :id and id <= :id and name = :name limit :top",
      { name: "O'Brien 🍵", id: 2, top: 5 },
    );
    expect(named.rows).toEqual([["O'Brien 🍵", ':id; x']]);
    expect((await query(`select id from users where name = ${placeholder}`, ["' or 1=1 --"])).rows).toEqual(
      [],
    );
    expect((await query(`select id from users where name = ${placeholder}`)).error).toBeDefined();
    expect((await query('select id from users where id = 0')).columns).toEqual(['id']);
    expect((await query('select nmae from users')).error).toMatch(/nmae/);
  });

  test('keeps big integers and repeated column names', async () => {
    const { query } = await open();
    expect((await query('select 9007199254740993, -9223372036854775807, 42')).rows).toEqual([
      ['9007199254740993', '-9223372036854775807', 42],
    ]);
    expect(
      await query('select * from (select id from orders) o, (select id from users) u order by 1, 2 limit 1'),
    ).toMatchObject({
      columns: ['id', 'id'],
      rows: [[10, 1]],
    });
    expect((await query(`select ${placeholder}`, [2 ** 60])).error).toMatch(/string of digits/);
  });

  test('changes nothing, however it is asked', async () => {
    const { query, call } = await open();
    expect((await query('SELECT 1; DELETE FROM orders')).error).toMatch(/Only one statement/);
    for (const sql of [
      'delete from orders',
      '/* select */ update orders set user_id = 1',
      'insert into orders (id) values (12) returning id',
      'drop table orders',
      'create table extra (a integer)',
      'create temporary table extra (a integer)',
      'commit',
    ]) {
      expect((await query(sql)).error, sql).toMatch(/read-only/);
    }
    for (const sql of [
      'with gone as (delete from orders returning id) select * from gone',
      'with one as (select 1) delete from orders',
    ]) {
      expect((await query(sql)).error, sql).toBeDefined();
    }
    expect((await query('select id, user_id from orders order by id')).rows).toEqual([
      [10, 1],
      [11, 2],
    ]);
    expect((await call('list_tables')).tables).not.toContainEqual(expect.objectContaining({ name: 'extra' }));
  });

  test('caps rows while fetching, even where the whole result would never end', async () => {
    const { query } = await open({ maxRows: 50 });
    for (const limit of ['', 'limit 1000000', 'limit 100000000000']) {
      const result = await query(`select d0.d from ${manyRows(12)} ${limit}`);
      expect(result).toMatchObject({ rowCount: 50, truncated: true, note: expect.stringMatching(/LIMIT/) });
    }
    expect(await query(`select d0.d from ${manyRows(2)} limit 50`)).toMatchObject({
      rowCount: 50,
      truncated: false,
    });
  });

  test('caps bytes too', async () => {
    const { query } = await open({ maxBytes: 10_000 });
    const result = await query(`select '${'x'.repeat(3000)}' as wide from ${manyRows(6)}`);
    expect(result).toMatchObject({ columns: ['wide'], rowCount: 3, truncated: true });
    expect((await query('select 1')).rows).toEqual([[1]]);
  });

  test('answers other calls during a slow query, and stops it in the engine when it is cancelled', async () => {
    const { call, query } = await open({ timeout: '10m' });
    const cancel = new AbortController();
    const slow = call('query', { sql: SLOW }, cancel.signal);
    await expect.poll(countSlowQueries).toBe(1);
    expect((await query('select count(*) from users')).rows).toEqual([[2]]);
    cancel.abort();
    await expect(slow).rejects.toThrow();
    await expect.poll(countSlowQueries).toBe(0);
  });

  test('stops a query that times out', async () => {
    const { query } = await open({ timeout: '300ms' });
    expect((await query(SLOW)).error).toMatch(/timed out after 0.3 s/);
    await expect.poll(countSlowQueries).toBe(0);
  });

  test('lists and describes tables, and has the schema as a resource', async () => {
    const { call, client } = await open();
    expect((await call('list_tables')).tables).toEqual(
      expect.arrayContaining([
        { name: 'headcount', kind: 'view' },
        { name: 'users', kind: 'table' },
      ]),
    );
    const orders = {
      name: 'orders',
      columns: [
        { name: 'id', type: expect.stringMatching(/^int/i), nullable: false, primaryKey: true },
        { name: 'user_id', nullable: true },
        { name: 'salaries', default: '7' },
      ],
      foreignKeys: [{ columns: ['user_id'], references: { table: 'users', columns: ['id'] } }],
    };
    expect(await call('describe_table', { table: 'Orders' })).toMatchObject(orders);
    expect((await call('describe_table', { table: 'users' })).indexes).toContainEqual({
      name: 'users_by_name',
      columns: ['name'],
      unique: true,
    });
    expect((await call('describe_table', { table: 'oders' })).error).toMatch(/Did you mean "orders"/);
    const { tables } = JSON.parse(textOf(await client.readResource({ uri: 'database://schema' })));
    expect(tables.find(({ name }) => name === 'orders')).toMatchObject(orders);
  });

  test('reads only the allowed tables, though the role can read all', async () => {
    const { query, call, client } = await open({ tables: ['order*', 'headcount'] });
    expect(
      (await query(`select salaries, 'users' from orders where id = ${placeholder}`, [10])).rows,
    ).toEqual([[7, 'users']]);
    expect(
      (await query('with o as (select * from orders) select count(*), paid from o, headcount group by paid'))
        .rows,
    ).toEqual([[2, 1]]);
    for (const sql of [
      'select * from salaries',
      'select count(*) from salaries',
      'select * from orders as salaries, users as orders',
      'select id from orders where exists (select 1 from salaries where amount > 5)',
      'select * from headcount, salaries',
      'with headcount as (select * from salaries) select * from headcount',
      'select * from information_schema.tables',
    ]) {
      expect((await query(sql)).error, sql).toMatch(/is not allowed/);
    }
    expect((await call('list_tables')).tables.map(({ name }) => name)).toEqual(['headcount', 'orders']);
    expect((await call('describe_table', { table: 'users' })).error).toMatch(/no table "users"/);
    expect(textOf(await client.readResource({ uri: 'database://schema' }))).not.toMatch(/users|amount/);
  });

  test('turns named queries into tools, which may read any table', async () => {
    const { call } = await open({
      tables: [],
      queries: {
        query_users: {
          description: 'Find users.',
          sql: 'select id from users where name like :name or :name is null order by id limit :top',
          params: { name: { default: null }, top: { type: 'integer', default: 10 } },
        },
      },
    });
    expect((await call('query_users')).rows).toEqual([[1], [2]]);
    expect((await call('query_users', { name: '张%', top: '1' })).rows).toEqual([[1]]);
    expect((await call('query_users', { top: 'all' })).error).toMatch(/Invalid arguments/);
    expect((await call('query', { sql: 'select * from users' })).error).toMatch(/is not allowed/);
  });
}
