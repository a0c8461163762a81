import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { posix, win32 } from 'node:path';
import { UsageError } from '../core/errors.ts';
import type { Environment } from '../toolchain/environment.ts';
import type { Host } from './hosts.ts';

export const SCOPES = ['user', 'project'] as const;
export type Scope = (typeof SCOPES)[number];

interface Machine {
  platform: string;
  home: string;
  cwd: string;
  env: Environment;
}

/** A list of servers: a file, and the keys that lead to the list. */
export interface Location {
  scope: Scope;
  file: string;
  path: string[];
}

function thisMachine(): Machine {
  return { platform: process.platform, home: homedir(), cwd: process.cwd(), env: process.env };
}

/** Where `install` writes. */
export function locationOf(host: Host, scope: Scope, machine = thisMachine()): Location {
  const { user, project } = host.files;
  if (scope === 'project' && !project) {
    throw new UsageError(`${host.title} has no config for a single project.`, { hint: 'Leave out --scope.' });
  }
  return { scope, file: choose(scope === 'user' ? user : [`./${project}`], host, machine), path: [host.key] };
}

/** Every list that the host reads here. Of two entries with one name, the earlier wins. */
export function locationsOf(host: Host, scope?: Scope, machine = thisMachine()): Location[] {
  const user = locationOf(host, 'user', machine);
  // Claude Code writes a Windows folder with either kind of slash.
  const folders = host.files.hasLocalScope ? new Set([machine.cwd.replaceAll('\\', '/'), machine.cwd]) : [];
  const local = [...folders].map((folder) => ({ ...user, path: ['projects', folder, host.key] }));
  if (scope) return scope === 'user' ? [...local, user] : [locationOf(host, scope, machine)];
  const project = host.files.project ? [locationOf(host, 'project', machine)] : [];
  return [...local, ...project.filter(({ file }) => file !== user.file), user];
}

export function logFolderOf(host: Host, machine = thisMachine()): string | undefined {
  const [mac, ...others] = host.files.logs ?? [];
  return mac && choose(machine.platform === 'darwin' ? [mac] : others, host, machine);
}

function choose(templates: string[], host: Host, machine: Machine): string {
  const paths = templates.map((template) => expandPath(template, host, machine));
  return paths.find(existsSync) ?? (paths.at(-1) as string);
}

function expandPath(template: string, host: Host, machine: Machine): string {
  const { platform, home, cwd, env } = machine;
  const { join } = platform === 'win32' ? win32 : posix;
  const [start = '', ...rest] = template.split('/');
  if (start === '{own}' && host.files.own) {
    const [variable, folder] = host.files.own;
    return join(env[variable] || expandPath(folder, host, machine), ...rest);
  }
  const config =
    platform === 'win32'
      ? env.APPDATA || join(home, 'AppData', 'Roaming')
      : (platform !== 'darwin' && env.XDG_CONFIG_HOME) || join(home, '.config');
  const app = platform === 'darwin' ? join(home, 'Library', 'Application Support') : config;
  const local = env.LOCALAPPDATA || join(home, 'AppData', 'Local');
  return join({ '~': home, '{app}': app, '{config}': config, '{local}': local }[start] ?? cwd, ...rest);
}
