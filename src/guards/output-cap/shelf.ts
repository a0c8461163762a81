import { randomBytes } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import type { ContentBlock } from '@modelcontextprotocol/server';
import type { Kysely } from 'kysely';
import { MiB } from '../../core/limits.ts';
import type { Store, StoreSchema } from '../../store/store.ts';

const LIFETIME_MS = 3_600_000;
const MAX_RESULT_BYTES = 64 * MiB;
const MAX_CALLER_BYTES = 160 * MiB;
const MAX_TOTAL_BYTES = 512 * MiB;
const MAX_CALLER_RESULTS = 200;
const BATCH_BYTES = MiB / 4;

interface Tables {
  /** `id` has 16 characters. `pages` is 0 until all are written. */
  cut_results: { id: string; caller: string; created: number; expires: number; pages: number; bytes: number };
  /** `content` is JSON that fits in one reply. */
  cut_pages: { id: string; page: number; content: string };
}

export const schema: StoreSchema<Tables> = {
  name: 'output_cap',
  migrations: [
    async (db) => {
      await db.schema
        .createTable('cut_results')
        .addColumn('id', 'text', (column) => column.primaryKey())
        .addColumn('caller', 'text', (column) => column.notNull())
        .addColumn('expires', 'bigint', (column) => column.notNull())
        .addColumn('pages', 'integer', (column) => column.notNull())
        .addColumn('bytes', 'integer', (column) => column.notNull())
        .execute();
      await db.schema
        .createTable('cut_pages')
        .addColumn('id', 'text', (column) => column.notNull())
        .addColumn('page', 'integer', (column) => column.notNull())
        .addColumn('content', 'text', (column) => column.notNull())
        .addPrimaryKeyConstraint('cut_pages_key', ['id', 'page'])
        .execute();
    },
    (db) =>
      db.schema
        .alterTable('cut_results')
        .addColumn('created', 'bigint', (column) => column.notNull().defaultTo(0))
        .execute(),
  ],
};

const lastSweeps = new WeakMap<Store, NodeJS.Timeout>();

/** A page of a result that was cut, counted from 1. */
export interface Place {
  id: string;
  page: number;
  pages: number;
}

export function cursorOf({ id, page }: Place): string {
  return `${id}-${page}`;
}

/** Keeps pages for one caller. It is in the store so that any process on that store can hand them out. */
export async function shelve(
  store: Store,
  caller: string,
  pages: Iterable<ContentBlock[]>,
  lifetime = LIFETIME_MS,
): Promise<Place> {
  const db = await store.open(schema);
  const id = `r${randomBytes(8).toString('hex').slice(1)}`;
  const created = Date.now();
  const result = { id, caller, created, expires: created + lifetime, pages: 0, bytes: 0 };
  await db.insertInto('cut_results').values(result).execute();
  let page = 0;
  let bytes = 0;
  let written = 0;
  const waiting: Tables['cut_pages'][] = [];
  const write = () => db.insertInto('cut_pages').values(waiting.splice(0)).execute();
  for (const blocks of pages) {
    const isOver = bytes > MAX_RESULT_BYTES;
    const text = `[The result goes on, but only ${MAX_RESULT_BYTES / MiB} MiB of it was kept. Ask for less at a time.]`;
    const content = JSON.stringify(isOver ? [{ type: 'text', text }] : blocks);
    waiting.push({ id, page: ++page, content });
    if (isOver) break;
    bytes += Buffer.byteLength(content);
    // Each write waits for the disk, so pages go several at a time.
    if (bytes - written < BATCH_BYTES) continue;
    written = bytes;
    await write();
    await setImmediate();
  }
  if (waiting.length > 0) await write();
  await db.updateTable('cut_results').set({ pages: page, bytes }).where('id', '=', id).execute();
  await sweep(db);
  // Without it, the last results would stay on disk until another is cut.
  clearTimeout(lastSweeps.get(store));
  lastSweeps.set(store, setTimeout(() => sweep(db).catch(() => {}), LIFETIME_MS).unref());
  return { id, page: 1, pages: page };
}

export async function takePage(
  store: Store,
  caller: string,
  cursor: unknown,
): Promise<(Place & { content: ContentBlock[] }) | undefined> {
  const [, id, number] = /^(r[0-9a-f]{15})-(\d{1,6})$/.exec(String(cursor).trim()) ?? [];
  if (!id) return undefined;
  const page = Number(number);
  const db = await store.open(schema);
  const row = await db
    .selectFrom('cut_results')
    .innerJoin('cut_pages', 'cut_pages.id', 'cut_results.id')
    .select(['pages', 'content'])
    .where((where) => where.and({ 'cut_results.id': id, caller, page }))
    .where('expires', '>', Date.now())
    .executeTakeFirst();
  return row && { id, page, pages: row.pages, content: JSON.parse(row.content) };
}

/** Removes what has expired, and the oldest results past a caller's limits or the store's. */
async function sweep(db: Kysely<Tables>): Promise<void> {
  const results = await db.selectFrom('cut_results').selectAll().orderBy('created', 'desc').execute();
  const callers = new Map<string, { bytes: number; count: number }>();
  let total = 0;
  for (const { id, caller, expires, bytes } of results) {
    const held = callers.get(caller) ?? { bytes: 0, count: 0 };
    const hasRoom = held.count < MAX_CALLER_RESULTS && held.bytes + bytes <= MAX_CALLER_BYTES;
    if (hasRoom && total + bytes <= MAX_TOTAL_BYTES && Number(expires) > Date.now()) {
      callers.set(caller, { bytes: held.bytes + bytes, count: held.count + 1 });
      total += bytes;
    } else {
      await db.deleteFrom('cut_pages').where('id', '=', id).execute();
      await db.deleteFrom('cut_results').where('id', '=', id).execute();
      await setImmediate();
    }
  }
}
