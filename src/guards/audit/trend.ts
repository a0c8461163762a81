import { setImmediate } from 'node:timers/promises';
import { type Kysely, sql } from 'kysely';
import type { Store } from '../../store/store.ts';
import { type AuditFilter, matching, STRIDE } from './query.ts';
import type { AuditSummary } from './summary.ts';
import { type AuditTables, auditSchema, idRange } from './table.ts';
import { type Figures, Tally, tallyFor } from './tally.ts';

/** Tools past this many are counted in the totals, but not on their own. */
const MAX_TOOLS = 2000;
const TALLIES_A_TURN = 20;

/** `steps` periods of `step` milliseconds, the first of which begins at `since`. All are whole numbers. */
export interface Periods {
  since: number;
  step: number;
  steps: number;
}

export interface TrendFigures {
  /** The share of the log that has been read, the newest first; 1 once the figures are complete. */
  progress: number;
  total: Figures;
  periods: Figures[];
  /** Only the calls that ran. */
  tools: AuditSummary[];
}

/** Figures on the calls that have ended, over time and by tool. Each record is read once, however often it is asked. */
export class Trend {
  readonly #store: Store;
  readonly #filter: AuditFilter;
  readonly #periods: Periods;
  readonly #total = new Tally();
  readonly #byPeriod = new Map<number, Tally>();
  readonly #byTool = new Map<string, Tally>();
  /** The ids that have been counted. */
  #counted: { low: number; high: number } | undefined;
  #reading: Promise<TrendFigures> | undefined;

  constructor(store: Store, filter: AuditFilter, periods: Periods) {
    const { since, step, steps } = periods;
    this.#store = store;
    this.#filter = { ...filter, since, until: since + step * steps };
    this.#periods = periods;
  }

  /** Reads on for about `patience` milliseconds at most, and gives the figures so far. */
  read(patience: number): Promise<TrendFigures> {
    this.#reading ??= this.#advance(performance.now() + patience).finally(() => {
      this.#reading = undefined;
    });
    return this.#reading;
  }

  async #advance(deadline: number): Promise<TrendFigures> {
    const db = await this.#store.open(auditSchema);
    const { first, last } = await idRange(db);
    this.#counted ??= { low: last + 1, high: last };
    const counted = this.#counted;
    const left = (): number => Math.max(last - counted.high, 0) + Math.max(counted.low - first, 0);
    while (left() > 0) {
      const low = counted.high < last ? counted.high + 1 : counted.low - STRIDE;
      const high = Math.min(low + STRIDE - 1, last);
      await this.#count(db, low, high);
      counted.low = Math.min(counted.low, low);
      counted.high = Math.max(counted.high, high);
      await setImmediate();
      if (performance.now() >= deadline) break;
    }

    const periods = Array.from({ length: this.#periods.steps }, (_, at) => tallyFor(this.#byPeriod, at));
    for (const [index, tally] of [...periods, ...this.#byTool.values()].entries()) {
      tally.figures();
      if (index % TALLIES_A_TURN === 0) await setImmediate();
    }
    return {
      progress: 1 - left() / Math.max(last - first + 1, left(), 1),
      total: this.#total.figures(),
      periods: periods.map((tally) => tally.figures()),
      tools: [...this.#byTool].map(([name, tally]) => ({ name, ...tally.figures() })),
    };
  }

  async #count(db: Kysely<AuditTables>, low: number, high: number): Promise<void> {
    const { since, step } = this.#periods;
    const groups = await matching(db, this.#filter, low, high)
      // A `started` record is replaced when its call ends, and an `asked` one is followed by another.
      .where('outcome', 'in', ['ok', 'error', 'refused'])
      .select([
        // Literals, since SQLite binds a number as a float and would not divide in whole numbers.
        sql<number>`(${sql.ref('time')} - ${sql.lit(since)}) / ${sql.lit(step)}`.as('period'),
        'name',
        'method',
        'outcome',
        // One text is read much faster than a row for each call.
        sql<string>`string_agg(cast(cast(round(coalesce(duration, 0) * 100) as bigint) as text), ' ')`.as(
          'hundredths',
        ),
      ])
      .groupBy(['period', 'name', 'method', 'outcome'])
      .execute();
    for (const { period, name, method, outcome, hundredths } of groups) {
      const tallies = [this.#total, tallyFor(this.#byPeriod, Number(period))];
      const hasRoom = this.#byTool.size < MAX_TOOLS || this.#byTool.has(name);
      if (method === 'tools/call' && outcome !== 'refused' && hasRoom)
        tallies.push(tallyFor(this.#byTool, name));
      for (const duration of hundredths.split(' ')) {
        for (const tally of tallies) tally.add(outcome, Number(duration) / 100, 1);
      }
    }
  }
}
