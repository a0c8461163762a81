import { ToolError } from '../../core/errors.ts';
import type { Limit } from '../policies.ts';

/** Calls are counted in this many slices of the period, so memory does not grow with the rate. */
const SLICES = 60;
export const SWEEP_EVERY_MS = 60_000;

/** The calls of the last period. No stretch of that length ever holds more than the limit. */
interface Window {
  slices: { opened: number; expires: number; calls: number }[];
  calls: number;
  /** Counted calls that stopped for a question. Each may come back once without being counted again. */
  paused: number;
}

/** One caller's windows, by the scope of their limit. Plain data, so that it can be stored. */
export type Tally = Map<string, Window>;

/** Changes a caller's tally, with nothing else changing it meanwhile. `change` may be run more than once. */
export type Tallies = <T>(caller: string, change: (tally: Tally, now: number) => T) => T | Promise<T>;

/** Counts a call, or gives the reason to refuse it. */
export function admit(tally: Tally, limits: Limit[], isResumed: boolean, now: number): ToolError | undefined {
  const counters = limits.map((limit) => ({ limit, window: windowOf(tally, limit) }));
  if (isResumed && counters.every(({ window }) => window.paused > 0)) {
    for (const { window } of counters) window.paused--;
    return undefined;
  }
  let longest: { limit: Limit; wait: number } | undefined;
  for (const { limit, window } of counters) {
    const wait = waitFor(window, limit, now);
    if (wait > (longest?.wait ?? 0)) longest = { limit, wait };
  }
  if (longest) {
    return new ToolError(`The rate limit of ${longest.limit.rate} for ${longest.limit.scope} is reached.`, {
      hint: `Nothing was done. Retry in ${Math.ceil(longest.wait / 1000)} s.`,
      code: 'rate_limited',
    });
  }
  for (const { limit, window } of counters) count(window, limit, now);
  return undefined;
}

export function pause(tally: Tally, limits: Limit[]): void {
  for (const limit of limits) windowOf(tally, limit).paused++;
}

/** Drops the windows that have emptied, and says when the last of the others will. */
export function tidy(tally: Tally, now: number): number {
  let emptyAt = now;
  for (const [scope, window] of tally) {
    forget(window, now);
    if (window.calls === 0) tally.delete(scope);
    emptyAt = Math.max(emptyAt, window.slices.at(-1)?.expires ?? now);
  }
  return emptyAt;
}

function windowOf(tally: Tally, { scope }: Limit): Window {
  let window = tally.get(scope);
  if (!window) {
    window = { slices: [], calls: 0, paused: 0 };
    tally.set(scope, window);
  }
  return window;
}

/** Milliseconds until there is room for another call. */
function waitFor(window: Window, limit: Limit, now: number): number {
  forget(window, now);
  let remaining = window.calls;
  if (remaining < limit.calls) return 0;
  const freeing = window.slices.find(({ calls }) => {
    remaining -= calls;
    return remaining < limit.calls;
  });
  return (freeing?.expires ?? now) - now;
}

function count(window: Window, { period }: Limit, now: number): void {
  const last = window.slices.at(-1);
  if (last && now - last.opened < period / SLICES) {
    last.calls++;
    // Another replica's clock may be a little ahead.
    last.expires = Math.max(last.expires, now + period);
  } else {
    window.slices.push({ opened: now, expires: now + period, calls: 1 });
  }
  window.calls++;
}

function forget(window: Window, now: number): void {
  const { slices } = window;
  while (slices[0] && slices[0].expires <= now) window.calls -= slices.shift()?.calls ?? 0;
}
