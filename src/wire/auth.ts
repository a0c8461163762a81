import { randomBytes, timingSafeEqual } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LOCAL_CALLER } from '../core/calls.ts';
import { UsageError } from '../core/errors.ts';
import { dataFolder } from '../core/paths.ts';
import type { Caller } from '../core/service.ts';

/** Who a bearer token stands for; `undefined` when it is not valid. */
export type Authenticate = (token: string) => Caller | undefined | Promise<Caller | undefined>;

export function localKeyFile(): string {
  return join(dataFolder(), 'api-key');
}

/** The key of the caller `local`, if there is one yet: `MCPWRIGHT_API_KEY`, else the kept one. */
export function readLocalKey(): string | undefined {
  const file = localKeyFile();
  return (
    process.env.MCPWRIGHT_API_KEY?.trim() ||
    (existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined)
  );
}

/** The key of the caller `local`, generated and kept on first use. */
export function ensureLocalKey(): string {
  const file = localKeyFile();
  if (readLocalKey() === undefined) {
    mkdirSync(dataFolder(), { recursive: true, mode: 0o700 });
    // Linking publishes the file whole, and fails for all but one of several servers that start together.
    const draft = `${file}.${process.pid}`;
    writeFileSync(draft, `mcpw_${randomBytes(32).toString('base64url')}\n`, { mode: 0o600 });
    try {
      linkSync(draft, file);
    } catch (error) {
      if (!existsSync(file)) throw error;
    } finally {
      rmSync(draft);
    }
  }
  const key = readLocalKey();
  if (key && /^[!-~]+$/.test(key)) return key;
  throw new UsageError('The bearer key is empty, or has characters that an HTTP header cannot carry.', {
    hint: `Set MCPWRIGHT_API_KEY to ASCII text without spaces, or unset it and delete ${file} to get a new key.`,
  });
}

/** Accepts one pre-shared key as the caller `local`, and hands other tokens to `others` in turn. */
export function keyOrElse(key: string, others: readonly Authenticate[]): Authenticate {
  const expected = Buffer.from(key);
  async function tryOthers(token: string): Promise<Caller | undefined> {
    for (const authenticate of others) {
      const caller = await authenticate(token);
      if (caller) return caller;
    }
    return undefined;
  }
  return (token) => {
    const given = Buffer.from(token);
    return given.length === expected.length && timingSafeEqual(given, expected)
      ? LOCAL_CALLER
      : tryOthers(token);
  };
}
