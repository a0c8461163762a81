import { randomBytes } from 'node:crypto';
import { digest } from '../core/json.ts';
import { askForReports } from '../store/servers.ts';
import type { Store, StoreSchema } from '../store/store.ts';

export const CODE_MINUTES = 10;
const LIFETIMES = { code: CODE_MINUTES * 60_000, session: 7 * 86_400_000 };

type Kind = keyof typeof LIFETIMES;

/** Only digests (64 characters) are stored, so whoever can read the store still cannot sign in. */
export const schema: StoreSchema<{ console_secrets: { digest: string; kind: Kind; expires_at: number } }> = {
  name: 'console',
  migrations: [
    (db) =>
      db.schema
        .createTable('console_secrets')
        .addColumn('digest', 'text', (column) => column.primaryKey())
        .addColumn('kind', 'text', (column) => column.notNull())
        .addColumn('expires_at', 'bigint', (column) => column.notNull())
        .execute(),
  ],
};

async function issue(store: Store, kind: Kind, scope = ''): Promise<string> {
  const db = await store.open(schema);
  const secret = randomBytes(16).toString('hex');
  await db.deleteFrom('console_secrets').where('expires_at', '<=', Date.now()).execute();
  await db
    .insertInto('console_secrets')
    .values({ digest: digest(scope + secret), kind, expires_at: Date.now() + LIFETIMES[kind] })
    .execute();
  return secret;
}

/** A code that signs one browser tab in, at any process that shares the store. Show it only to the operator. */
export async function issueCode(store: Store): Promise<string> {
  const code = await issue(store, 'code');
  askForReports(store);
  return code;
}

/** Spends a code, and gives the token of a new session, which is good only after the same `scope`. */
export async function signIn(store: Store, code: string, scope = ''): Promise<string | undefined> {
  const db = await store.open(schema);
  const wanted = { digest: digest(code), kind: 'code' as const };
  // Looked up first, so that a stranger's guesses never take the store's write lock.
  if (!(await isLive(store, code, 'code'))) return undefined;
  const deletion = db.deleteFrom('console_secrets').where((where) => where.and(wanted));
  return (await deletion.executeTakeFirstOrThrow()).numDeletedRows > 0
    ? issue(store, 'session', scope)
    : undefined;
}

export async function isLive(store: Store, secret: string, kind: Kind): Promise<boolean> {
  const db = await store.open(schema);
  const row = await db
    .selectFrom('console_secrets')
    .select('kind')
    .where('digest', '=', digest(secret))
    .where('expires_at', '>', Date.now())
    .executeTakeFirst();
  return row?.kind === kind;
}

/** Ends one session or, with no token, every session and code. */
export async function signOut(store: Store, token?: string): Promise<void> {
  const deletion = (await store.open(schema)).deleteFrom('console_secrets');
  await (token === undefined ? deletion : deletion.where('digest', '=', digest(token))).execute();
}
