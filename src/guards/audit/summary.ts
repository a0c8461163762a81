import { setImmediate } from 'node:timers/promises';
import type { Store } from '../../store/store.ts';
import { type AuditFilter, matching, STRIDE } from './query.ts';
import { auditSchema, idRange } from './table.ts';
import { type Figures, type Tally, tallyFor } from './tally.ts';

export const GROUPINGS = ['name', 'server', 'caller', 'client'] as const;
export type Grouping = (typeof GROUPINGS)[number];

export interface AuditSummary extends Figures {
  /** The tool, server, caller or client that these calls share. */
  name: string;
}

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
      tallyFor(tallies, label ?? '').add(outcome, duration, Number(calls));
    }
    await setImmediate();
  }
  return [...tallies]
    .map(([name, tally]) => ({ name, ...tally.figures() }))
    .sort((a, b) => b.count - a.count || (a.name < b.name ? -1 : 1));
}
