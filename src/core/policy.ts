import type { Duration } from './duration.ts';
import { UsageError } from './errors.ts';

/** Calls in a period, such as `"6000/min"`, `"10/s"` and `"100/5m"`. */
export type Rate = string;

/** The settings that can differ from tool to tool. */
export interface ToolPolicy {
  /** How long a call may go without ending or reporting progress. */
  timeout?: Duration | undefined;
  /** How far progress can extend a call. */
  maxTimeout?: Duration | undefined;
  /** Further tries of a read or an idempotent tool after a fault that may pass. */
  retries?: number | undefined;
  /** Counted for each caller, over all that the setting covers: everything, one server or one tool. */
  rateLimit?: Rate | false | undefined;
  /** `auto` follows the tool's effect. */
  approval?: 'auto' | 'required' | 'skip' | undefined;
  /** Whether tools that are not reads accept a `requestId`. */
  idempotency?: boolean | undefined;
  /** Masks phone numbers, id numbers, cards and e-mail addresses in results. */
  maskPersonalData?: boolean | undefined;
  /** A longer result is cut, and the rest can be fetched in pages. */
  maxOutputTokens?: number | false | undefined;
}

/** The settings of the guards for one server. */
export interface Policy extends ToolPolicy {
  /** How many calls one server runs at once. */
  concurrency?: number | undefined;
  /** How many more may wait for their turn. */
  queue?: number | undefined;
  /** By tool name, with `*` for any run of characters. The more specific pattern wins. */
  tools?: Record<string, ToolPolicy> | undefined;
}

/** The settings of the guards for all servers. */
export interface GlobalPolicy extends Policy {
  /** How long a request for approval, and then the approval, stays good. */
  approvalExpiry?: Duration | undefined;
  /** How long the audit log keeps a record. */
  auditRetention?: Duration | undefined;
}

const PERIODS: [unit: RegExp, milliseconds: number][] = [
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
];

/** `period` is in milliseconds. */
export function parseRate(rate: Rate): { calls: number; period: number } {
  const [, calls, count, unit = ''] =
    /^(\d+) ?\/ ?(\d*) ?([a-z]+)$/.exec(String(rate).trim().toLowerCase()) ?? [];
  const period = Number(count || 1) * (PERIODS.find(([name]) => name.test(unit))?.[1] ?? 0);
  if (Number(calls) > 0 && period > 0) return { calls: Number(calls), period };
  throw new UsageError(`${JSON.stringify(rate)} is not a rate.`, {
    hint: 'Write calls per period, such as "10/s", "6000/min" or "100/5m", or false for no limit.',
  });
}
