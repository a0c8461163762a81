import { execFile, spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { importSource } from '../../bench/lib/source.mjs';

const daemon = await importSource('daemon', "export * from './test/support/daemon.ts';");
const { daemonHome, findInitdb } = daemon;
export const { findProgram, freePort } = daemon;

/** A private server on loopback. Unlike the one in the tests, it syncs to disk and can be started again. */
export async function durablePostgres() {
  const initdb = findInitdb();
  if (!initdb) throw new Error('This needs PostgreSQL: install the package "postgresql".');
  const control = join(dirname(initdb), 'pg_ctl');
  const home = daemonHome();
  const port = await freePort();
  const run = (program, ...args) => promisify(execFile)(program, ['-D', 'data', ...args], home);
  const start = () => run(control, 'start', '-l', 'log', '-o', `-h 127.0.0.1 -p ${port} -k ''`);
  process.on('exit', () => {
    spawnSync(control, ['-D', 'data', 'stop', '-m', 'immediate'], home);
    rmSync(home.cwd, { recursive: true, force: true });
  });
  // Without a handler, a signal would skip the one above.
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));
  await run(initdb, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync');
  await start();
  return {
    port,
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    start,
    /** `immediate` is a crash: the next start recovers from the log. */
    stop: (mode) => run(control, 'stop', '-m', mode),
  };
}
