import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';

export function findProgram(name: string, moreFolders: string[]) {
  const folders = [...moreFolders, ...(process.env.PATH ?? '').split(delimiter)];
  const file = process.platform === 'win32' ? `${name}.exe` : name;
  return folders.map((folder) => join(folder, file)).find(existsSync);
}

/** Debian keeps PostgreSQL's programs off PATH, in a folder for each version. */
export function findInitdb() {
  const debian = '/usr/lib/postgresql';
  const versions = existsSync(debian) ? readdirSync(debian).sort((a, b) => Number(b) - Number(a)) : [];
  return findProgram(
    'initdb',
    versions.map((version) => join(debian, version, 'bin')),
  );
}

export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}

/** A temporary folder, and the spawn options of its owner. Database servers refuse to run as root. */
export function daemonHome() {
  const cwd = mkdtempSync(join(tmpdir(), 'mcpwright-db-'));
  if (process.getuid?.() !== 0) return { cwd };
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody']))) as [
    number,
    number,
  ];
  chownSync(cwd, uid, gid);
  return { cwd, uid, gid };
}

/** Starts a server and waits until its log says `ready`. Gives a function that stops it and removes its home. */
export async function startDaemon(
  [program, ...args]: [string, ...string[]],
  home: ReturnType<typeof daemonHome>,
  { ready, stopSignal }: { ready: RegExp; stopSignal: NodeJS.Signals },
) {
  const child = spawn(program, args, { ...home, stdio: ['ignore', 'ignore', 'pipe'] });
  const kill = () => child.kill(stopSignal);
  process.once('exit', kill);
  const gone = once(child, 'close').then(() => {
    process.off('exit', kill);
    rmSync(home.cwd, { recursive: true, force: true, maxRetries: 5 });
  });
  await new Promise<void>((resolve, reject) => {
    let log = '';
    child.stderr.on('data', (text) => {
      log = (log + text).slice(-4000);
      if (ready.test(log)) resolve();
    });
    gone.then(() => reject(new Error(`${program} did not start:\n${log}`)), reject);
  });
  return async () => {
    kill();
    await gone;
  };
}
