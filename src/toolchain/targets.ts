import { dirname, resolve } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { secretsAmong } from '../core/secrets.ts';
import { didYouMean } from '../core/suggest.ts';
import { fingerprintOf } from './agreement.ts';
import { DEFAULT_TOOLCHAIN } from './builtin-names.ts';
import { codeFilesOf } from './code-files.ts';
import type { Config } from './config/load.ts';
import { environmentWith } from './environment.ts';
import { entryOf, readCommandTarget, readTarget } from './named-target.ts';
import { isFile, resolvePath } from './paths.ts';
import type { Entry, FoundConfig, Plan, PlanRequest, Settings } from './plan.ts';
import { secretsOf } from './secrets.ts';

const CONFIG_NAME = 'mcpwright.json';

/** Reads what the targets stand for. It runs none of it, so it is safe on a config that nobody has agreed to. */
export async function resolveTargets(request: PlanRequest): Promise<Plan> {
  const named = [...new Set(request.targets)].map((target) => readTarget(target, request.headers));
  if (request.command) named.push(readCommandTarget(request.command));
  checkHeadersAreUsed(request, named);
  const isFound = named.length === 0 && isFile(CONFIG_NAME);
  if (isFound) named.push(resolve(CONFIG_NAME));

  const configs: Config[] = [];
  for (const file of named.filter((target) => typeof target === 'string')) {
    configs.push(await (await import('./config/load.ts')).loadConfig(file));
  }
  const all = joinEntries(
    named.filter((target) => typeof target !== 'string'),
    configs,
  );
  const settings = joinSettings(configs);
  const profiles = readProfiles(configs, all);
  const entries = request.profile === undefined ? all : inProfile(request.profile, profiles, all);

  const dotenv: Plan['dotenv'] = Object.assign({}, ...configs.map((config) => config.dotenv).reverse());
  const root = request.root ?? environmentWith({}).WORKSPACE;
  const moduleFiles = codeFilesOf(all);
  return {
    ...settings,
    request,
    entries,
    profiles,
    http: settings.http ?? {},
    root: root ? resolvePath(process.cwd(), root) : rootInDotenv(configs),
    dotenv,
    secrets: [
      ...configs.flatMap((config) => [...secretsAmong(config.dotenv), ...secretsAmong(config.variables)]),
      ...all.flatMap((entry) => secretsOf(entry.source)),
    ],
    warnings: configs.flatMap((config) => config.warnings),
    configFiles: configs.flatMap((config) => [config.document.file, ...config.envFiles]),
    moduleFiles,
    found: isFound ? describeFound(configs[0] as Config, all, moduleFiles) : undefined,
  };
}

/** Whether nothing named a server. Only then may an entry be left out. */
export function isDefaultToolchain({ entries }: Plan): boolean {
  return entries.some(({ optional }) => optional);
}

function checkHeadersAreUsed({ headers = {} }: PlanRequest, named: (Entry | string)[]): void {
  const urls = named.filter((target) => typeof target !== 'string' && target.source.kind === 'url');
  if (Object.keys(headers).length === 0 || urls.length === 1) return;
  // With two, one server's key would be sent to the other.
  throw new UsageError('--header needs exactly one URL among the targets.', {
    hint: 'In a config, give each entry its own "headers".',
  });
}

function joinEntries(named: Entry[], configs: Config[]): Entry[] {
  if (named.length === 0 && configs.every((config) => !config.entries)) {
    return DEFAULT_TOOLCHAIN.map((name) => ({
      ...entryOf(name, { kind: 'builtin', name, settings: {} }),
      optional: name === 'workspace' || name === 'git',
    }));
  }
  const entries = [...configs.flatMap((config) => config.entries ?? []), ...named];
  if (entries.length === 1 && named[0]) return [{ ...named[0], prefix: '' }];
  const seen = new Map<string, Entry>();
  for (const entry of entries) {
    const first = seen.get(entry.name);
    if (first) {
      const places = [first, entry].map((each) => each.places?.[''] ?? 'the command line');
      throw new UsageError(`Two servers are named "${entry.name}" (${[...new Set(places)].join(' and ')}).`, {
        hint: 'List them in one config, each under a name of its own.',
      });
    }
    seen.set(entry.name, entry);
  }
  return entries;
}

function joinSettings(configs: Config[]): Settings {
  const joined: Record<string, unknown> = {};
  for (const { settings, document } of configs) {
    for (const [key, value] of Object.entries(settings)) {
      if (value === undefined) continue;
      if (key in joined) throw document.error([key], `Two of the configs set "${key}".`, 'Keep it in one.');
      joined[key] = value;
    }
  }
  return joined;
}

function readProfiles(configs: Config[], entries: Entry[]): Plan['profiles'] {
  const running = entries.map((entry) => entry.name);
  const known = [...running, ...configs.flatMap((config) => config.disabled)];
  const profiles = configs.flatMap(({ settings, document }) =>
    Object.entries(settings.profiles ?? {}).map(([profile, names]) => {
      const stray = names.find((name) => !known.includes(name));
      if (stray === undefined) return [profile, names.filter((name) => running.includes(name))];
      const hint = didYouMean(stray, known) ?? `The servers are ${known.join(', ')}.`;
      throw document.error(
        ['profiles', profile, names.indexOf(stray)],
        `There is no server "${stray}".`,
        hint,
      );
    }),
  );
  return Object.fromEntries(profiles);
}

function inProfile(profile: string, profiles: Plan['profiles'], entries: Entry[]): Entry[] {
  const known = Object.keys(profiles);
  if (known.includes(profile)) return entries.filter((entry) => profiles[profile]?.includes(entry.name));
  const choices =
    known.length > 0 ? `The profiles are ${known.join(', ')}.` : 'A config defines them, in "profiles".';
  throw new UsageError(`There is no profile "${profile}".`, { hint: didYouMean(profile, known) ?? choices });
}

function rootInDotenv(configs: Config[]): string | undefined {
  const config = configs.find(({ dotenv }) => dotenv.WORKSPACE);
  return config && resolvePath(dirname(config.document.file), config.dotenv.WORKSPACE ?? '');
}

function describeFound(
  { document, dotenv, envFiles, variables }: Config,
  entries: Entry[],
  moduleFiles: string[],
): FoundConfig {
  return {
    file: document.file,
    // An entry that a variable kept from running was not shown, so it is not agreed to.
    fingerprint: fingerprintOf(
      [document.text, dotenv, entries.map(({ source }) => source.kind)],
      [...envFiles.filter(isFile), ...moduleFiles],
    ),
    entries,
    variables: Object.keys(variables),
  };
}
