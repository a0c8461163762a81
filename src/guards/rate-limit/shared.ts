import { randomUUID } from 'node:crypto';
import type { Kysely } from 'kysely';
import { messageOf, ToolError } from '../../core/errors.ts';
import type { Store, StoreSchema } from '../../store/store.ts';
import { SWEEP_EVERY_MS, type Tallies, type Tally, tidy } from './tally.ts';

interface Row {
  /** A UUID, new with each write. */
  version: string;
  /** JSON: about 4 KB at most for each limit that the caller has met. */
  tally: string;
  expires_at: number;
}

type Tables = { rate_limits: Row & { caller: string } };

export const schema: StoreSchema<Tables> = {
  name: 'rate_limits',
  migrations: [
    (db) =>
      db.schema
        .createTable('rate_limits')
        .addColumn('caller', 'text', (column) => column.primaryKey())
        .addColumn('version', 'text', (column) => column.notNull())
        .addColumn('tally', 'text', (column) => column.notNull())
        .addColumn('expires_at', 'bigint', (column) => column.notNull())
        .execute(),
  ],
};

interface Turn {
  change(tally: Tally, now: number): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

interface Line {
  /** The row as this replica last saw it. */
  known: Row;
  waiting: Turn[];
  isWriting: boolean;
}

/**
 * Tallies that all replicas share. A caller's waiting calls are counted together, on the row as it was last
 * seen, and one statement writes the result unless the row has changed. So a batch takes one round trip, and no
 * replica holds a lock between statements.
 */
export function sharedTallies(store: Store): Tallies {
  const lines = new Map<string, Line>();
  let nextSweep = 0;

  async function write(caller: string, line: Line): Promise<void> {
    line.isWriting = true;
    try {
      const db = await store.open(schema);
      while (line.waiting.length > 0) {
        const now = Date.now();
        if (now >= nextSweep) sweep(db, now);
        const tally: Tally = new Map(JSON.parse(line.known.tally));
        const results = line.waiting.map(({ change }) => change(tally, now));
        const expiry = Math.ceil(tidy(tally, now));
        const row = { version: randomUUID(), tally: JSON.stringify([...tally]), expires_at: expiry };
        line.known = await swap(db, caller, line.known.version, row);
        if (line.known.version !== row.version) continue;
        for (const [index, turn] of line.waiting.splice(0, results.length).entries())
          turn.resolve(results[index]);
      }
    } catch (cause) {
      for (const turn of line.waiting.splice(0)) turn.reject(uncounted(cause));
    } finally {
      line.isWriting = false;
    }
  }

  function sweep(db: Kysely<Tables>, now: number): void {
    nextSweep = now + SWEEP_EVERY_MS;
    for (const [caller, line] of lines)
      if (!line.isWriting && line.known.expires_at < now) lines.delete(caller);
    // The next sweep finds what this one leaves.
    const expired = db.deleteFrom('rate_limits').where('expires_at', '<', now - SWEEP_EVERY_MS);
    expired.execute().catch(() => {});
  }

  return <T>(caller: string, change: (tally: Tally, now: number) => T) =>
    new Promise<T>((resolve, reject) => {
      const known = { version: '', tally: '[]', expires_at: 0 };
      const line = lines.get(caller) ?? { known, waiting: [], isWriting: false };
      lines.set(caller, line);
      line.waiting.push({ change, resolve: resolve as Turn['resolve'], reject });
      if (!line.isWriting) void write(caller, line);
    });
}

/** Writes `row` if the stored one has the expected version, and gives whichever is stored afterwards. */
function swap(db: Kysely<Tables>, caller: string, expected: string, row: Row): Promise<Row> {
  return db
    .insertInto('rate_limits')
    .values({ caller, ...row })
    .onConflict((conflict) =>
      conflict.column('caller').doUpdateSet((both) => {
        const newOrOld = (column: keyof Row) =>
          both
            .case()
            .when('rate_limits.version', '=', expected)
            .then(both.ref(`excluded.${column}`))
            .else(both.ref(`rate_limits.${column}`))
            .end();
        return {
          version: newOrOld('version').$castTo<string>(),
          tally: newOrOld('tally').$castTo<string>(),
          expires_at: newOrOld('expires_at').$castTo<number>(),
        };
      }),
    )
    .returning(['version', 'tally', 'expires_at'])
    .executeTakeFirstOrThrow();
}

function uncounted(cause: unknown): unknown {
  if (!(cause instanceof ToolError)) return cause;
  return new ToolError('The call was not run, because it could not be counted for the rate limit.', {
    hint: messageOf(cause),
    code: cause.code,
    retryable: cause.retryable,
  });
}
