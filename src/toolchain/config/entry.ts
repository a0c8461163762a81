import { dirname } from 'node:path';
import type { z } from 'zod';
import { TRUSTED } from '../../guards/policy-schema.ts';
import { defaultPrefix } from '../builtin-names.ts';
import { isFile, resolvePath } from '../paths.ts';
import type { CommandSource, Entry, Source } from '../plan.ts';
import type { Document, Path } from './document.ts';
import { readDotenv } from './dotenv.ts';
import { isHostKey } from './host-keys.ts';
import { commonKeys, entrySchemas } from './schema.ts';
import { rejectIfOurs, validate } from './validate.ts';
import { projectFolder } from './variables.ts';

type Kind = keyof typeof entrySchemas;
type Written = Record<string, unknown>;

const KINDS = Object.keys(entrySchemas) as Kind[];

/** One config being read, and what turns up on the way. */
export interface Reading {
  document: Document;
  warnings: string[];
  envFiles: string[];
}

/** Reads one entry, whose variables are expanded. With `unset`, it is checked but will not run. */
export async function readEntry(
  written: Written,
  path: Path,
  reading: Reading,
  unset?: string,
): Promise<Entry> {
  const { document } = reading;
  const name = String(path.at(-1));
  const kind = kindOf(written, path, document);
  const { prefix, trust, policy, include, exclude, tools } = unset
    ? {}
    : validate(commonKeys, written, path, document);
  if (kind !== 'builtin') checkKeys(kind, written, path, reading);
  const source: Source = unset
    ? { kind: 'unset', reason: unset }
    : await readSource(kind, written, path, reading);
  const places = Object.keys(written).map((key) => [key, document.placeOf([...path, key])]);
  return {
    name,
    source,
    folder: projectFolder(dirname(document.file)),
    prefix: prefix ?? defaultPrefix(name, source),
    policy: trust ? { ...TRUSTED, ...policy } : policy,
    include,
    exclude,
    tools,
    places: { ...Object.fromEntries(places), '': document.placeOf(path) },
  };
}

function kindOf(written: Written, path: Path, document: Document): Kind {
  const [kind, second] = KINDS.filter((each) => each in written);
  // A built-in may have a setting named "url".
  if (second && !(kind === 'builtin' && second === 'url')) {
    const message = `"${path.at(-1)}" has both "${kind}" and "${second}".`;
    throw document.error([...path, second], message, 'Keep one, or make two entries.');
  }
  if (kind) return kind;
  for (const key of Object.keys(written)) {
    if (!(key in commonKeys.shape || isHostKey(key, written[key]))) rejectIfOurs(key, KINDS, path, document);
  }
  const hint = 'Give it one of "command", "url", "module" and "builtin".';
  throw document.error(path, `"${path.at(-1)}" does not say what to run.`, hint);
}

function checkKeys(kind: Kind, written: Written, path: Path, { document, warnings }: Reading): void {
  const ours = Object.keys(entrySchemas[kind].shape);
  for (const [key, value] of Object.entries(written)) {
    if (ours.includes(key) || isHostKey(key, value)) continue;
    const owner = KINDS.find((other) => key in entrySchemas[other].shape);
    if (!owner) rejectIfOurs(key, ours, path, document);
    const problem = owner ? `applies only to an entry with "${owner}"` : 'is not a key of mcpwright';
    warnings.push(`${document.placeOf([...path, key])}: "${key}" ${problem}, and is ignored.`);
  }
}

async function readSource(kind: Kind, written: Written, path: Path, reading: Reading): Promise<Source> {
  const { document } = reading;
  if (kind === 'command') {
    return readCommand(validate(entrySchemas.command, written, path, document), path, reading);
  }
  if (kind === 'url') {
    const { url, headers, type, oauth, startTimeout, idleTimeout } = validate(
      entrySchemas.url,
      written,
      path,
      document,
    );
    const bad = Object.entries(headers ?? {}).find((header) => !/^[!-9;-~]+,[\t -~]*$/.test(header.join()));
    if (bad)
      throw document.error([...path, 'headers', bad[0]], 'A header holds only plain ASCII, on one line.');
    const transport = type === 'sse' ? type : undefined;
    return { kind, url, headers: asText(headers), transport, oauth, startTimeout, idleTimeout };
  }
  if (kind === 'module') {
    const { module } = validate(entrySchemas.module, written, path, document);
    return { kind, file: existingFile(module, [...path, 'module'], document) };
  }
  const { builtin } = validate(entrySchemas.builtin, written, path, document);
  const settings = Object.entries(written).filter(([key]) => !(key in entrySchemas.builtin.shape));
  return { kind, name: builtin, settings: Object.fromEntries(settings) };
}

async function readCommand(
  { command, args = [], env, envFile, cwd, startTimeout, idleTimeout }: z.infer<typeof entrySchemas.command>,
  path: Path,
  { document, envFiles }: Reading,
): Promise<CommandSource> {
  const file = envFile && existingFile(envFile, [...path, 'envFile'], document);
  if (file) envFiles.push(file);
  const start = resolvePath(projectFolder(dirname(document.file)), cwd ?? '.');
  return {
    kind: 'command',
    command: /^(~|\.\.?)[\\/]/.test(command) ? resolvePath(start, command) : command,
    args: args.map(String),
    env: { ...(file && (await readDotenv(file))), ...asText(env) },
    cwd: start,
    startTimeout,
    idleTimeout,
  };
}

function existingFile(written: string, path: Path, document: Document): string {
  const file = resolvePath(projectFolder(dirname(document.file)), written);
  if (isFile(file)) return file;
  throw document.error(
    path,
    `There is no file ${file}.`,
    'A relative path starts at the folder of the config.',
  );
}

function asText(values: Record<string, unknown> = {}): Record<string, string> {
  const given = Object.entries(values).filter(([, value]) => value !== null);
  return Object.fromEntries(given.map(([name, value]) => [name, String(value)]));
}
