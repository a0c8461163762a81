import { createHash, randomBytes } from 'node:crypto';
import type { Selectable } from 'kysely';
import { type Duration, milliseconds } from '../core/duration.ts';
import { UsageError } from '../core/errors.ts';
import type { Access, Caller } from '../core/service.ts';
import { didYouMean } from '../core/suggest.ts';
import type { Store, StoreSchema } from '../store/store.ts';
import { withdrawApprovals } from './approval/remembered.ts';

const KEY_PREFIX = 'mcpw_';
const KEY_NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.@-]{0,63}$/u;
const MAX_ACCESS_LENGTH = 16_384;

interface KeyRow {
  /** At most 64 characters. */
  name: string;
  /** SHA-256 in hex. A key is 256 random bits, so a slow hash would add nothing. */
  hash: string;
  /** JSON, at most `MAX_ACCESS_LENGTH` characters. */
  access: string;
  created_at: number;
  expires_at: number | null;
}

export const schema: StoreSchema<{ api_keys: KeyRow }> = {
  name: 'api_keys',
  migrations: [
    (db) =>
      db.schema
        .createTable('api_keys')
        .addColumn('name', 'text', (column) => column.primaryKey())
        .addColumn('hash', 'text', (column) => column.notNull().unique())
        .addColumn('access', 'text', (column) => column.notNull())
        .addColumn('created_at', 'bigint', (column) => column.notNull())
        .addColumn('expires_at', 'bigint')
        .execute(),
  ],
};

export interface KeyInfo {
  name: string;
  /** The id under which its calls are audited and its state is kept. */
  caller: string;
  access: Access;
  createdAt: Date;
  expiresAt: Date | undefined;
}

export interface KeyOptions {
  name: string;
  access?: Access | undefined;
  expiresIn?: Duration | undefined;
}

/** The key itself is returned this once, and never stored. */
export async function createKey(store: Store, options: KeyOptions): Promise<KeyInfo & { key: string }> {
  const name = options.name.normalize();
  if (!KEY_NAME.test(name)) {
    throw new UsageError(`${JSON.stringify(name)} cannot be the name of a key.`, {
      hint: 'Use up to 64 letters, digits and _ . @ -, starting with a letter or a digit.',
    });
  }
  if (options.access?.profile === '')
    throw new UsageError('The profile is empty.', { hint: 'Name one from the config.' });
  const access = JSON.stringify(options.access ?? {});
  if (access.length > MAX_ACCESS_LENGTH) {
    throw new UsageError('The key has too many tool patterns.', { hint: 'Use * to cover several tools.' });
  }
  const key = KEY_PREFIX + randomBytes(32).toString('hex');
  const now = Date.now();
  const expiry = options.expiresIn === undefined ? null : Math.ceil(now + milliseconds(options.expiresIn));
  const db = await store.open(schema);
  const row = await db
    .insertInto('api_keys')
    .values({ name, hash: hashOf(key), access, created_at: now, expires_at: expiry })
    .onConflict((conflict) => conflict.column('name').doNothing())
    .returningAll()
    .executeTakeFirst();
  if (row) return { ...toInfo(row), key };
  throw new UsageError(`There is already a key named "${name}".`, {
    hint: `Choose another name, or run "mcpwright keys revoke ${name}" first.`,
  });
}

export async function listKeys(store: Store): Promise<KeyInfo[]> {
  const db = await store.open(schema);
  return (await db.selectFrom('api_keys').selectAll().orderBy('created_at').execute()).map(toInfo);
}

export async function revokeKey(store: Store, name: string): Promise<KeyInfo> {
  const db = await store.open(schema);
  const deletion = db.deleteFrom('api_keys').where('name', '=', name.normalize());
  const row = await deletion.returningAll().executeTakeFirst();
  if (row) {
    const revoked = toInfo(row);
    // A later key of this name keeps the caller's data, but must earn its own approvals.
    await withdrawApprovals(store, { caller: revoked.caller });
    return revoked;
  }
  const names = (await listKeys(store)).map((key) => key.name);
  throw new UsageError(`There is no key named ${JSON.stringify(name)}.`, {
    hint: didYouMean(name, names) ?? 'Run "mcpwright keys list" to see the keys.',
  });
}

/** Finds the caller of a bearer token. It asks the store each time, so a revocation holds at once. */
export function keyAuthenticator(store: Store): (token: string) => Promise<Caller | undefined> {
  return async (token) => {
    if (!token.startsWith(KEY_PREFIX)) return undefined;
    const db = await store.open(schema);
    const row = await db
      .selectFrom('api_keys')
      .selectAll()
      .where('hash', '=', hashOf(token))
      .executeTakeFirst();
    if (!row) return undefined;
    const { caller, access, expiresAt } = toInfo(row);
    if (expiresAt && expiresAt.getTime() <= Date.now()) return undefined;
    return Object.keys(access).length > 0 ? { id: caller, access } : { id: caller };
  };
}

function hashOf(key: string): string {
  return createHash('sha256').update(key).digest('hex');
}

function toInfo(row: Selectable<KeyRow>): KeyInfo {
  return {
    name: row.name,
    caller: `key:${row.name}`,
    access: JSON.parse(row.access),
    createdAt: new Date(Number(row.created_at)),
    expiresAt: row.expires_at === null ? undefined : new Date(Number(row.expires_at)),
  };
}
