import type { Kysely } from 'kysely';
import { ToolError } from '../core/errors.ts';
import { JOB_RETENTION_MS, UNFINISHED } from '../core/jobs.ts';
import { MiB } from '../core/limits.ts';
import type { Progress } from '../core/service.ts';
import { signingKey } from '../store/signing-key.ts';
import type { Store } from '../store/store.ts';
import { decrypt, encrypt } from './cipher.ts';
import { JOB_ID, LEASE_MS, type Step } from './steps.ts';
import { jobsSchema, MAX_PROGRESS_LENGTH, type Row, SUMMARY, type Summary } from './table.ts';

const MAX_UNFINISHED = 10_000;
const MAX_UNFINISHED_OF_CALLER = 1000;
const MAX_ENDED_OF_CALLER = 10_000;
/** For a caller's unfinished jobs, and again for those that have ended. */
const MAX_BYTES_OF_CALLER = 256 * MiB;
const BATCH = 500;

export type NewRow = Pick<
  Row,
  'id' | 'caller' | 'kind' | 'origin' | 'tool' | 'idempotent' | 'worker' | 'work'
>;

/** The table of jobs. It is the truth on both engines: a queue only says which row to look at. */
export class Records {
  readonly #store: Store;
  #key: Buffer | undefined;
  #isClosed = false;

  constructor(store: Store) {
    this.#store = store;
  }

