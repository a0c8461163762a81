import { execFile } from 'node:child_process';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { daemonHome, findInitdb, freePort, startDaemon } from './daemon.ts';
import { lacks } from './programs.ts';

const initdb = findInitdb();

/** For `describe.skipIf`. */
export const lacksPostgres = () => lacks('PostgreSQL', initdb !== undefined);

/** A private server on loopback. It takes any password; its superuser is `postgres`. */
export async function startPostgres() {
  const home = daemonHome();
  const data = join(home.cwd, 'data');
  const layout = ['-D', data, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'];
  await promisify(execFile)(initdb as string, layout, home);
  const port = await freePort();
  const options = ['-D', data, '-h', '127.0.0.1', '-p', String(port), '-k', '', '-F'];
  const stop = await startDaemon([join(dirname(initdb as string), 'postgres'), ...options], home, {
    ready: /ready to accept connections/,
    stopSignal: 'SIGQUIT',
  });
  const url = (database = 'postgres', user = 'postgres') =>
    `postgres://${user}@127.0.0.1:${port}/${database}`;

  /** Runs one statement or several as the superuser, and gives the rows of the last. */
  async function admin(sql: string, database?: string) {
    const client = new pg.Client(url(database));
    await client.connect();
    try {
      return [await client.query(sql)].flat().at(-1)?.rows ?? [];
    } finally {
      await client.end();
    }
  }

  return { port, url, admin, stop };
}
