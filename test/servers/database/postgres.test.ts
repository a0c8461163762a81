import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { freePort } from '../../support/daemon.ts';
import { lacksPostgres } from '../../support/postgres.ts';
import { testEveryEngine } from './every-engine.ts';
import { openDatabase, startShop } from './shop.ts';

describe.skipIf(lacksPostgres())('PostgreSQL', () => {
  let shop: Awaited<ReturnType<typeof startShop.postgres>>;
  beforeAll(async () => {
    vi.stubEnv('TZ', 'Asia/Shanghai');
    shop = await startShop.postgres();
  });
  afterAll(() => shop?.stop());

  const sessions = (where = 'true') =>
    shop.admin(`select pid from pg_stat_activity where usename = 'app' and ${where}`);
  testEveryEngine({
    url: () => shop.url,
    placeholder: '$1',
    countSlowQueries: async () => (await sessions("state = 'active' and query like 'fetch%'")).length,
  });

  test('gives values exactly as stored, on a machine at UTC+8', async () => {
    const { query } = await openDatabase({ url: shop.url });
    const { rows } = await query(`select '2026-03-05 21:00:00.123456'::timestamp, '2026-03-05'::date,
      12345678901234567890.1200, '\\x00ff'::bytea, '{"id": 9007199254740993}'::jsonb, 0.1::real,
      'NaN'::float, true, null, $tag$a;b$tag$, E'it\\'s;'`);
    expect(rows).toEqual([
      [
        '2026-03-05 21:00:00.123456',
        '2026-03-05',
        '12345678901234567890.1200',
        { base64: 'AP8=' },
        '{"id": 9007199254740993}',
        0.1,
        'NaN',
        true,
        null,
        'a;b',
        "it's;",
      ],
    ]);
    expect((await query('select :n::integer + 1 as a$b$, $$:x$$', { n: '1' })).rows).toEqual([[2, ':x']]);
    expect((await query('explain select * from users where id = $1', [1])).columns).toEqual(['QUERY PLAN']);
    expect((await query('select * from users where id = ?', [1])).error).toMatch(/\$1/);
  });

  test('refuses a write that looks like a read', async () => {
    await shop.admin(`create function tidy() returns integer language sql security definer
      as 'delete from orders returning id'; create sequence tickets; grant all on tickets to app`);
    const { query } = await openDatabase({ url: shop.url });
    for (const sql of [
      'select tidy()',
      'select pg_terminate_backend(pid) from pg_stat_activity where usename = user',
      "select query_to_xml('select pg_term' || 'inate_backend(0)', true, true, '')",
      "select nextval('tickets')",
      'explain analyze delete from orders',
      'with gone as (delete from orders returning id) select * from gone',
      'do $$ begin commit; delete from orders; end $$',
      "select set_config('transaction_read_only', 'off', false), tidy()",
    ]) {
      expect((await query(sql)).error, sql).toMatch(/read-only|read-write/);
    }
    await query('explain analyze create table extra as select 1');
    expect(await shop.admin("select count(*)::int, to_regclass('extra') as extra from orders")).toEqual([
      { count: 2, extra: null },
    ]);
  });

  test('reuses a connection, with nothing left on it, and replaces one that died', async () => {
    const { query } = await openDatabase({ url: shop.url });
    const first = await query(
      "select pg_backend_pid(), pg_advisory_lock(1), set_config('search_path', 'nowhere', false)",
    );
    const [id] = first.rows[0];
    expect((await query('select pg_backend_pid(), count(*) from users')).rows).toEqual([[id, 2]]);
    expect(await shop.admin("select 1 from pg_locks where locktype = 'advisory'")).toEqual([]);
    await shop.admin(`select pg_terminate_backend(${id})`);
    await expect.poll(async () => (await query('select 1')).rows).toEqual([[1]]);
  });

  test('runs five queries at once', async () => {
    const { query } = await openDatabase({ url: shop.url });
    const results = await Promise.all(
      Array.from({ length: 20 }, () => query('select pg_backend_pid(), pg_sleep(0.02)')),
    );
    expect(new Set(results.map(({ rows }) => rows[0][0])).size).toBe(5);
  });

  test('gives up on a huge value before it is in memory', async () => {
    const { query } = await openDatabase({ url: shop.url });
    expect((await query("select repeat('x', 50000000)")).error).toMatch(/too large.*substr/);
    expect((await query("select repeat('x', 40000000)::integer")).error).toMatch(/too large/);
    expect((await query("select repeat('x', 100000)")).rows[0][0]).toHaveLength(100_000);
  });

  test('cannot read the files of the server', async () => {
    const { query } = await openDatabase({ url: shop.url });
    expect((await query("select pg_read_file('PG_VERSION')")).error).toMatch(/permission denied/);
    expect((await query("copy users from 'PG_VERSION'")).error).toMatch(/read-only/);
  });

  test.each([
    ['postgres', 'select 1'],
    ['heir', 'create role heir login noinherit in role postgres'],
    ['filer', 'create role filer login in role pg_read_server_files'],
    ['granted', 'create role granted login; grant execute on function pg_read_file(text) to granted'],
  ])('refuses the role %s', async (role, setup) => {
    await shop.admin(setup);
    const { query } = await openDatabase({ url: shop.urlOf(role) });
    expect((await query('select 1')).error).toMatch(/is refused[\s\S]*CREATE ROLE/);
  });

  test('the SQL in a refusal makes a role that works', async () => {
    await shop.admin('create database linked');
    await shop.admin('create extension dblink; create table notes as select 1 as id', 'linked');
    const linked = (role: string) => openDatabase({ url: shop.urlOf(role).replace(/postgres$/, 'linked') });
    const { error } = await (await linked('app')).query('select 1');
    await shop.admin(error.slice(error.indexOf('CREATE ROLE')), 'linked');
    expect((await (await linked('mcp_reader')).query('select * from notes')).rows).toEqual([[1]]);
  });

  test('functions, other spellings and other schemas do not get round the allowed tables', async () => {
    await shop.admin(`set role app; create function top_pay() returns integer language sql as 'select max(amount) from salaries';
      create function pay_of(orders) returns integer language sql as 'select max(amount) from salaries';
      create operator @@@ (function = pay_of, rightarg = orders);
      reset role; create schema hr; create table hr.orders as select 1 as id; grant usage on schema hr to app; grant select on hr.orders to app`);
    const { query } = await openDatabase({ url: shop.url, tables: ['public.orders'] });
    for (const sql of [
      "select query_to_xml('select * from sal' || 'aries', true, true, '')",
      "select table_to_xml('salaries', true, true, '')",
      'select top_pay()',
      'select"top_pay" /* ( */ ()',
      'select o.pay_of from orders o',
      'select @@@ o from orders o',
      'select * from pg_locks',
      'select * from U&"s\\0061laries"',
      'select * from hr.orders',
      'select most_common_vals from pg_stats',
      'explain analyze select * from salaries',
    ]) {
      expect((await query(sql)).error, sql).toMatch(/is not allowed/);
    }
    expect((await query('select upper(max(id)::text) from public.orders')).rows).toEqual([['11']]);
    expect((await query('select max(id) as top_pay from orders')).rows).toEqual([[11]]);
  });

  test('says why it cannot connect, without the password', async () => {
    const { query } = await openDatabase({
      url: `postgres://app:hunter2hunter2@127.0.0.1:${await freePort()}/shop`,
    });
    const { error } = await query('select 1');
    expect(error).toMatch(/Cannot open the database.*ECONNREFUSED/);
    expect(error).not.toMatch(/hunter2/);
  });
});
