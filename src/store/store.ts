import { join } from 'node:path';
import type { Kysely } from 'kysely';
import { messageOf } from '../core/errors.ts';
import type { Log } from '../core/log.ts';
import { dataFolder } from '../core/paths.ts';
import { type Migration, migrate } from './migrate.ts';

/** The tables of one part of the product, with their own version. */
export interface StoreSchema<Tables> {
  name: string;
  migrations: readonly Migration[];
  /** Only carries the type. */
  tables?: Tables;
}

export interface Store {
  /** The database, with this schema migrated. Nothing is loaded or opened before the first call. */
  open<Tables>(schema: StoreSchema<Tables>): Promise<Kysely<Tables>>;
  close(): Promise<void>;
}

export interface StoreOptions {
  /** A SQLite file or `:memory:`. By default `store.db` in the data folder. */
  file?: string | undefined;
  log?: Log | undefined;
}

export function createStore({ file = join(dataFolder(), 'store.db'), log }: StoreOptions = {}): Store {
  let database: Promise<Kysely<unknown>> | undefined;
  const opened = new Map<string, Promise<Kysely<unknown>>>();

  async function connect(): Promise<Kysely<unknown>> {
    const { createDatabase } = await import('./database.ts');
    return createDatabase(file);
  }

  async function prepare({ name, migrations }: StoreSchema<unknown>): Promise<Kysely<unknown>> {
    try {
      database ??= connect();
      const db = await database;
      await migrate(db, name, migrations);
      return db;
    } catch (error) {
      opened.delete(name);
      log?.error('The store cannot be opened', { file, reason: messageOf(error) });
      throw error;
    }
  }

  return {
    open<Tables>(schema: StoreSchema<Tables>) {
      const ready = opened.get(schema.name) ?? prepare(schema);
      opened.set(schema.name, ready);
      return ready as Promise<Kysely<Tables>>;
    },
    async close() {
      await Promise.allSettled(opened.values());
      const closing = database;
      database = undefined;
      opened.clear();
      await (await closing)?.destroy();
    },
  };
}
