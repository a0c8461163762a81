import { setImmediate, setTimeout } from 'node:timers/promises';
import { type Kysely, type SelectQueryBuilder, sql } from 'kysely';
import type { Json } from '../../core/json.ts';
import type { Store } from '../../store/store.ts';
import { type AuditOutcome, type AuditRow, type AuditTables, auditSchema, idRange } from './table.ts';

/** In the texts, `*` stands for any run of characters, and letter case is ignored. Times are milliseconds. */
export interface AuditFilter {
  name?: string | undefined;
  server?: string | undefined;
  caller?: string | undefined;
  client?: string | undefined;
  code?: string | undefined;
  outcomes?: readonly AuditOutcome[] | undefined;
  since?: number | undefined;
  until?: number | undefined;
}

export interface AuditRecord extends Omit<AuditRow, 'time' | 'arguments' | 'duration'> {
  /** ISO 8601, in UTC. */
  time: string;
  arguments: Json;
  durationMs: number | null;
}

/** Queries take this many ids at a time, so that a long one never holds up the calls of its process. */
export const STRIDE = 4096;
const PAGE_ROWS = 1000;
const POLL_MS = 200;

type Selection = SelectQueryBuilder<AuditTables, 'audit', object>;

/** The rows with ids from `low` to `high` that pass the filter. */
export function matching(db: Kysely<AuditTables>, filter: AuditFilter, low: number, high: number): Selection {
  let query: Selection = db.selectFrom('audit').where('id', '>=', low).where('id', '<=', high);
  if (filter.since !== undefined) query = query.where('time', '>=', filter.since);
  if (filter.until !== undefined) query = query.where('time', '<', filter.until);
  if (filter.outcomes) query = query.where('outcome', 'in', filter.outcomes);
  for (const column of ['name', 'server', 'caller', 'client', 'code'] as const) {
    const pattern = filter[column];
    if (pattern === undefined) continue;
    // Both engines fold only A to Z in a column; PostgreSQL would fold more in a parameter.
    const folded = pattern.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
    const like = folded.replace(/[!%_]/g, '!$&').replace(/\*+/g, '%');
    query = query.where(sql<boolean>`lower(${sql.ref(column)}) like ${like} escape '!'`);
  }
  return query;
}

function toRecord(row: AuditRow): AuditRecord {
  const { caller, client, connection, method, server, name, outcome, code, result } = row;
  return {
    id: Number(row.id),
    time: new Date(Number(row.time)).toISOString(),
    ...{ caller, client, connection, method, server, name },
    arguments: JSON.parse(row.arguments ?? 'null'),
    ...{ outcome, code, result },
    durationMs: row.duration,
  };
}

/** The id of the oldest of the last `count` matching records up to `last`. */
async function startOfLast(
  db: Kysely<AuditTables>,
  filter: AuditFilter,
  count: number,
  first: number,
  last: number,
): Promise<number> {
  let start = last + 1;
  for (let high = last, wanted = count; high >= first && wanted > 0; high -= STRIDE) {
    const query = matching(db, filter, Math.max(high - STRIDE + 1, first), high).select('id');
    const rows = await query.orderBy('id', 'desc').limit(Math.min(wanted, STRIDE)).execute();
    start = Number(rows.at(-1)?.id ?? start);
    wanted -= rows.length;
    await setImmediate();
  }
  return start;
}

/** Which of these `started` records are still there, because their calls have not ended. */
export async function stillStarted(store: Store, ids: readonly number[]): Promise<number[]> {
  if (ids.length === 0) return [];
  const db = await store.open(auditSchema);
  const rows = await db.selectFrom('audit').select('id').where('id', 'in', ids).execute();
  return rows.map(({ id }) => Number(id));
}

export interface ReadOptions {
  /** Only the last so many. */
  limit?: number | undefined;
  /** Only records with a lower id, for paging back. */
  before?: number | undefined;
  /** Only records with a higher id. */
  after?: number | undefined;
  /** Goes on with new records until this aborts. */
  follow?: AbortSignal | undefined;
}

/** Matching records in pages, the oldest first. */
export async function* readAudit(
  store: Store,
  filter: AuditFilter = {},
  options: ReadOptions = {},
): AsyncGenerator<AuditRecord[]> {
  const { limit, after = 0, before = Number.POSITIVE_INFINITY, follow } = options;
  const db = await store.open(auditSchema);
  const range = await idRange(db);
  let last = Math.min(range.last, before - 1);
  const first = Math.max(range.first, after + 1);
  let low = limit === undefined ? first : await startOfLast(db, filter, limit, first, last);
  while (!follow?.aborted) {
    if (low <= last) {
      const high = Math.min(low + STRIDE - 1, last);
      const rows = await matching(db, filter, low, high).selectAll().orderBy('id').limit(PAGE_ROWS).execute();
      low = Number(rows[PAGE_ROWS - 1]?.id ?? high) + 1;
      if (rows.length > 0) yield rows.map(toRecord);
      await setImmediate();
    } else {
      if (!follow) return;
      await setTimeout(POLL_MS);
      ({ last } = await idRange(db));
    }
  }
}
