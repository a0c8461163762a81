import { setImmediate } from 'node:timers/promises';
import type { Kysely } from 'kysely';
import { type Duration, milliseconds } from '../../core/duration.ts';
import { messageOf } from '../../core/errors.ts';
import type { Log } from '../../core/log.ts';
import { type AuditTables, idRange } from './table.ts';

export interface PrunerOptions {
  log: Log;
  /** How long a record is kept, if the operator has said. */
  retention?(): Duration | undefined;
  /** By default a million. */
  maxRows?: number;
}

const PRUNE_ROWS = 4096;
const PRUNE_EVERY_MS = 60_000;
const THIRTY_DAYS = 30 * 86_400_000;

/** Keeps the audit log within its limits of age and rows. */
export class Pruner {
  readonly #options: PrunerOptions;
  #pruning: Promise<void> | undefined;
  #pruned = { time: 0, id: 0 };
  #isClosed = false;

  constructor(options: PrunerOptions) {
    this.#options = options;
  }

  /** `last` is the id of the newest record. */
  runIfDue(db: Kysely<AuditTables>, last: number): void {
    const { log, maxRows = 1_000_000 } = this.#options;
    const isDue =
      last - this.#pruned.id >= Math.min(PRUNE_ROWS, maxRows / 100) ||
      Date.now() - this.#pruned.time > PRUNE_EVERY_MS;
    if (!isDue || this.#pruning) return;
    this.#pruned = { time: Date.now(), id: last };
    this.#pruning = this.#prune(db, last - maxRows)
      .catch((error: unknown) => log.warn('Old audit records were not removed', { reason: messageOf(error) }))
      .finally(() => {
        this.#pruning = undefined;
      });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#pruning;
  }

  async #prune(db: Kysely<AuditTables>, lastSurplus: number): Promise<void> {
    const oldest = Math.floor(Date.now() - (await this.#retention(db)));
    do {
      const { first } = await idRange(db);
      const { numDeletedRows } = await db
        .deleteFrom('audit')
        .where('id', '<', first + 2 * PRUNE_ROWS)
        .where((row) => row.or([row('id', '<=', lastSurplus), row('time', '<', oldest)]))
        .executeTakeFirstOrThrow();
      if (numDeletedRows === 0n) return;
      await setImmediate();
    } while (!this.#isClosed);
  }

  /** All of a user's servers share one store, and one with no setting must not remove what another is to keep. */
  async #retention(db: Kysely<AuditTables>): Promise<number> {
    const own = this.#options.retention?.();
    const stored = await db.selectFrom('audit_counter').select('retention').executeTakeFirstOrThrow();
    if (own === undefined) return Math.max(stored.retention ?? 0, THIRTY_DAYS);
    const retention = milliseconds(own);
    if (retention !== stored.retention) await db.updateTable('audit_counter').set({ retention }).execute();
    return retention;
  }
}
