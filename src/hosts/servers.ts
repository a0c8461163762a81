import { homedir } from 'node:os';
import { join, parse } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import { didYouMean } from '../core/suggest.ts';
import type { Document } from '../toolchain/config/document.ts';
import { readEntry } from '../toolchain/config/entry.ts';
import { inOurWords } from '../toolchain/config/host-keys.ts';
import { expandVariables } from '../toolchain/config/variables.ts';
import { environmentWith } from '../toolchain/environment.ts';
import type { Entry } from '../toolchain/plan.ts';
import type { ConfigFile } from './config-file.ts';
import type { Host } from './hosts.ts';
import type { Scope } from './locations.ts';
import { inOurSpelling, mapTexts } from './variables.ts';

export type Written = Record<string, unknown>;

/** One entry of a host's file. */
export interface HostServer {
  name: string;
  file: ConfigFile;
  path: string[];
  written: Written;
  /** As mcpwright.json would say it. */
  portable: Written;
}

const COMMAND_KEYS = ['command', 'args', 'env', 'envFile', 'cwd'];
const URL_KEYS = ['url', 'headers', 'oauth'];
const COMMON_KEYS = ['include', 'exclude', 'disabled'];

/** The servers of these files. One hides a later one of the same name, as in the host. */
export function serversIn(host: Host, files: ConfigFile[]): HostServer[] {
  const all = files.flatMap((file) =>
    Object.entries(file.servers).map(([name, given]): HostServer => {
      const written = isObject(given) ? given : {};
      return {
        name,
        file,
        path: [...file.location.path, name],
        written,
        portable: toPortable(written, host),
      };
    }),
  );
  return all.filter(
    (server) =>
      server === all.find(({ name }) => name === server.name) &&
      // Zed keeps the settings of its extensions here, and comments pose as entries in plain JSON.
      !(!server.portable.command && 'settings' in server.written) &&
      !/^(\/\/|_comment)/.test(server.name),
  );
}

function toPortable(written: Written, host: Host): Written {
  const nested = isObject(written.command) && { ...written.command, command: written.command.path };
  const entry: Written = mapTexts(inOurWords({ ...written, ...nested }), (text) => inOurSpelling(text, host));
  const listed = host.variables === 'listed' && fromCodex(entry);
  const keys = [...('command' in entry ? COMMAND_KEYS : URL_KEYS), ...COMMON_KEYS];
  const all: Written = {
    ...numbersAsText({ ...entry, ...listed }),
    ...(host.kind === 'app' && { cwd: undefined }),
  };
  const isEmpty = (value: unknown): boolean => !value || /^(\{\}|\[\])$/.test(JSON.stringify(value));
  // An empty list of tools to offer is a choice, not an absence.
  const kept = keys.filter((key) => (key === 'include' ? all[key] : !isEmpty(all[key])));
  return {
    ...(entry.type === 'sse' && !entry.command && { type: 'sse' }),
    ...Object.fromEntries(kept.map((key) => [key, all[key]])),
  };
}

/** A password of digits is still a secret. */
function numbersAsText(entry: Written): Written {
  const asText = (key: string, value: unknown): unknown =>
    typeof value === 'number' && key !== 'callbackPort' ? String(value) : value;
  return JSON.parse(JSON.stringify(entry, asText));
}

function fromCodex(entry: Written): Written {
  const { env, env_vars, http_headers, env_http_headers, bearer_token_env_var: token } = entry;
  const passed = [env_vars].flat().filter((name) => typeof name === 'string');
  return {
    env: { ...Object.fromEntries(passed.map((name) => [name, `\${${name}:-}`])), ...Object(env) },
    headers: {
      ...Object(http_headers),
      ...mapTexts(Object(env_http_headers), (name) => `\${${name}}`),
      ...(typeof token === 'string' && { Authorization: `Bearer \${${token}}` }),
    },
    include: entry.enabled_tools,
    exclude: entry.disabled_tools,
  };
}

/** The folder in which the host starts a server that names none. */
export function workingFolder(host: Host, scope: Scope): string {
  if (scope === 'project' || host.startsIn === 'project') return process.cwd();
  return host.startsIn === 'home' ? homedir() : parse(homedir()).root;
}

/** Reads an entry with the config loader. Throws a UsageError, with its line, for one that cannot run anywhere. */
export async function toEntry(
  host: Host,
  { name, file, path, written, portable }: HostServer,
): Promise<Entry> {
  if (!portable.command && !portable.url) {
    const meant = Object.keys(written).map((key) => didYouMean(key, ['command', 'url']));
    const hint = meant.find(Boolean) ?? 'Give it a "command" or a "url".';
    throw file.error(path, `"${name}" does not say what to run.`, hint);
  }
  const { value, missing } = expandVariables(portable, path, environmentWith({}), process.cwd());
  const [unset] = missing;
  const reason = unset && `${file.placeOf(unset.path)}: ${unset.name} is not set.`;
  // The loader starts relative paths at the document, and asks it only for places.
  const document = {
    file: join(workingFolder(host, file.location.scope), 'config'),
    placeOf: file.placeOf.bind(file),
    error: file.error.bind(file),
  } as Document;
  return readEntry(value as Written, path, { document, warnings: [], envFiles: [] }, reason);
}

/** For a step whose UsageError concerns one entry or file, and must not stop the others. */
export async function orMistake<T>(step: () => T | Promise<T>): Promise<T | UsageError> {
  try {
    return await step();
  } catch (error) {
    if (error instanceof UsageError) return error;
    throw error;
  }
}
