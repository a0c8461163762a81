import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { parse } from 'dotenv';
import { UsageError } from '../core/errors.ts';
import { digest, isObject } from '../core/json.ts';
import { readDotenv } from '../toolchain/config/dotenv.ts';
import { loadConfig } from '../toolchain/config/load.ts';
import { ConfigFile } from './config-file.ts';
import { lineEndOf } from './format.ts';
import type { Host } from './hosts.ts';
import { servedBy } from './launcher.ts';
import { variableFor, withoutSecrets } from './secrets.ts';
import { type HostServer, orMistake, toEntry, type Written } from './servers.ts';

const PRESENT = 'It is there already.';

interface Imported {
  added: HostServer[];
  skipped: { name: string; reason: string }[];
  /** Those of the skipped that the config has already. */
  present: string[];
  /** The names under which secrets went to `.env`. */
  variables: string[];
  /** The files that had to be added to `.gitignore`. */
  ignored: string[];
  /** Whether the user's own servers went into a config that git tracks. */
  needsReview: boolean;
  backup: string | undefined;
}

export function openOurConfig(file: string): ConfigFile {
  return new ConfigFile({ scope: 'project', file, path: ['mcpServers'] });
}

/** Adds servers to our config, and their secrets to the `.env` beside it. Nothing there is replaced. */
export async function importServers(host: Host, servers: HostServer[], file: string): Promise<Imported> {
  const config = openOurConfig(file);
  if (config.text.trim()) await loadConfig(file);
  const dotenvFile = join(dirname(file), '.env');
  const dotenv = existsSync(dotenvFile) ? await readDotenv(dotenvFile) : {};
  let secrets: Record<string, string> = {};
  const added: HostServer[] = [];
  const skipped: Imported['skipped'] = [];

  for (const server of servers) {
    const { name } = server;
    const own = { ...secrets };
    const entry = withoutSecrets(server.portable, (wanted, secret) => {
      const variable = variableFor(
        name,
        wanted,
        secret,
        (each) => own[each] ?? dotenv[each] ?? process.env[each],
      );
      if (!(variable in dotenv)) own[variable] = secret;
      return variable;
    });
    const reason = await reasonToSkip(host, server, entry, config);
    if (reason) skipped.push({ name, reason });
    else {
      config.set([name], entry);
      secrets = own;
      added.push(server);
    }
  }
  const lines = Object.entries(secrets).map(dotenvLine);
  if (lines.length > 0 && isTracked(dotenvFile)) {
    throw new UsageError('git tracks the .env here, so the secrets cannot go there. Nothing was imported.', {
      hint: 'Run "git rm --cached .env", or import in another folder.',
    });
  }
  // A password can look like any word, so what comes from the user's own file stays as private as it was.
  const isPersonal = added.some((server) => server.file.location.scope === 'user');
  const needsReview = isPersonal && isTracked(file);
  const ignored = [...(lines.length > 0 ? [dotenvFile] : []), ...(isPersonal && !needsReview ? [file] : [])]
    .filter(addToGitignore)
    .map((each) => basename(each));
  if (lines.length > 0) append(dotenvFile, lines, 0o600);
  const present = skipped.filter(({ reason }) => reason === PRESENT).map(({ name }) => name);
  const backup = config.save(isPersonal);
  return { added, skipped, present, variables: Object.keys(secrets), ignored, needsReview, backup };
}

async function reasonToSkip(
  host: Host,
  server: HostServer,
  entry: Written,
  config: ConfigFile,
): Promise<string | undefined> {
  if (servedBy(server.portable)) return 'It runs mcpwright itself.';
  const read = await orMistake(() => toEntry(host, server));
  if (read instanceof UsageError) return read.explanation;
  const old = config.valueAt(['mcpServers', server.name]) ?? config.valueAt(['servers', server.name]);
  if (!isObject(old)) return undefined;
  const isSame = Object.entries(entry).every(([key, value]) => digest(old[key]) === digest(value));
  return isSame ? PRESENT : 'Another server of that name is there, and was kept. Rename one to have both.';
}

function dotenvLine([name, value]: [string, string]): string {
  const line = ["'", '`', '"']
    .map((quote) => `${name}=${quote}${value}${quote}`)
    .find((each) => parse(each)[name] === value);
  if (line) return line;
  throw new UsageError(`The value for ${name} cannot be written in a .env file, so nothing was imported.`, {
    hint: "Put a variable reference in its place in the host's file.",
  });
}

function isTracked(file: string): boolean {
  const args = ['-c', 'core.fsmonitor=false', 'ls-files', '--error-unmatch', basename(file)];
  return spawnSync('git', args, { cwd: dirname(file), windowsHide: true }).status === 0;
}

/** False if it is there already. */
function addToGitignore(file: string): boolean {
  const list = join(dirname(file), '.gitignore');
  const patterns = existsSync(list) ? readFileSync(list, 'utf8').split('\n') : [];
  if (patterns.some((each) => each.trim().replace(/^\/|\*$/g, '') === basename(file))) return false;
  append(list, [basename(file)]);
  return true;
}

function append(file: string, lines: string[], mode?: number): void {
  const old = existsSync(file) ? readFileSync(file, 'utf8') : '';
  const eol = lineEndOf(old);
  appendFileSync(file, `${/[^\r\n]$/.test(old) ? eol : ''}${lines.join(eol)}${eol}`, { mode });
}
