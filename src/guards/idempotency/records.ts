import { randomUUID } from 'node:crypto';
import type { CallToolResult } from '@modelcontextprotocol/server';
import type { Kysely } from 'kysely';
import { MAX_REPLY_BYTES } from '../../core/limits.ts';
import type { Store, StoreSchema } from '../../store/store.ts';

const KEPT_MS = 24 * 3_600_000;
/** A running call whose process has been silent for this long is taken to be cut off. */
export const LEASE_MS = 6000;
/** Expired records go in small batches, a few times as fast as new ones come. */
const PURGE = { everyClaims: 25, rows: 100 };

interface Tables {
  requests: {
    /** A digest of caller, server, tool and requestId. */
    key: string;
    /** A digest of the arguments. */
    arguments: string;
    /** A UUID of the run that holds the record. */
    owner: string;
    alive_until: number;
    expires_at: number;
    /** Redacted JSON, at most `MAX_REPLY_BYTES`. Null until the call has ended. */
    result: string | null;
  };
}

export const schema: StoreSchema<Tables> = {
  name: 'requests',
  migrations: [
    async (db) => {
      await db.schema
        .createTable('requests')
        .addColumn('key', 'text', (column) => column.primaryKey())
        .addColumn('arguments', 'text', (column) => column.notNull())
        .addColumn('owner', 'text', (column) => column.notNull())
        .addColumn('alive_until', 'bigint', (column) => column.notNull())
        .addColumn('expires_at', 'bigint', (column) => column.notNull())
        .addColumn('result', 'text')
        .execute();
      await db.schema.createIndex('requests_expiry').on('requests').column('expires_at').execute();
    },
  ],
};

/** The right to run a request. */
export interface Claim {
  state: 'claimed';
  renew(): Promise<unknown>;
  /** Frees the requestId, as if the call had not been made. */
  release(): Promise<unknown>;
  /** Without a result, the call stays on record as cut off. */
  finish(result?: CallToolResult): Promise<unknown>;
}

type Earlier = { state: 'running' | 'unknown' | 'different' } | { state: 'ended'; result: CallToolResult };

const TOO_LARGE: CallToolResult = {
  content: [{ type: 'text', text: 'The call ran, but its result was too large to keep.' }],
  isError: true,
};

/** Gives a function that claims a request for this process, or says what became of it earlier. */
export function requestRecords(store: Store): (key: string, given: string) => Promise<Claim | Earlier> {
  let claims = 0;
  return async (key, given) => {
    const db = await store.open(schema);
    const now = Date.now();
    if (claims++ % PURGE.everyClaims === 0) await purge(db, now);
    const owner = randomUUID();
    const fresh = {
      arguments: given,
      owner,
      alive_until: now + LEASE_MS,
      expires_at: now + KEPT_MS,
      result: null,
    };
    const claimed = await db
      .insertInto('requests')
      .values({ key, ...fresh })
      .onConflict((conflict) =>
        conflict.column('key').doUpdateSet(fresh).where('requests.expires_at', '<=', now),
      )
      .returning('key')
      .executeTakeFirst();
    if (claimed) return claimOf(db, { key, owner });

    const row = await db.selectFrom('requests').selectAll().where('key', '=', key).executeTakeFirst();
    // Released just now: the next try claims it.
    if (!row) return { state: 'running' };
    if (row.arguments !== given) return { state: 'different' };
    if (row.result !== null) return { state: 'ended', result: JSON.parse(row.result) };
    return { state: Number(row.alive_until) > now ? 'running' : 'unknown' };
  };
}

function claimOf(db: Kysely<Tables>, mine: { key: string; owner: string }): Claim {
  const update = db.updateTable('requests').where((where) => where.and(mine));
  return {
    state: 'claimed',
    renew: () =>
      update
        .set({ alive_until: Date.now() + LEASE_MS })
        .where('alive_until', '>', 0)
        .execute(),
    release: () =>
      db
        .deleteFrom('requests')
        .where((where) => where.and(mine))
        .execute(),
    finish: (result) => update.set({ alive_until: 0, result: result ? encode(result) : null }).execute(),
  };
}

function encode(result: CallToolResult): string {
  const text = JSON.stringify(result);
  return Buffer.byteLength(text) <= MAX_REPLY_BYTES ? text : JSON.stringify(TOO_LARGE);
}

async function purge(db: Kysely<Tables>, now: number): Promise<void> {
  const expired = db.selectFrom('requests').select('key').where('expires_at', '<=', now).limit(PURGE.rows);
  await db.deleteFrom('requests').where('key', 'in', expired).where('expires_at', '<=', now).execute();
}
