import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { digest } from '../core/json.ts';
import { dataFolder } from '../core/paths.ts';
import { isFile, shortPath } from './paths.ts';
import type { FoundConfig } from './plan.ts';

/** Covers what was read from the config and its env files, and the code as it is on disk now. */
export function fingerprintOf(read: unknown, codeFiles: string[]): string {
  const code = codeFiles.map((file) => [file, createHash('sha256').update(readFileSync(file)).digest('hex')]);
  return digest([read, code]);
}

/** Not in the store, since a config can name a store of its own. */
export function agreementFile({ file }: FoundConfig): string {
  return join(dataFolder(), 'agreed', digest(file));
}

export function agreementTo(found: FoundConfig): 'given' | 'outdated' | 'none' {
  if (!isFile(agreementFile(found))) return 'none';
  return readFileSync(agreementFile(found), 'utf8') === found.fingerprint ? 'given' : 'outdated';
}

export function recordAgreement(found: FoundConfig): void {
  mkdirSync(dirname(agreementFile(found)), { recursive: true, mode: 0o700 });
  writeFileSync(agreementFile(found), found.fingerprint, { mode: 0o600 });
}

/** A config that was found rather than named may have come with a cloned repository. */
export function requireAgreement(found: FoundConfig | undefined): void {
  const agreement = found && agreementTo(found);
  if (!found || agreement === 'given') return;
  const problem =
    agreement === 'none'
      ? 'was found in this folder, and you have not agreed to run it'
      : 'or what it runs has changed since you agreed to it';
  throw new UsageError(`${shortPath(found.file)} ${problem}. Nothing in it was started.`, {
    hint: `Run "mcpwright list" on a terminal in ${dirname(found.file)} to review it, or name the file as a target if you trust it.`,
  });
}
