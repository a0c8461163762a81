import { existsSync, writeFileSync } from 'node:fs';
import type { Effect } from '../core/service.ts';
import type { ServerStatus } from '../core/supervised.ts';
import type { Store, StoreSchema } from './store.ts';

export const HEARTBEAT_MS = 5000;
/** A process that has been silent this long was killed, or its machine is asleep. */
const SILENT_MS = 4 * HEARTBEAT_MS;
const FORGET_MS = 60 * 60_000;
const MAX_PROCESSES = 100;

export const MAX_SERVERS = 200;
export const MAX_OFFERS = 1000;
export const MAX_NAME_LENGTH = 200;
export const MAX_TEXT_LENGTH = 1000;

export interface ServerReport extends Pick<ServerStatus, 'state' | 'protocol'> {
  name: string;
  restarts: number;
  lastError: string | undefined;
  /** Absent until the server has been listed. */
  catalog: { digest: string; tools: number; tokens: number } | undefined;
}

export interface ProcessReport {
  id: string;
  machine: string;
  pid: number;
  folder: string;
  /** Absent on stdio. */
  url: string | undefined;
  /** On stdio, the name that the host gives itself. */
  host: string | undefined;
  startedAt: number;
  servers: ServerReport[];
}

/** A tool, a resource or a prompt. */
export interface Offer {
  name: string;
  description: string;
  effect?: Effect | undefined;
  /** What its definition takes of a model's context, as an estimate. */
  tokens: number;
}

export type Catalog = Record<'tools' | 'resources' | 'prompts', { items: Offer[]; hasMore: boolean }>;

interface Tables {
  /** `report` is JSON with up to MAX_SERVERS servers. */
  serving_processes: { id: string; report: string; seen_at: number; has_stopped: number };
  /** JSON with up to MAX_OFFERS of each kind. Processes that offer the same share a row. */
  serving_catalogs: { digest: string; catalog: string; seen_at: number };
}

export const schema: StoreSchema<Tables> = {
  name: 'serving',
  migrations: [
    async (db) => {
      await db.schema
        .createTable('serving_processes')
        .addColumn('id', 'text', (column) => column.primaryKey())
        .addColumn('seen_at', 'bigint', (column) => column.notNull())
        .addColumn('has_stopped', 'integer', (column) => column.notNull())
        .addColumn('report', 'text', (column) => column.notNull())
        .execute();
      await db.schema
        .createTable('serving_catalogs')
        .addColumn('digest', 'text', (column) => column.primaryKey())
        .addColumn('seen_at', 'bigint', (column) => column.notNull())
        .addColumn('catalog', 'text', (column) => column.notNull())
        .execute();
    },
  ],
};

/** A process that uses its catalogs saves them again this often, so that they are not forgotten. */
export const RENEW_MS = FORGET_MS / 2;

const markerOf = (file: string): string => `${file}-console`;

/** Whether a console has ever been used with this store. It can be told without loading SQLite. */
export function wantsReports({ engine, file }: Store): boolean {
  return engine === 'postgres' || (file !== undefined && existsSync(markerOf(file)));
}

/** The store must have been opened. */
export function askForReports({ file }: Store): void {
  if (file !== undefined) writeFileSync(markerOf(file), '', { mode: 0o600 });
}

export async function saveReport(store: Store, report: ProcessReport, hasStopped: boolean): Promise<void> {
  const db = await store.open(schema);
  const row = { report: JSON.stringify(report), seen_at: Date.now(), has_stopped: Number(hasStopped) };
  await db
    .insertInto('serving_processes')
    .values({ id: report.id, ...row })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
    .execute();
}

/** Also removes what nobody has reported for a long time. */
export async function saveCatalog(store: Store, digest: string, catalog: string): Promise<void> {
  const db = await store.open(schema);
  const now = Date.now();
  await db
    .insertInto('serving_catalogs')
    .values({ digest, catalog, seen_at: now })
    .onConflict((conflict) => conflict.column('digest').doUpdateSet({ seen_at: now }))
    .execute();
  for (const table of ['serving_processes', 'serving_catalogs'] as const) {
    await db
      .deleteFrom(table)
      .where('seen_at', '<', now - FORGET_MS - RENEW_MS)
      .execute();
  }
}

export interface ServingProcess extends ProcessReport {
  /** When it was last heard from; absent while it runs. */
  stoppedAt: number | undefined;
}

/** The processes that run, then those that stopped within the hour. The latest to start comes first. */
export async function servingProcesses(store: Store, now: number = Date.now()): Promise<ServingProcess[]> {
  const db = await store.open(schema);
  const rows = await db
    .selectFrom('serving_processes')
    .selectAll()
    .where('seen_at', '>', now - FORGET_MS)
    .orderBy('has_stopped')
    .orderBy('seen_at', 'desc')
    .limit(MAX_PROCESSES)
    .execute();
  return rows
    .map(({ report, seen_at, has_stopped }) => ({
      ...(JSON.parse(report) as ProcessReport),
      stoppedAt: has_stopped || seen_at < now - SILENT_MS ? seen_at : undefined,
    }))
    .sort((a, b) => Number(!b.stoppedAt) - Number(!a.stoppedAt) || b.startedAt - a.startedAt);
}

export async function readCatalog(store: Store, digest: string): Promise<Catalog | undefined> {
  const db = await store.open(schema);
  const query = db.selectFrom('serving_catalogs').select('catalog').where('digest', '=', digest);
  const row = await query.executeTakeFirst();
  return row && JSON.parse(row.catalog);
}
