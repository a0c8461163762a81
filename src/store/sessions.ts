import { sql } from 'kysely';
import { RequestError } from '../core/errors.ts';
import type { Store, StoreSchema } from './store.ts';
import type { Listener } from './topics.ts';

const TOPIC = 'sessions';
const MAX_REQUEST_LENGTH = 262_144;
const IDS_PER_QUERY = 1000;

interface Session {
  /** A UUID. */
  id: string;
  /** The verified caller and its profile. */
  owner: string;
  transport: 'http' | 'sse';
  /** At most 13 characters. */
  label: string;
}

interface Tables {
  sessions: Session & { expires_at: number };
  /** `key` has at most 80 characters, and `request` is JSON of at most `MAX_REQUEST_LENGTH`. */
  session_setup: { session: string; key: string; request: string };
}

export const schema: StoreSchema<Tables> = {
  name: 'sessions',
  migrations: [
    async (db) => {
      await db.schema
        .createTable('sessions')
        .addColumn('id', 'text', (column) => column.primaryKey())
        .addColumn('owner', 'text', (column) => column.notNull())
        .addColumn('transport', 'text', (column) => column.notNull())
        .addColumn('label', 'text', (column) => column.notNull())
        .addColumn('expires_at', 'bigint', (column) => column.notNull())
        .execute();
      await db.schema
        .createTable('session_setup')
        .addColumn('session', 'text', (column) =>
          column.notNull().references('sessions.id').onDelete('cascade'),
        )
        .addColumn('key', 'text', (column) => column.notNull())
        .addColumn('request', 'text', (column) => column.notNull())
        .addPrimaryKeyConstraint('session_setup_key', ['session', 'key'])
        .execute();
    },
  ],
};

/** The sessions of 2025-era HTTP clients. The wire's `SessionStore` says what each method is for. */
export class StoredSessions {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async create(session: Session, expiresAt: number): Promise<void> {
    const db = await this.#store.open(schema);
    await db
      .insertInto('sessions')
      .values({ ...session, expires_at: Math.ceil(expiresAt) })
      .execute();
  }

  async load(id: string): Promise<(Session & { setup: unknown[] }) | undefined> {
    const db = await this.#store.open(schema);
    const rows = await db
      .selectFrom('sessions')
      .leftJoin('session_setup', 'session', 'id')
      .select(['owner', 'transport', 'label', 'request'])
      .where('id', '=', id)
      .where('expires_at', '>', Date.now())
      .orderBy('key')
      .execute();
    if (!rows[0]) return undefined;
    const { owner, transport, label } = rows[0];
    return { id, owner, transport, label, setup: rows.flatMap(({ request }) => JSON.parse(request ?? '[]')) };
  }

  async setUp(session: string, key: string, given: unknown): Promise<void> {
    const db = await this.#store.open(schema);
    if (given === undefined) {
      await db
        .deleteFrom('session_setup')
        .where((where) => where.and({ session, key }))
        .execute();
      return;
    }
    const request = JSON.stringify(given);
    if (request.length > MAX_REQUEST_LENGTH)
      throw new RequestError(
        `A request that sets up a session has at most ${MAX_REQUEST_LENGTH} characters.`,
      );
    await db
      .insertInto('session_setup')
      .values({ session, key, request })
      .onConflict((conflict) => conflict.columns(['session', 'key']).doUpdateSet({ request }))
      .execute();
  }

  async remove(id: string): Promise<void> {
    const db = await this.#store.open(schema);
    await db.deleteFrom('sessions').where('id', '=', id).execute();
  }

  async renew(ids: string[], expiresAt: number): Promise<string[]> {
    const remaining: string[] = [];
    for (let start = 0; start < ids.length; start += IDS_PER_QUERY) {
      const db = await this.#store.open(schema);
      const rows = await db
        .updateTable('sessions')
        .set({ expires_at: Math.ceil(expiresAt) })
        .where('id', 'in', ids.slice(start, start + IDS_PER_QUERY))
        .returning('id')
        .execute();
      remaining.push(...rows.map(({ id }) => id));
    }
    return remaining;
  }

  async sweep(limit: number): Promise<void> {
    const db = await this.#store.open(schema);
    const place = sql<number>`row_number() over (partition by owner order by expires_at desc)`.as('place');
    const ranked = db.selectFrom('sessions').select(['id', place]).as('ranked');
    const surplus = db.selectFrom(ranked).select('id').where('place', '>', limit);
    await db
      .deleteFrom('sessions')
      .where((row) => row.or([row('expires_at', '<=', Date.now()), row('id', 'in', surplus)]))
      .execute();
  }

  publish(message: unknown): Promise<void> {
    return this.#store.publish(TOPIC, message);
  }

  listen(listener: Listener<never>): Promise<void> {
    return this.#store.listen(TOPIC, listener);
  }
}
