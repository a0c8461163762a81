import { z } from 'zod';
import { type AuditFilter, type AuditRecord, readAudit, stillStarted } from '../guards/audit/query.ts';
import type { AuditSummary } from '../guards/audit/summary.ts';
import { auditSchema, idRange, MAX_LABEL_LENGTH, OUTCOMES } from '../guards/audit/table.ts';
import { type Periods, Trend, type TrendFigures } from '../guards/audit/trend.ts';
import type { Store } from '../store/store.ts';

const MINUTE = 60_000;
const RANGES = {
  hour: { step: MINUTE, steps: 60 },
  day: { step: 30 * MINUTE, steps: 48 },
  week: { step: 180 * MINUTE, steps: 56 },
  month: { step: 720 * MINUTE, steps: 60 },
};

const PAGE_ROWS = 50;
const RANKED = 5;
/** A long count is answered in parts, each after about this long. */
const PATIENCE_MS = 250;
const MAX_TRENDS = 8;
/** A count begins anew this often, to forget the records that have been pruned. */
const RECOUNT_MS = 10 * MINUTE;

const part = z
  .string()
  .max(MAX_LABEL_LENGTH)
  .refine((text) => !text.includes('\0'), 'A filter cannot hold a NUL character');
export const SELECTION = z.object({
  range: z.enum(['hour', 'day', 'week', 'month']),
  /** The browser's minutes behind UTC, so that periods begin at its midnight. */
  zone: z.int().min(-1440).max(1440),
  outcome: z.enum([...OUTCOMES, '']),
  name: part,
  server: part,
  caller: part,
});
export type Selection = z.infer<typeof SELECTION>;

export const PAGE = SELECTION.extend({
  before: z.int().optional(),
  /** The `last` of the previous answer, to get only what is new. */
  after: z.int().optional(),
  /** The ids of `started` records that are on show. */
  started: z.array(z.int()).max(PAGE_ROWS).default([]),
});

/** The arguments are text, so that invisible characters are spelled out in their keys too. */
export type ShownRecord = Omit<AuditRecord, 'arguments'> & { arguments: string | null };

export interface Records {
  /** The newest first. */
  records: ShownRecord[];
  size: number;
  hasMore: boolean;
  last: number;
  /** Those of the given ids that have not been replaced by their call's end. */
  started: number[];
}

export interface Overview extends Periods, Omit<TrendFigures, 'tools'> {
  slowest: AuditSummary[];
  failing: AuditSummary[];
}

function periodsOf({ range, zone }: Selection): Periods {
  const { step, steps } = RANGES[range];
  const shift = zone * MINUTE;
  return { since: (Math.floor((Date.now() - shift) / step) - steps + 1) * step + shift, step, steps };
}

function filterOf({ outcome, name, server, caller }: Selection): AuditFilter {
  const holding = (text: string): string | undefined => (text.trim() ? `*${text.trim()}*` : undefined);
  const outcomes = outcome ? [outcome] : undefined;
  return { outcomes, name: holding(name), server: holding(server), caller: holding(caller) };
}

export async function listRecords(store: Store, page: z.infer<typeof PAGE>): Promise<Records> {
  const { last } = await idRange(await store.open(auditSchema));
  const filter = { ...filterOf(page), since: periodsOf(page).since };
  const bounds = { limit: PAGE_ROWS + 1, after: page.after, before: page.before ?? last + 1 };
  const records: AuditRecord[] = [];
  for await (const found of readAudit(store, filter, bounds)) records.push(...found);
  return {
    records: records
      .slice(-PAGE_ROWS)
      .reverse()
      .map((record) => ({
        ...record,
        arguments: record.arguments === null ? null : JSON.stringify(record.arguments, null, 2),
      })),
    size: PAGE_ROWS,
    hasMore: records.length > PAGE_ROWS,
    last,
    started: await stillStarted(store, page.started),
  };
}

/** Keeps the counts of the selections in use, so that asking again reads only what is new. */
export function overviews(store: Store): (selection: Selection) => Promise<Overview> {
  const trends = new Map<string, Trend>();
  return async (selection) => {
    const [filter, periods] = [filterOf(selection), periodsOf(selection)];
    const key = JSON.stringify([filter, periods, Math.floor(Date.now() / RECOUNT_MS)]);
    const trend = trends.get(key) ?? new Trend(store, filter, periods);
    trends.delete(key);
    trends.set(key, trend);
    for (const unused of [...trends.keys()].slice(0, -MAX_TRENDS)) trends.delete(unused);

    const { tools, ...figures } = await trend.read(PATIENCE_MS);
    const top = (measure: (tool: AuditSummary) => number): AuditSummary[] =>
      tools
        .filter((tool) => measure(tool) > 0)
        .sort((a, b) => measure(b) - measure(a) || (a.name < b.name ? -1 : 1))
        .slice(0, RANKED);
    return {
      ...periods,
      ...figures,
      slowest: top(({ p95 }) => p95 ?? 0),
      failing: top(({ errors }) => errors),
    };
  };
}
