import { ToolError } from '../core/errors.ts';
import { toJson } from '../core/json.ts';
import { MiB } from '../core/limits.ts';
import type { Middleware } from '../core/service.ts';
import type { State, StateStore } from '../core/state.ts';
import type { Store, StoreSchema } from './store.ts';

const MAX_KEY_LENGTH = 512;
const MAX_VALUE_BYTES = MiB;

type Tables = { state: { server: string; caller: string; key: string; value: string } };

export const schema: StoreSchema<Tables> = {
  name: 'state',
  migrations: [
    (db) =>
      db.schema
        .createTable('state')
        .addColumn('server', 'text', (column) => column.notNull())
        .addColumn('caller', 'text', (column) => column.notNull())
        .addColumn('key', 'text', (column) => column.notNull())
        .addColumn('value', 'text', (column) => column.notNull())
        .addPrimaryKeyConstraint('state_key', ['server', 'caller', 'key'])
        .execute(),
  ],
};

export function stateIn(store: Store): StateStore {
  return (...scope) => createState(store, ...scope);
}

/** Gives the handlers inside it their `ctx.state`. */
export function provideState(store: Store): Middleware {
  const state = stateIn(store);
  return (inner) => ({
    ...inner,
    handle: (call) => inner.handle({ ...call, state }),
    // Finding the owner of a resource may list resources, and a list may read state.
    locate: (call) => inner.locate(call.method === 'tools/call' ? call : { ...call, state }),
  });
}

function createState(store: Store, server: string, caller: string, beforeChange: () => void): State {
  function place(key: string): { server: string; caller: string; key: string } {
    if (key.length <= MAX_KEY_LENGTH && !/[\0\p{Surrogate}]/u.test(key)) return { server, caller, key };
    throw new ToolError(`A state key is text of at most ${MAX_KEY_LENGTH} characters, without NUL.`);
  }

  async function stored(key: string): Promise<string | undefined> {
    const db = await store.open(schema);
    const query = db.selectFrom('state').select('value');
    return (await query.where((where) => where.and(place(key))).executeTakeFirst())?.value;
  }

  return {
    get: async (key) => decode(await stored(key)),

    async set(key, given) {
      beforeChange();
      const value = encode(key, given);
      const db = await store.open(schema);
      await db
        .insertInto('state')
        .values({ ...place(key), value })
        .onConflict((conflict) => conflict.columns(['server', 'caller', 'key']).doUpdateSet({ value }))
        .execute();
    },

    async update(key, change) {
      beforeChange();
      const db = await store.open(schema);
      return db.transaction().execute(async (transaction) => {
        // Writing the row first locks it on every engine, whether or not it was there.
        const { value: before } = await transaction
          .insertInto('state')
          .values({ ...place(key), value: '' })
          .onConflict((conflict) => conflict.columns(['server', 'caller', 'key']).doUpdateSet({ key }))
          .returning('value')
          .executeTakeFirstOrThrow();
        const after = change(decode(before));
        const update = transaction.updateTable('state').set({ value: encode(key, after) });
        await update.where((where) => where.and(place(key))).execute();
        return after;
      });
    },

    async delete(key) {
      beforeChange();
      const db = await store.open(schema);
      await db
        .deleteFrom('state')
        .where((where) => where.and(place(key)))
        .execute();
    },

    async keys() {
      const db = await store.open(schema);
      const query = db.selectFrom('state').select('key').orderBy('key');
      return (await query.where((where) => where.and({ server, caller })).execute()).map(({ key }) => key);
    },
  };
}

function encode(key: string, value: unknown): string {
  if (value instanceof Promise)
    throw new ToolError(`The state "${key}" was given a promise in place of a value.`);
  const text = JSON.stringify(toJson(value) ?? null);
  if (Buffer.byteLength(text) <= MAX_VALUE_BYTES) return text;
  throw new ToolError(`The state "${key}" would be larger than 1 MiB.`, {
    hint: 'The earlier value was kept.',
  });
}

function decode<T>(text: string | undefined): T | undefined {
  return text ? JSON.parse(text) : undefined;
}
