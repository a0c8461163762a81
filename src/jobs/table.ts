import type { Job, JobStatus } from '../core/jobs.ts';
import type { Json } from '../core/json.ts';
import { MiB } from '../core/limits.ts';
import type { Call } from '../core/service.ts';
import type { StoreSchema } from '../store/store.ts';

export const MAX_WORK_BYTES = 4 * MiB;
export const MAX_PROGRESS_LENGTH = 1000;

/** The call to make. It cannot be masked, so it is stored encrypted, and erased as soon as the job ends. */
export interface Work
  extends Pick<Call<'tools/call'>, 'params' | 'caller' | 'client' | 'requestId' | 'resume' | 'answers'> {
  prepared?: Json | undefined;
}

/** What the last round gave, as it left the guards. */
export type Report = Pick<Job, 'questions' | 'result' | 'error'>;

export interface Row {
  /** 32 characters. */
  id: string;
  /** The caller's id, which its key or token bounds. */
  caller: string;
  /** A digest of `Background.kind`. */
  kind: string;
  /** A digest of how the process that accepted it was started. */
  origin: string;
  /** The name that the caller used: at most 64 characters. */
  tool: string;
  status: JobStatus;
  /** 1 if it may run again after a crash. */
  idempotent: number;
  crashes: number;
  /** Counts the runs. Only the latest may write, and its questions carry the number. */
  turn: number;
  /** Counts the changes that a caller can see. */
  revision: number;
  /** The process that queued or runs it, and until when that holds. */
  worker: string | null;
  lease_until: number;
  created_at: number;
  updated_at: number;
  expires_at: number;
  /** The bytes in `work` and `report`. */
  size: number;
  /** JSON, with a message of at most `MAX_PROGRESS_LENGTH`. */
  progress: string | null;
  /** JSON of at most `MAX_WORK_BYTES`. `Records` encrypts it on its way to the store. */
  work: string | null;
  /** JSON of at most `MAX_REPLY_BYTES`. */
  report: string | null;
}

/** The columns from which a `Job` is made and followed. */
export const SUMMARY = [
  ...(['id', 'tool', 'origin', 'status', 'revision', 'progress', 'report'] as const),
  ...(['created_at', 'updated_at', 'expires_at'] as const),
];
export type Summary = Pick<Row, (typeof SUMMARY)[number]>;

export const jobsSchema: StoreSchema<{ jobs: Row }> = {
  name: 'jobs',
  migrations: [
    async (db) => {
      let table = db.schema.createTable('jobs').addColumn('id', 'text', (column) => column.primaryKey());
      for (const name of ['caller', 'kind', 'origin', 'tool', 'status'])
        table = table.addColumn(name, 'text', (column) => column.notNull());
      for (const name of ['idempotent', 'crashes', 'turn', 'revision', 'size'])
        table = table.addColumn(name, 'integer', (column) => column.notNull());
      for (const name of ['lease_until', 'created_at', 'updated_at', 'expires_at'])
        table = table.addColumn(name, 'bigint', (column) => column.notNull());
      // The long columns come last, so that SQLite reads the others without passing through them.
      for (const name of ['worker', 'progress', 'report', 'work']) table = table.addColumn(name, 'text');
      await table.execute();
      await db.schema.createIndex('jobs_by_status').on('jobs').columns(['status', 'lease_until']).execute();
    },
  ],
};

export function jobOf(row: Summary): Job {
  return {
    id: row.id,
    tool: row.tool,
    status: row.status,
    createdAt: row.created_at,
    updatedAt: row.updated_at,
    expiresAt: row.expires_at,
    ...(row.progress && { progress: JSON.parse(row.progress) }),
    ...(row.report && (JSON.parse(row.report) as Report)),
  };
}

export function workOf(row: Row): Work {
  return JSON.parse(row.work as string);
}
