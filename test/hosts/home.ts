import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { formatOf } from '../../src/hosts/config-file.ts';
import { findHost } from '../../src/hosts/hosts.ts';
import { locationOf, type Scope } from '../../src/hosts/locations.ts';
import { runCli } from '../support/cli.ts';
import { fromRoot, tempFolder } from '../support/files.ts';

export const SERVER = fromRoot('test/doctor/fixtures/server.mjs');

/** The entry of a small server with these faults. */
export const server = (...faults: string[]) => ({ command: process.execPath, args: [SERVER, ...faults] });

/** A made-up user, with a home folder and a project. No test may see the real ones. */
export function newUser(projectFiles: Record<string, string> = {}) {
  const home = tempFolder();
  const cwd = tempFolder(projectFiles);
  const env = {
    HOME: home,
    USERPROFILE: home,
    APPDATA: join(home, 'AppData', 'Roaming'),
    LOCALAPPDATA: join(home, 'AppData', 'Local'),
    MCPWRIGHT_HOME: join(home, 'data'),
    XDG_CONFIG_HOME: undefined,
    CODEX_HOME: undefined,
    CLAUDE_CONFIG_DIR: undefined,
  };
  const machine = { platform: process.platform, home, cwd, env };
  const fileOf = (host: string, scope: Scope = 'user') => locationOf(findHost(host), scope, machine).file;
  const read = (host: string, scope?: Scope) => readFileSync(fileOf(host, scope), 'utf8');
  const run = (args: string[], more = {}) => runCli(args, { cwd, env: { ...env, ...more } });
  return {
    ...machine,
    machine,
    fileOf,
    read,
    run,
    has: (host: string, scope?: Scope) => existsSync(fileOf(host, scope)),
    /** Writes a host's file: as text, or from its servers. */
    write(host: string, content: string | object, scope?: Scope) {
      const text =
        typeof content === 'string' ? content : JSON.stringify({ [findHost(host).key]: content }, null, 2);
      return put(fileOf(host, scope), text);
    },
    servers: (host: string, scope?: Scope) =>
      Object(
        formatOf(fileOf(host, scope)).parse(read(host, scope).replace('\ufeff', ''))[findHost(host).key],
      ),
  };
}

export function put(file: string, text: string, mode?: number) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text, { mode });
  return file;
}
