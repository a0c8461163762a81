import type { Kysely, QueryExecutorProvider } from 'kysely';
import { messageOf, ToolError } from '../core/errors.ts';
import type { Log } from '../core/log.ts';
import { defaultLocation, postgresAddress } from './address.ts';
import type { Engine, RawResult } from './engine.ts';
import { migrate, type StoreSchema } from './migrate.ts';
import { claimFiles } from './own-files.ts';
import { type Listener, Topics } from './topics.ts';

export type { StoreSchema };

export interface Store {
  readonly engine: 'sqlite' | 'postgres';
  /** On SQLite, the file, unless the store is in memory. */
  readonly file: string | undefined;
  /** On PostgreSQL, the schema that holds the tables. */
  readonly namespace: string | undefined;
  /** The database, with this schema migrated. Nothing is loaded or opened before the first call. */
  open<Tables>(schema: StoreSchema<Tables>): Promise<Kysely<Tables>>;
  /** Makes other transactions that lock this name wait until this one ends. For what has no row to lock. */
  lock(transaction: QueryExecutorProvider, name: string): Promise<void>;
  /** Lets this transaction commit without waiting for the disk, for what a power cut may take. */
  skipSync(transaction: QueryExecutorProvider): Promise<unknown>;
  /** Runs the engine's own SQL on the store's connections. PostgreSQL takes several statements if there are no values. */
  run(text: string, values?: readonly unknown[]): Promise<RawResult>;
  /**
   * Sends JSON of up to 16 MiB to the topic's listeners: at once to those in this process, and on PostgreSQL
   * to those in every other, rejecting if it is down. Never await it inside a transaction.
   */
  publish(topic: string, message: unknown): Promise<void>;
  /** Resolves once it is listening, or has found the store down and will keep trying. */
  listen<Message>(topic: string, listener: Listener<Message>): Promise<void>;
  close(): Promise<void>;
}

interface StoreOptions {
  /** A SQLite file, `:memory:` or a `postgres://` URL. By default `MCPWRIGHT_STORE`, else `store.db` in the data folder. */
  location?: string | undefined;
  log?: Log | undefined;
}

export function createStore({ location = defaultLocation(), log }: StoreOptions = {}): Store {
  const address = postgresAddress(location);
  const file = address || location === ':memory:' ? undefined : location;
  if (file) claimFiles(...['', '-wal', '-shm', '-journal'].map((end) => file + end));
  const opened = new Map<string, Promise<Kysely<unknown>>>();
  const topics = new Topics(() => address && engine().then(({ relay }) => relay), log);
  let loading: Promise<Engine> | undefined;

  /** Kysely and the drivers load here, on first use and not at start. */
  function engine(): Promise<Engine> {
    loading ??= address
      ? import('./postgres/engine.ts').then(({ postgresEngine }) => postgresEngine(address, topics, log))
      : import('./sqlite/engine.ts').then(({ sqliteEngine }) => sqliteEngine(location));
    return loading;
  }

  async function prepare(schema: StoreSchema<unknown>): Promise<Kysely<unknown>> {
    try {
      const ready = await engine();
      await migrate(ready, schema);
      return ready.db;
    } catch (error) {
      opened.delete(schema.name);
      // PostgreSQL's outages are logged once each, where they are noticed.
      if (!(address && error instanceof ToolError && error.retryable))
        log?.error('The store cannot be opened', {
          store: address?.shown ?? location,
          reason: messageOf(error),
        });
      throw error;
    }
  }

  return {
    engine: address ? 'postgres' : 'sqlite',
    file,
    namespace: address?.schema,
    open<Tables>(schema: StoreSchema<Tables>) {
      const ready = opened.get(schema.name) ?? prepare(schema);
      opened.set(schema.name, ready);
      return ready as Promise<Kysely<Tables>>;
    },
    lock: async (transaction, name) => (await engine()).lock(transaction, name),
    skipSync: async (transaction) => (await engine()).skipSync(transaction),
    run: async (text, values) => (await engine()).run(text, values),
    publish: (topic, message) => topics.publish(topic, message),
    listen: (topic, listener) => topics.listen(topic, listener),
    async close() {
      await Promise.allSettled(opened.values());
      const closing = loading;
      loading = undefined;
      opened.clear();
      await (await closing)?.close();
    },
  };
}
