import { dirname, join } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { postgresAddress } from '../../store/address.ts';
import { environmentWith } from '../environment.ts';
import { isFile, resolvePath } from '../paths.ts';
import type { Entry, Settings } from '../plan.ts';
import { Document, type Path } from './document.ts';
import { readDotenv } from './dotenv.ts';
import { type Reading, readEntry } from './entry.ts';
import { inOurWords } from './host-keys.ts';
import { configSchema } from './schema.ts';
import { rejectIfOurs, validate } from './validate.ts';
import { type Expanded, expandVariables } from './variables.ts';

const MAX_SERVERS = 1000;
const OUR_KEYS = Object.keys(configSchema.shape);

export interface Config {
  document: Document;
  /** Absent when the file holds only settings. */
  entries: Entry[] | undefined;
  disabled: string[];
  settings: Settings;
  dotenv: Record<string, string>;
  /** The variables that it reads, with their values. */
  variables: Record<string, string>;
  envFiles: string[];
  warnings: string[];
}

export async function loadConfig(file: string): Promise<Config> {
  const document = new Document(file);
  checkTopLevel(document);
  const dotenvFile = join(dirname(file), '.env');
  const dotenv = isFile(dotenvFile) ? await readDotenv(dotenvFile) : {};
  const env = environmentWith(dotenv);
  const reading: Reading = { document, warnings: [], envFiles: [dotenvFile] };
  const variables: Config['variables'] = {};

  function expand(
    value: unknown,
    path: Path,
  ): [value: Record<string, unknown>, unset?: Expanded['missing'][0]] {
    const expanded = expandVariables(value, path, env, dirname(file));
    Object.assign(variables, expanded.used);
    return [expanded.value as Record<string, unknown>, expanded.missing[0]];
  }

  const { mcpServers, servers, ...written } = document.pick(OUR_KEYS);
  const [expanded, unset] = expand(written, []);
  if (unset) throw document.error(unset.path, describeUnset(unset.name));
  const settings = readSettings(expanded, document);

  if (Object.keys({ ...Object(mcpServers), ...Object(servers) }).length > MAX_SERVERS)
    throw document.error([], `A config can have up to ${MAX_SERVERS} servers.`, 'Split it into several.');
  const lists = validate(configSchema, { mcpServers, servers }, [], document);
  const entries: Entry[] = [];
  const disabled: string[] = [];
  for (const key of ['mcpServers', 'servers'] as const) {
    for (const [name, given] of Object.entries(lists[key] ?? {})) {
      const entry = inOurWords(given);
      if (entry.disabled === true) {
        disabled.push(name);
        continue;
      }
      const [value, missing] = expand(entry, [key, name]);
      const reason = missing && `${document.placeOf(missing.path)}: ${describeUnset(missing.name)}`;
      entries.push(await readEntry(value, [key, name], reading, reason));
    }
  }
  return {
    ...reading,
    entries: mcpServers || servers ? entries : undefined,
    disabled,
    settings,
    dotenv,
    variables,
  };
}

function describeUnset(name: string): string {
  return `${name} is not set. Set it in the environment, or in .env beside the config.`;
}

function checkTopLevel(document: Document): void {
  const others = document.keys.filter((key) => !OUR_KEYS.includes(key));
  for (const key of others) rejectIfOurs(key, OUR_KEYS, [], document);
  if (document.keys.some((key) => key === 'mcpServers' || key === 'servers')) return;
  // A file of settings alone has no reason to hold a host's keys.
  const stray = others.find((key) => key !== '$schema');
  if (stray === undefined) return;
  const hint = 'Servers go within "mcpServers": { "name": { "command": … } }.';
  throw document.error([stray], 'This file lists no servers.', hint);
}

function readSettings(written: Record<string, unknown>, document: Document): Settings {
  const { profiles, policy, toolSearch, store, http } = validate(configSchema, written, [], document);
  return {
    profiles,
    policy,
    toolSearch: isObject(toolSearch) || toolSearch === undefined ? toolSearch : { enabled: toolSearch },
    store: store ? storeLocation(store, document) : undefined,
    http,
  };
}

function storeLocation(store: string, document: Document): string {
  const path = store.replace(/^(sqlite|file):(\/\/)?/i, '');
  try {
    if (postgresAddress(path)) return path;
  } catch (error) {
    throw document.error(['store'], messageOf(error));
  }
  return path === ':memory:' ? path : resolvePath(dirname(document.file), path);
}
