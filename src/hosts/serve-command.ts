import { existsSync } from 'node:fs';
import { join, parse, resolve } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { digest } from '../core/json.ts';
import { dataFolder } from '../core/paths.ts';
import { chooseRoot } from '../servers/project/settings.ts';
import { requireAgreement } from '../toolchain/agreement.ts';
import { loadConfig } from '../toolchain/config/load.ts';
import { escapeVariables } from '../toolchain/config/variables.ts';
import { readTarget } from '../toolchain/named-target.ts';
import { resolvePath } from '../toolchain/paths.ts';
import type { CommandSource, Entry, Plan } from '../toolchain/plan.ts';
import type { Runtime } from '../toolchain/runtime.ts';
import { startEntries } from '../toolchain/start.ts';
import { writePrivate } from '../wire/remote/files.ts';
import { findProgram, shellPath } from './launcher.ts';
import { variableFor, withoutSecrets } from './secrets.ts';
import { mapTexts } from './variables.ts';

/** Every host passes these on. */
const BASIC_VARIABLE = /^(HOME|PATH|USER|LOGNAME|SHELL|USERPROFILE|USERNAME|(LOCAL)?APPDATA|TEMP)$/i;

/** Commands that work on the project in the current folder. */
const PROJECT_COMMAND =
  /^(npm|pnpm|yarn|bun|deno|uv|poetry|pipenv|cargo|go|dotnet|mvn|gradlew?|make|(ba|z)?sh|cmd)$/i;

/** A `mcpwright serve` that does the same from any folder and with any PATH. */
export interface ServeCommand {
  /** The words after `serve`. */
  args: string[];
  /** What it must find in its environment. */
  env: Record<string, string>;
  /** The names among those whose values came from this shell. */
  fromShell: string[];
  /** Why a part of the default toolchain is left out. */
  notes: string[];
}

/** `given` is the environment that the user asked for. */
export async function serveCommandOf(
  plan: Plan,
  given: Record<string, string>,
  runtime: Runtime,
): Promise<ServeCommand> {
  // Once it is named in a host's file, nobody is asked about it again.
  requireAgreement(plan.found);
  const unset = plan.entries.flatMap(({ source }) => (source.kind === 'unset' ? [source.reason] : []));
  if (unset.length > 0) throw new UsageError(unset.join('\n'), { hint: 'Or give it with --env NAME=value.' });
  const { targets, profile } = plan.request;
  const named = targets.map((target) => readTarget(target)).filter((target) => typeof target === 'string');
  const configs = [...new Set(plan.found ? [plan.found.file] : named)];
  const read = (await Promise.all(configs.map(loadConfig))).flatMap((config) =>
    Object.keys(config.variables),
  );
  const fromShell = read.filter(
    (name) => name in process.env && !(name in given) && !BASIC_VARIABLE.test(name),
  );
  const env = {
    ...Object.fromEntries(fromShell.map((name) => [name, process.env[name] as string])),
    ...given,
  };

  const notes: string[] = [];
  const entries = await withoutUnusable(plan, {
    ...runtime,
    log: { ...runtime.log, warn: (text) => notes.push(text) },
  });
  const words = entries.filter((entry) => !entry.places).map((entry) => wordsFor(entry, given, env));
  const root = rootOf(plan, entries);
  if (process.env.MCPWRIGHT_HOME) env.MCPWRIGHT_HOME = dataFolder();
  return {
    args: [
      ...configs,
      ...words.filter(([first]) => first !== '--').flat(),
      ...(root ? ['--root', root] : []),
      ...(profile ? ['--profile', profile] : []),
      ...(words.find(([first]) => first === '--') ?? []),
    ],
    env,
    fromShell,
    notes,
  };
}

/** In the home folder, the default toolchain goes without workspace and git. Named, they would be errors. */
async function withoutUnusable(plan: Plan, runtime: Runtime): Promise<Entry[]> {
  const started = await startEntries(
    { ...plan, entries: plan.entries.filter((each) => each.optional) },
    runtime,
  );
  await Promise.all(started.map(({ service }) => service.close()));
  return plan.entries.filter((entry) => !entry.optional || started.some((each) => each.entry === entry));
}

function rootOf(plan: Plan, entries: Entry[]): string | undefined {
  if (plan.root) return plan.root;
  const roots = entries.flatMap(({ source, folder }) => {
    if (source.kind !== 'builtin' || !['workspace', 'git'].includes(source.name)) return [];
    const { root } = source.settings;
    return [typeof root === 'string' ? resolvePath(folder, root) : undefined];
  });
  if (!roots.includes(undefined)) return undefined;
  // --root would take the place of the roots that the config gives.
  if (roots.every((root) => (root ?? process.cwd()) === process.cwd())) return chooseRoot({}, {});
  throw new UsageError('One of the workspace and git servers has a "root" and another has none.', {
    hint: 'A host starts them in a folder of its own choice. Give each a "root", or all the same with --root.',
  });
}

/** Adds to `env` the secrets that it takes out of a command or a URL. */
function wordsFor(
  { name, source, prefix }: Entry,
  given: Record<string, string>,
  env: Record<string, string>,
): string[] {
  if (source.kind === 'module') return [source.file];
  if (source.kind !== 'command' && source.kind !== 'url') return [name];
  const plain = source.kind === 'url' ? { url: source.url, headers: source.headers } : absolute(source);
  const escaped = mapTexts(plain, (text) => escapeVariables(text));
  const entry = withoutSecrets(escaped, (wanted, secret) => {
    const variable = variableFor(name, wanted, secret, (each) => env[each]);
    env[variable] = secret;
    return variable;
  });
  const passed = 'url' in plain ? [] : Object.keys(given);
  const needsMore =
    source.kind === 'url' ? Object.keys(source.headers).length > 0 : passed.length > 0 || needsFolder(source);
  if (!needsMore && digest(entry) === digest(escaped))
    return 'url' in plain ? [plain.url] : ['--', plain.command, ...plain.args];

  // Only a config can give a command its variables and folder, or a header its secret. This one holds no secret.
  const references = Object.fromEntries(passed.map((variable) => [variable, `\${${variable}}`]));
  const own = 'url' in plain ? {} : { env: references, cwd: process.cwd() };
  const config = { mcpServers: { [name]: { ...entry, ...own, ...(prefix === '' && { prefix }) } } };
  const file = join(dataFolder(), 'installed', `${digest(config).slice(0, 12)}.json`);
  writePrivate(file, `${JSON.stringify(config, null, 2)}\n`);
  return [file];
}

/** Whether a command means something else in another folder, even with its paths made absolute. */
function needsFolder({ command, args, cwd }: CommandSource): boolean {
  const { name } = parse(command);
  const isLocalPackage = name === 'npx' && existsSync(join(cwd, 'node_modules'));
  const mayBeHere = (word: string): boolean => /^[^./\\]+$/.test(word) && existsSync(join(cwd, word));
  return PROJECT_COMMAND.test(name) || isLocalPackage || args.includes('-m') || args.some(mayBeHere);
}

function absolute({ command, args, cwd }: CommandSource): { command: string; args: string[] } {
  // A plain word such as "test" or "run" may match a folder by chance.
  const isPath = (word: string): boolean => /[.\\/]/.test(word) && existsSync(resolve(cwd, word));
  const absoluteWord = (word: string): string => {
    const [, flag = '', value = ''] = /^(--[\w-]+=)?(.*)$/s.exec(word) ?? [];
    return isPath(value) ? flag + resolve(cwd, value) : word;
  };
  return { command: findProgram(command, shellPath(), cwd) ?? command, args: args.map(absoluteWord) };
}
