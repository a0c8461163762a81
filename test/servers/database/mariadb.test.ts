import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { lacksMariadb } from '../../support/mariadb.ts';
import { testEveryEngine } from './every-engine.ts';
import { openDatabase, startShop } from './shop.ts';

describe.skipIf(lacksMariadb())('MariaDB', () => {
  let shop: Awaited<ReturnType<typeof startShop.mariadb>>;
  beforeAll(async () => {
    vi.stubEnv('TZ', 'Asia/Shanghai');
    shop = await startShop.mariadb();
  });
  afterAll(() => shop?.stop());

  testEveryEngine({
    url: () => shop.url,
    placeholder: '?',
    countSlowQueries: async () =>
      (
        await shop.admin(
          "select id from information_schema.processlist where user = 'app' and info like '%slow_marker%'",
        )
      ).length,
  });

  test('gives values exactly as stored, on a machine at UTC+8', async () => {
    await shop.admin(`create table kinds (a datetime(6), b date, c decimal(30, 4), d varbinary(4), e json, f float,
        g bigint unsigned, h bit(3), i time);
      insert into kinds values ('2026-03-05 21:00:00.123456', '2026-03-05', 12345678901234567890.12, x'00ff',
        '{"id": 9007199254740993}', 0.1, 18446744073709551615, 5, '-100:00:01')`);
    const { query } = await openDatabase({ url: shop.url });
    expect((await query('select * from kinds')).rows).toEqual([
      [
        '2026-03-05 21:00:00.123456',
        '2026-03-05',
        '12345678901234567890.1200',
        { base64: 'AP8=' },
        '{"id": 9007199254740993}',
        0.1,
        '18446744073709551615',
        5,
        '-100:00:01',
      ],
    ]);
    expect((await query("select cast('2026-03-05' as datetime), 'it\\'s;' # why;")).rows).toEqual([
      ['2026-03-05 00:00:00', "it's;"],
    ]);
    expect((await query('explain select * from users')).columns).toContain('select_type');
    expect((await query('show tables')).rows).toContainEqual(['users']);
  });

  test('a function, a script or a setting cannot write', async () => {
    await shop.admin(`create function tidy() returns integer begin delete from orders; return 1; end;
      create function sly() returns integer begin set session tx_read_only = 0; delete from orders; return 1; end;
      create sequence tickets`);
    const { query } = await openDatabase({ url: shop.url });
    for (const sql of [
      'select tidy()',
      'select sly()',
      'select nextval(tickets)',
      'set statement tx_read_only = 0 for truncate orders',
      "execute immediate 'begin not atomic set session tx_read_only = 0; commit; delete from orders; end'",
      "set password = password('changed')",
    ]) {
      expect((await query(sql)).error, sql).toMatch(/read-only/);
    }
    expect((await query('select 1 /*! ; delete from orders */')).error).toMatch(/syntax/);
    expect(await shop.admin('select id from orders')).toHaveLength(2);
  });

  test('reuses a connection, with nothing left on it, and replaces one that died', async () => {
    const { query } = await openDatabase({ url: shop.url });
    const [id] = (await query("select connection_id(), @kept := 1, get_lock('mine', 0)")).rows[0];
    expect((await query("select connection_id(), @kept, is_used_lock('mine')")).rows).toEqual([
      [id, null, null],
    ]);
    await shop.admin(`kill ${id}`);
    await expect.poll(async () => (await query('select 1')).rows).toEqual([[1]]);
  });

  test('gives up on a huge row', async () => {
    const { query } = await openDatabase({ url: shop.url });
    expect((await query("select repeat('x', 15000000), repeat('y', 15000000)")).error).toMatch(/too large/);
  });

  test('cannot read or write the files of the server', async () => {
    const { query } = await openDatabase({ url: shop.url });
    expect((await query("select load_file(concat(@@datadir, 'shop/db.opt'))")).rows).toEqual([[null]]);
    expect((await query("select 1 into outfile 'out.txt'")).error).toMatch(/Access denied/);
  });

  test('refuses root and an account with FILE through a role, with SQL that makes a safe one', async () => {
    await shop.admin(`create role filing; grant file on *.* to filing; create user filer;
      grant select on shop.* to filer; grant filing to filer; set default role filing for filer`);
    const ask = async (user: string) =>
      (await openDatabase({ url: shop.urlOf(user) })).query('select count(*) from users');
    expect((await ask('filer')).error).toMatch(/is refused: it has FILE/);
    const { error } = await ask('root');
    await shop.admin(error.slice(error.indexOf('CREATE USER')).replace('<choose one>', 'p@ss/word'));
    expect((await ask('mcp_reader:p%40ss%2Fword')).rows).toEqual([[2]]);
  });

  test('functions and other spellings do not get round the allowed tables', async () => {
    await shop.admin('create function top_pay() returns integer return (select max(amount) from salaries)');
    const { query } = await openDatabase({ url: shop.url, tables: ['orders'] });
    for (const sql of [
      'select top_pay()',
      'select TÖP_PAY()',
      'select * from shop.`salaries`',
      'select * from /*!50000salaries*/',
      'select * from { oj orders left join salaries on true }',
      'show create table salaries',
    ]) {
      expect((await query(sql)).error, sql).toMatch(/is not allowed/);
    }
  });

  test('asks for TLS wherever the server offers it', async () => {
    // In front of the server, this adds the offer to its greeting and notes the client's answer.
    const SSL = 0x800;
    const answers: number[] = [];
    const front = createServer((client) => {
      const back = connect(shop.port, '127.0.0.1').once('data', (greeting) => {
        const flagsAt = greeting.indexOf(0, 5) + 14;
        greeting.writeUInt16LE(greeting.readUInt16LE(flagsAt) | SSL, flagsAt);
        client.write(greeting);
        back.destroy();
      });
      client.once('data', (answer) => {
        answers.push(answer.readUInt16LE(4) & SSL);
        client.destroy();
      });
    }).listen(0, '127.0.0.1');
    await once(front, 'listening');
    onTestFinished(() => void front.close());
    const url = `mysql://app@127.0.0.1:${(front.address() as AddressInfo).port}/shop`;
    for (const option of ['', '?ssl-mode=DISABLED'])
      await (await openDatabase({ url: url + option })).query('select 1');
    expect(answers).toEqual([SSL, 0]);
  });

  test('never drops a demand for TLS', async () => {
    const ask = async (option: string) =>
      (await openDatabase({ url: `${shop.url}?${option}` })).query('select 1');
    expect((await ask('ssl-mode=REQUIRED')).error).toMatch(/secure connection/);
    expect((await ask('useSSL=true')).error).toMatch(/"useSSL" is not one of ssl-mode/);
  });
});
