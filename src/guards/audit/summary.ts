import { setImmediate } from 'node:timers/promises';
import type { Store } from '../../store/store.ts';
import { type AuditFilter, matching, STRIDE } from './query.ts';
import { auditSchema, idRange } from './table.ts';

export const GROUPINGS = ['name', 'server', 'caller', 'client'] as const;
export type Grouping = (typeof GROUPINGS)[number];

export interface AuditSummary {
  /** The tool, server, caller or client that these calls share. */
  name: string;
  count: number;
  errors: number;
  refused: number;
  /** Milliseconds, over the calls that ran to an end. */
  p50: number | null;
  p95: number | null;
}

type Tally = Pick<AuditSummary, 'count' | 'errors' | 'refused'> & { durations: Map<number, number> };

/** The busiest first. A call that asked questions counts once, by its last round. */
export async function summariseAudit(
  store: Store,
  filter: AuditFilter = {},
  by: Grouping = 'name',
): Promise<AuditSummary[]> {
  const db = await store.open(auditSchema);
  const { first, last } = await idRange(db);
  const tallies = new Map<string, Tally>();
  for (let low = first; low <= last; low += STRIDE) {
    const groups = await matching(db, filter, low, Math.min(low + STRIDE - 1, last))
      .where('outcome', '!=', 'asked')
      .select((row) => [row.ref(by).as('label'), 'outcome', 'duration', row.fn.countAll().as('calls')])
      .groupBy(['duration', by, 'outcome'])
      .execute();
    for (const { label, outcome, duration, calls } of groups) {
      const tally = tallies.get(label ?? '') ?? { count: 0, errors: 0, refused: 0, durations: new Map() };
      tallies.set(label ?? '', tally);
      const count = Number(calls);
      tally.count += count;
      if (outcome === 'error') tally.errors += count;
      if (outcome === 'refused') tally.refused += count;
      else if (duration !== null) tally.durations.set(duration, (tally.durations.get(duration) ?? 0) + count);
    }
    await setImmediate();
  }
  return [...tallies]
    .map(([name, { durations, ...counts }]) => {
      const sorted = [...durations].sort(([a], [b]) => a - b);
      return { name, ...counts, p50: percentile(sorted, 50), p95: percentile(sorted, 95) };
    })
    .sort((a, b) => b.count - a.count || (a.name < b.name ? -1 : 1));
}

/** By nearest rank, so that the figure is the duration of a real call. */
function percentile(sorted: [duration: number, count: number][], percent: number): number | null {
  let rank = Math.ceil((sorted.reduce((total, [, count]) => total + count, 0) * percent) / 100);
  for (const [duration, count] of sorted) {
    rank -= count;
    if (rank <= 0) return duration;
  }
  return null;
}
