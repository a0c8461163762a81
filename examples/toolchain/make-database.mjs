// Makes shop.db beside this file, with made-up rows. Running it again changes nothing.
import { fileURLToPath } from 'node:url';
import { DatabaseSync } from '@photostructure/sqlite';

const database = new DatabaseSync(fileURLToPath(new URL('shop.db', import.meta.url)));
database.exec(`
  create table if not exists customers (id integer primary key, name text, email text);
  create table if not exists orders (id integer primary key, customer_id references customers, status text);
  create table if not exists salaries (id integer primary key, amount integer);

  insert or ignore into customers values (1, 'Tea House', 'orders@example.com'), (2, '面馆', 'noodles@example.com');
  insert or ignore into orders values (1001, 1, 'shipped'), (1002, 1, 'late'), (1003, 2, 'shipped');
  insert or ignore into salaries values (1, 9000);
`);
database.close();
