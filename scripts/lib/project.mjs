// What the conformance run, the benchmarks, the install check and the fault tests share.
import { execFileSync, execSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const fromRoot = (...path) => join(fileURLToPath(new URL('../..', import.meta.url)), ...path);

export const CLI = fromRoot('dist/cli.js');

/** Set by .ci/run, whose checks run side by side: a new build would take dist/ away from the others. */
const IS_BUILT = process.env.MCPWRIGHT_BUILT === 'true';

export function bundle() {
  if (!IS_BUILT) execFileSync(process.execPath, [fromRoot('scripts/bundle.mjs')], { stdio: 'inherit' });
}

/** Installs the pinned tools of `folder` unless they are there already. */
function installTools(folder) {
  const read = (...path) => JSON.parse(readFileSync(fromRoot(folder, ...path, 'package.json'), 'utf8'));
  const isInstalled = ([name, version]) =>
    existsSync(fromRoot(folder, 'node_modules', name)) && read('node_modules', name).version === version;
  if (!Object.entries(read().dependencies).every(isInstalled)) {
    execSync('npm ci', { cwd: fromRoot(folder), stdio: 'inherit' });
  }
}

export function prepare(folder) {
  installTools(folder);
  bundle();
}

/** A folder that is removed when this process exits. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'mcpwright-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Starts Node on `args` with a new data folder. The child ends with this process at the latest. */
export function startNode(args, { env, ...options } = {}) {
  const child = spawn(process.execPath, args, {
    env: { ...process.env, MCPWRIGHT_HOME: scratchFolder(), ...env },
    ...options,
  });
  const kill = () => child.kill('SIGKILL');
  process.setMaxListeners(0).on('exit', kill);
  const exited = once(child, 'exit');
  const stop = async () => {
    child.kill();
    await exited;
  };
  return { child, exited, stop };
}

/** Starts a server that prints its loopback URL on stderr. */
export async function startHttpServer(args, options) {
  const started = startNode(args, options);
  let stderr = '';
  const url = await new Promise((resolve, reject) => {
    started.child.stderr.on('data', (chunk) => {
      stderr = (stderr + chunk).slice(-10_000);
      const found = /http:\/\/127\.0\.0\.1:\d+\/mcp/.exec(stderr);
      if (found) resolve(found[0]);
    });
    started.exited.then(() => reject(new Error(`The server exited before it listened:\n${stderr}`)));
  });
  return { ...started, url };
}
