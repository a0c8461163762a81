import type { AuditOutcome } from './table.ts';

export interface Figures {
  count: number;
  errors: number;
  refused: number;
  /** Milliseconds, over the calls that ran to an end. */
  p50: number | null;
  p95: number | null;
}

/** Counts calls. Durations have three significant digits, so there are few distinct ones to keep. */
export class Tally {
  readonly #counts = { count: 0, errors: 0, refused: 0 };
  readonly #durations = new Map<number, number>();
  #figures: Figures | undefined;

  add(outcome: AuditOutcome, duration: number | null, count: number): void {
    this.#figures = undefined;
    this.#counts.count += count;
    if (outcome === 'error') this.#counts.errors += count;
    if (outcome === 'refused') this.#counts.refused += count;
    else if (duration !== null) this.#durations.set(duration, (this.#durations.get(duration) ?? 0) + count);
  }

  figures(): Figures {
    if (!this.#figures) {
      const sorted = Float64Array.from(this.#durations.keys()).sort();
      this.#figures = {
        ...this.#counts,
        p50: this.#percentile(sorted, 50),
        p95: this.#percentile(sorted, 95),
      };
    }
    return this.#figures;
  }

  /** By nearest rank, so that the figure is the duration of a real call. */
  #percentile(sorted: Float64Array, percent: number): number | null {
    let total = 0;
    for (const count of this.#durations.values()) total += count;
    let rank = Math.ceil((total * percent) / 100);
    for (const duration of sorted) {
      rank -= this.#durations.get(duration) ?? 0;
      if (rank <= 0) return duration;
    }
    return null;
  }
}

export function tallyFor<Key>(tallies: Map<Key, Tally>, key: Key): Tally {
  const tally = tallies.get(key) ?? new Tally();
  tallies.set(key, tally);
  return tally;
}
