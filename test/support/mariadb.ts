import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createConnection } from 'mysql2/promise';
import { daemonHome, findProgram, freePort, startDaemon } from './daemon.ts';
import { lacks } from './programs.ts';

const mariadbd = findProgram('mariadbd', ['/usr/sbin']);
const installDb = findProgram('mariadb-install-db', []);

/** For `describe.skipIf`. */
export const lacksMariadb = () => lacks('MariaDB', mariadbd !== undefined && installDb !== undefined);

/** A private server on loopback. Its `root` has no password. */
export async function startMariadb() {
  const home = daemonHome();
  const layout = [
    '--no-defaults',
    `--datadir=${join(home.cwd, 'data')}`,
    `--tmpdir=${home.cwd}`,
    '--skip-name-resolve',
    '--innodb-log-file-size=4M',
    '--innodb-flush-log-at-trx-commit=0',
  ];
  const accounts = ['--auth-root-authentication-method=normal', '--skip-test-db'];
  await promisify(execFile)(installDb as string, [...layout, ...accounts], home);
  const port = await freePort();
  const options = ['--bind-address=127.0.0.1', `--port=${port}`, `--socket=${join(home.cwd, 'socket')}`];
  const stop = await startDaemon([mariadbd as string, ...layout, ...options], home, {
    ready: /ready for connections/,
    stopSignal: 'SIGKILL',
  });
  const url = (database = '', user = 'root') => `mysql://${user}@127.0.0.1:${port}/${database}`;

  /** Runs one statement, giving its rows, or several, as root. */
  async function admin(sql: string, database?: string) {
    const connection = await createConnection({ uri: url(database), multipleStatements: true });
    try {
      return (await connection.query(sql))[0] as Record<string, unknown>[];
    } finally {
      await connection.end();
    }
  }

  return { port, url, admin, stop };
}
