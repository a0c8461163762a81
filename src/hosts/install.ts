import { basename } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { digest, isObject } from '../core/json.ts';
import { didYouMean } from '../core/suggest.ts';
import { projectFolderOf, readPackageJson } from '../toolchain/config/package.ts';
import { shortPath } from '../toolchain/paths.ts';
import type { Entry, Plan } from '../toolchain/plan.ts';
import type { ConfigFile } from './config-file.ts';
import type { Host } from './hosts.ts';
import { servedBy } from './launcher.ts';
import type { Scope } from './locations.ts';
import { secretsIn } from './secrets.ts';
import type { ServeCommand } from './serve-command.ts';
import type { Written } from './servers.ts';
import { hasReference, inOurSpelling, referenceTo } from './variables.ts';

const DEFAULT_NAME = 'mcpwright';

/** The entry's name: a lone target's own, or else ours. */
export function nameFor(host: Host, { entries }: Plan, given?: string): string {
  if (given !== undefined) {
    if (/^[A-Za-z\d][\w-]{0,39}$/.test(given)) return given;
    throw new UsageError(`${JSON.stringify(given)} is not a name that every host takes.`, {
      hint: 'Use up to 40 ASCII letters, digits, "-" and "_".',
    });
  }
  const [first] = entries;
  const own = first && entries.length === 1 && !first.places ? ownName(first) : '';
  const illegal = host.avoidsUnderscores ? /[^A-Za-z\d]+/g : /[^\w]+/g;
  return (
    own
      .replace(illegal, '-')
      .replace(/^[_-]+|-$/g, '')
      .slice(0, 40) || DEFAULT_NAME
  );
}

/** Every project has a `server.ts`, so that one goes by the name of its package. */
function ownName({ name, source }: Entry): string {
  if (source.kind !== 'module' || name !== 'server') return name;
  return basename(readPackageJson(projectFolderOf(source.file)).name ?? name);
}

/** The entry in this host's words, and what the user must know about its variables. */
export function entryFor(
  host: Host,
  scope: Scope,
  [command, script]: [string, string],
  serve: ServeCommand,
): { entry: Written; notes: string[] } {
  const env: Record<string, string> = {};
  const listed: string[] = [];
  const notes = [...serve.notes];
  for (const [name, value] of Object.entries(serve.env)) {
    const isSecret = name !== 'MCPWRIGHT_HOME' && secretsIn(name, value.replaceAll('${', '')).length > 0;
    const reference = referenceTo(name, host);
    const isFromShell = serve.fromShell.includes(name);
    // A project's file gets committed, and a value that the user has not seen may be a secret all the same.
    const staysOut =
      scope === 'project' ? isSecret || isFromShell : isSecret && isFromShell && host.variables;
    const why = isSecret ? 'is a secret' : 'comes from your shell';
    if (!staysOut) {
      env[name] = value;
      if (isSecret) notes.push(`${name} is written as plain text. Keep that file to yourself.`);
      if (hasReference(inOurSpelling(value, host)))
        notes.push(
          `${host.title} will read a part of ${name} as a variable. If it is none, use --env ${name}.`,
        );
    } else if (host.variables) {
      if (reference) env[name] = reference;
      else listed.push(name);
      notes.push(`${name} ${why}, so only its name is written. Set it where ${host.title} is started.`);
    } else {
      notes.push(
        `${name} ${why}, and ${host.title} cannot refer to a variable, so it is not written. Set it where ${host.title} is started, or use --scope user.`,
      );
    }
  }
  const entry = {
    ...(host.isTyped && { type: 'stdio' }),
    command,
    args: [script, 'serve', ...serve.args],
    ...(Object.keys(env).length > 0 && { env }),
    ...(listed.length > 0 && { env_vars: listed }),
  };
  return { entry, notes };
}

/** Puts the entry in the file, in memory. An earlier one for the same targets keeps what the user added to it. */
export function addEntry(
  file: ConfigFile,
  name: string,
  entry: Written,
  force = false,
): 'added' | 'updated' | 'replaced' | 'unchanged' {
  const old = file.valueAt([...file.location.path, name]);
  const isSame = isObject(old) && digest(targetsOf(old)) === digest(targetsOf(entry));
  if (old !== undefined && !isSame && !force) {
    const owner = isObject(old) && targetsOf(old) ? 'serves other targets' : 'does not run mcpwright';
    const hint = 'Choose another name with --name, or replace it with --force.';
    throw file.error(
      [...file.location.path, name],
      `There is already a server "${name}", which ${owner}.`,
      hint,
    );
  }
  if (!isSame) {
    file.set([name], entry);
    return old === undefined ? 'added' : 'replaced';
  }
  for (const [key, value] of Object.entries(entry)) {
    if (key === 'env') file.set([name, key], { ...Object(old.env), ...Object(value) });
    else if (key === 'env_vars') file.set([name, key], [...new Set([old.env_vars ?? [], value].flat())]);
    else file.set([name, key], value);
  }
  return file.isChanged ? 'updated' : 'unchanged';
}

/** What an entry of ours serves, without its options. */
function targetsOf(entry: Written): string[] | undefined {
  const words = servedBy(entry);
  const isOption = (word = ''): boolean => ['--root', '--profile', '--read-only'].includes(word);
  return words?.filter(
    (word, index) => !isOption(word) && !['--root', '--profile'].includes(words[index - 1] ?? ''),
  );
}

/** Finds the entry that `uninstall` means: by its name or its target, or else the only one that is ours. */
export function findInstalled(
  host: Host,
  files: ConfigFile[],
  typed: string | undefined,
  force = false,
): { file: ConfigFile; name: string } | undefined {
  const all = files.flatMap((file) =>
    Object.entries(file.servers).map(([name, entry]) => ({ file, name, targets: targetsOf(Object(entry)) })),
  );
  const ours = all.filter(({ targets }) => targets);
  const byName = (force ? all : ours).filter(({ name }) => name === (typed ?? DEFAULT_NAME));
  const byTarget = ours.filter(
    ({ targets }) =>
      typed === undefined || (targets?.length === 1 && basename(targets[0] ?? '') === basename(typed)),
  );
  const [found, ...others] = byName.length > 0 ? byName : byTarget;
  if (others.length > 0) {
    const choices = [found, ...others].map((each) => `"${each?.name}" (${each?.file.location.scope})`);
    throw new UsageError(`${host.title} has several: ${choices.join(', ')}.`, {
      hint: 'Say which, by its name and --scope.',
    });
  }
  if (found || typed === undefined) return found;
  const foreign = all.find(({ name }) => name === typed);
  if (foreign) {
    throw new UsageError(`"${typed}" in ${shortPath(foreign.file.location.file)} does not run mcpwright.`, {
      hint: 'Add --force to remove it all the same.',
    });
  }
  const hint = didYouMean(
    typed,
    all.map(({ name }) => name),
  );
  if (hint) throw new UsageError(`${host.title} has no server "${typed}".`, { hint });
  return undefined;
}
