import type { CallToolResult } from '@modelcontextprotocol/server';
import { digest } from '../core/json.ts';
import type { WantedCall } from './calls.ts';

const MAX_RUNS = 3;
/** A read whose answer keeps changing may be waiting for something. */
const MAX_RUNS_WHILE_CHANGING = 8;

/** Notices a model that goes round in circles: it repeats calls, and tries nothing new in between. */
export class Repeats {
  readonly #seen = new Set<string>();
  readonly #since = new Map<string, { runs: number; sameAnswers: number; answer?: string }>();

  /** Counts a step. Gives the call to stop at, if there is one. */
  beginStep(calls: readonly WantedCall[]): WantedCall | undefined {
    if (calls.some(({ fingerprint }) => !this.#seen.has(fingerprint))) this.#since.clear();
    for (const { fingerprint } of calls) this.#seen.add(fingerprint);
    return calls.find((call) => this.isUsedUp(call));
  }

  /** Equal calls side by side, as for three dice, count once. */
  endStep(results: ReadonlyMap<WantedCall, CallToolResult>): void {
    const distinct = new Map([...results].map(([call, result]) => [call.fingerprint, { call, result }]));
    for (const [fingerprint, { call, result }] of distinct) {
      const before = this.#since.get(fingerprint);
      const answer = call.isRead && !result.isError ? digest([result.content, result.structuredContent]) : '';
      const sameAnswers = before?.answer === answer ? before.sameAnswers + 1 : 1;
      this.#since.set(fingerprint, { runs: (before?.runs ?? 0) + 1, sameAnswers, answer });
    }
  }

  isUsedUp({ fingerprint }: WantedCall): boolean {
    const { runs = 0, sameAnswers = 0 } = this.#since.get(fingerprint) ?? {};
    return sameAnswers >= MAX_RUNS || runs >= MAX_RUNS_WHILE_CHANGING;
  }
}
