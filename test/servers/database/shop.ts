import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { onTestFinished } from 'vitest';
import { type DatabaseOptions, database } from '../../../src/servers/database/index.ts';
import { type ConnectOptions, connect } from '../../../src/testing/index.ts';
import { startMariadb } from '../../support/mariadb.ts';
import { startPostgres } from '../../support/postgres.ts';
import { callerOf } from '../call.ts';

const SHOP = `
  create table users (id integer primary key, name varchar(50) not null, email varchar(50));
  create table orders (
    id integer primary key, user_id integer, salaries integer default 7, foreign key (user_id) references users (id)
  );
  create unique index users_by_name on users (name);
  create table salaries (user_id integer, amount integer);
  create view headcount as select count(*) as paid from salaries;
  create table digits (d integer);
  insert into users values (1, '张三', 'zhang.san@example.com'), (2, 'O''Brien 🍵', null);
  insert into orders (id, user_id) values (10, 1), (11, 2);
  insert into salaries values (1, 987654);
  insert into digits values (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);`;

/** Ten to the power of `n` rows. */
export const manyRows = (n: number) => Array.from({ length: n }, (_, index) => `digits d${index}`).join(', ');

/** The same shop on each engine. The role in `url` may write, so only the server's own measures stop it. */
export const startShop = {
  async sqlite() {
    const folder = mkdtempSync(join(tmpdir(), 'mcpwright-shop-'));
    const file = join(folder, 'shop.db');
    const admin = async (sql: string) => {
      const db = new DatabaseSync(file);
      db.exec(sql);
      db.close();
    };
    await admin(SHOP);
    return { url: `sqlite:${file}`, file, admin, stop: async () => rmSync(folder, { recursive: true }) };
  },
  async postgres() {
    const server = await startPostgres();
    await server.admin(`create role app login; grant all on schema public to app; set role app; ${SHOP}`);
    return {
      ...server,
      url: server.url('postgres', 'app'),
      urlOf: (user: string) => server.url('postgres', user),
    };
  },
  async mariadb() {
    const server = await startMariadb();
    await server.admin(`create database shop character set utf8mb4; use shop; ${SHOP}
      create user app; grant all on shop.* to app`);
    return {
      ...server,
      admin: (sql: string) => server.admin(sql, 'shop'),
      url: server.url('shop', 'app'),
      urlOf: (user: string) => server.url('shop', user),
    };
  },
};

export async function openDatabase(
  options: DatabaseOptions,
  connectOptions: ConnectOptions = { guards: false },
) {
  const client = await connect(database(options), connectOptions);
  onTestFinished(() => client.close());
  const call = callerOf(client);
  return { client, call, query: (sql: string, params?: unknown) => call('query', { sql, params }) };
}

/** A running query holds a lock on the file. */
export async function countSqliteQueries(file: string) {
  const db = new DatabaseSync(file);
  try {
    db.exec('begin exclusive; rollback');
    return 0;
  } catch {
    return 1;
  } finally {
    db.close();
  }
}
