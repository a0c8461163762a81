import { randomBytes } from 'node:crypto';
import type { Store, StoreSchema } from './store.ts';

export const schema: StoreSchema<{ signing_keys: { name: string; secret: string } }> = {
  name: 'signing_keys',
  migrations: [
    (db) =>
      db.schema
        .createTable('signing_keys')
        .addColumn('name', 'text', (column) => column.primaryKey())
        .addColumn('secret', 'text', (column) => column.notNull())
        .execute(),
  ],
};

/** A 32-byte key that every process on this store shares, made on first use. */
export async function signingKey(store: Store, name: string): Promise<Buffer> {
  const db = await store.open(schema);
  const { secret } = await db
    .insertInto('signing_keys')
    .values({ name, secret: randomBytes(32).toString('hex') })
    .onConflict((conflict) => conflict.column('name').doUpdateSet({ name }))
    .returning('secret')
    .executeTakeFirstOrThrow();
  return Buffer.from(secret, 'hex');
}