  /** `onAdmitted` is called once there is room: an error before it means that nothing was stored. */
  async add(given: NewRow, onAdmitted: () => void): Promise<void> {
    const now = Date.now();
    const size = sizeOf({ work: given.work, report: null });
    await (await this.#open()).transaction().execute(async (transaction) => {
      const loads = await transaction
        .selectFrom('jobs')
        .select(({ fn }) => ['caller', fn.countAll<number>().as('count'), fn.sum<number>('size').as('bytes')])
        .where('status', 'in', UNFINISHED)
        .groupBy('caller')
        .execute();
      const own = loads.find(({ caller }) => caller === given.caller) ?? { count: 0, bytes: 0 };
      if (own.count >= MAX_UNFINISHED_OF_CALLER || own.bytes + size > MAX_BYTES_OF_CALLER)
        throw full(`${own.count} of yours`);
      if (loads.reduce((sum, { count }) => sum + count, 0) >= MAX_UNFINISHED) throw full(MAX_UNFINISHED);
      onAdmitted();
      const times = { created_at: now, ...stamps(now), lease_until: now + LEASE_MS };
      await transaction
        .insertInto('jobs')
        .values({
          ...this.#withWork(encrypt, given.id, given),
          ...times,
          status: 'queued',
          size,
          crashes: 0,
          turn: 0,
          revision: 0,
        })
        .execute();
    });
  }

  /** A caller's own job, without the call that it makes, which may be megabytes long. */
  async find(id: string, caller: string): Promise<Summary | undefined> {
    if (!JOB_ID.test(id)) return undefined;
    const query = (await this.#open()).selectFrom('jobs').select(SUMMARY);
    return query.where((where) => where.and({ id, caller })).executeTakeFirst();
  }

  async findQueued(id: string): Promise<Row | undefined> {
    const query = (await this.#open()).selectFrom('jobs').selectAll();
    const row = await query.where((where) => where.and({ id, status: 'queued' })).executeTakeFirst();
    return row && this.#withWork(decrypt, id, row);
  }

  /** Takes one step with the row locked. Gives the new row, or nothing if the step did not apply. */
  async change(id: string, step: Step): Promise<Row | undefined> {
    return (await this.#open()).transaction().execute(async (transaction) => {
      const update = transaction.updateTable('jobs').where('id', '=', id);
      // Writing the row first locks it on every engine.
      const stored = await update.set({ id }).returningAll().executeTakeFirst();
      const row = stored && this.#withWork(decrypt, id, stored);
      const changes = row && step(row);
      if (!changes) return undefined;
      const size = sizeOf({ ...row, ...changes });
      const all = { ...changes, ...stamps(Date.now()), size, revision: row.revision + 1 };
      await update.set(this.#withWork(encrypt, id, all)).execute();
      return { ...row, ...all };
    });
  }

  async report({ id, turn }: Pick<Row, 'id' | 'turn'>, update: Progress): Promise<void> {
    const progress = JSON.stringify({ ...update, message: update.message?.slice(0, MAX_PROGRESS_LENGTH) });
    await (await this.#open())
      .updateTable('jobs')
      .set((column) => ({ progress, ...stamps(Date.now()), revision: column('revision', '+', 1) }))
      .where((where) => where.and({ id, turn, status: 'running' }))
      .execute();
  }

  /** Extends the leases of these jobs, and gives those that the worker still holds. */
  async renew(worker: string, ids: string[]): Promise<Pick<Row, 'id' | 'turn'>[]> {
    return (await this.#open())
      .updateTable('jobs')
      .set({ lease_until: Date.now() + LEASE_MS })
      .where((where) => where.and({ worker, status: 'running' }))
      .where('id', 'in', ids)
      .returning(['id', 'turn'])
      .execute();
  }

  /** Running jobs whose process has gone silent. */
  async lapsed(): Promise<Pick<Row, 'id' | 'lease_until'>[]> {
    return (await this.#open())
      .selectFrom('jobs')
      .select(['id', 'lease_until'])
      .where('status', '=', 'running')
      .where('lease_until', '<', Date.now())
      .limit(BATCH)
      .execute();
  }

  /** Queued jobs that have waited long, unless they are another process's, which is merely busy. */
  async stranded(worker: string, kinds: string[], origin?: string): Promise<Pick<Row, 'id' | 'kind'>[]> {
    const db = await this.#open();
    const busy = db.selectFrom('jobs').select('worker').where('status', '=', 'running');
    return db
      .selectFrom('jobs')
      .select(['id', 'kind'])
      .where('status', '=', 'queued')
      .where('lease_until', '<', Date.now())
      .where('kind', 'in', kinds)
      .where((where) => where.and({ origin }))
      .where((where) => where('worker', 'is', null).or('worker', '=', worker).or('worker', 'not in', busy))
      .orderBy('created_at')
      .limit(BATCH)
      .execute();
  }

  async revisions(ids: string[]): Promise<Map<string, number>> {
    const found = new Map<string, number>();
    const query = (await this.#open()).selectFrom('jobs').select(['id', 'revision']);
    for (let start = 0; start < ids.length; start += BATCH) {
      const rows = await query.where('id', 'in', ids.slice(start, start + BATCH)).execute();
      for (const { id, revision } of rows) found.set(id, revision);
    }
    return found;
  }

  /** Deletes a batch of what has expired, and of each caller's oldest ended jobs beyond the limits. */
  async prune(): Promise<number> {
    const db = await this.#open();
    const ranked = db
      .selectFrom('jobs')
      .select(({ fn }) => {
        const soFar = (name: string, column: 'id' | 'size') =>
          fn
            .agg<number>(name, [column])
            .over((over) => over.partitionBy('caller').orderBy('updated_at', 'desc').orderBy('id'));
        return ['id', soFar('count', 'id').as('place'), soFar('sum', 'size').as('bytes')];
      })
      .where('status', 'not in', UNFINISHED)
      .as('ranked');
    const surplus = db
      .selectFrom(ranked)
      .select('id')
      .where((where) => where('place', '>', MAX_ENDED_OF_CALLER).or('bytes', '>', MAX_BYTES_OF_CALLER));
    const expired = db
      .selectFrom('jobs')
      .select('id')
      .where('status', '!=', 'running')
      .where('expires_at', '<', Date.now());
    const { numDeletedRows } = await db
      .deleteFrom('jobs')
      .where((where) => where('id', 'in', expired.limit(BATCH)).or('id', 'in', surplus.limit(BATCH)))
      .executeTakeFirstOrThrow();
    return Number(numDeletedRows);
  }

  /** A late write would open the store again. */
  close(): void {
    this.#isClosed = true;
  }

  async #open(): Promise<Kysely<{ jobs: Row }>> {
    if (this.#isClosed) throw new ToolError('The server is shutting down.', { hint: 'Try again shortly.' });
    this.#key ??= await signingKey(this.#store, 'jobs');
    return this.#store.open(jobsSchema);
  }

  #withWork<Columns extends Partial<Row>>(convert: typeof encrypt, id: string, columns: Columns): Columns {
    return columns.work ? { ...columns, work: convert(this.#key as Buffer, id, columns.work) } : columns;
  }
}

function stamps(now: number): Pick<Row, 'updated_at' | 'expires_at'> {
  return { updated_at: now, expires_at: now + JOB_RETENTION_MS };
}

function sizeOf({ work, report }: Pick<Row, 'work' | 'report'>): number {
  return Buffer.byteLength(work ?? '') + Buffer.byteLength(report ?? '');
}

function full(count: number | string): ToolError {
  return new ToolError(`The queue of jobs is full: ${count} have not finished.`, {
    hint: 'Nothing was done. Wait for some to end, or cancel them.',
    code: 'server_busy',
  });
}
