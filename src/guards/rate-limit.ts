import { aroundAction } from '../core/around.ts';
import { ToolError } from '../core/errors.ts';
import type { Middleware } from '../core/service.ts';
import type { Limit, RulesFor } from './policies.ts';

/** Calls are counted in this many slices of the period, so memory does not grow with the rate. */
const SLICES = 60;
const SWEEP_EVERY_MS = 60_000;

/** The calls of the last period. No stretch of that length ever holds more than the limit. */
class Window {
  readonly #slices: { opened: number; expires: number; calls: number }[] = [];
  #calls = 0;
  /** Counted calls that stopped for a question. Each may come back once without being counted again. */
  paused = 0;

  isEmpty(now: number): boolean {
    this.#forget(now);
    return this.#calls === 0;
  }

  /** Milliseconds until there is room for another call. */
  wait(limit: Limit, now: number): number {
    this.#forget(now);
    let remaining = this.#calls;
    if (remaining < limit.calls) return 0;
    const freeing = this.#slices.find(({ calls }) => {
      remaining -= calls;
      return remaining < limit.calls;
    });
    return (freeing?.expires ?? now) - now;
  }

  count({ period }: Limit, now: number): void {
    const last = this.#slices.at(-1);
    if (last && now - last.opened < period / SLICES) {
      last.calls++;
      last.expires = now + period;
    } else {
      this.#slices.push({ opened: now, expires: now + period, calls: 1 });
    }
    this.#calls++;
  }

  #forget(now: number): void {
    while (this.#slices[0] && this.#slices[0].expires <= now) this.#calls -= this.#slices.shift()?.calls ?? 0;
  }
}

/** Limits how often each caller calls: over everything, on one server and on one tool. */
export function rateLimit(rulesFor: RulesFor): Middleware {
  const scopes = new Map<string, Map<string, Window>>();
  let nextSweep = 0;

  function windowOf(scope: string, caller: string): Window {
    let callers = scopes.get(scope);
    if (!callers) {
      callers = new Map();
      scopes.set(scope, callers);
    }
    let window = callers.get(caller);
    if (!window) {
      window = new Window();
      callers.set(caller, window);
    }
    return window;
  }

  function sweep(now: number): void {
    nextSweep = now + SWEEP_EVERY_MS;
    for (const callers of scopes.values()) {
      for (const [caller, window] of callers) if (window.isEmpty(now)) callers.delete(caller);
    }
  }

  return aroundAction(async (call, next) => {
    const now = performance.now();
    if (now >= nextSweep) sweep(now);
    const counters = rulesFor(call).limits.map((limit) => ({
      limit,
      window: windowOf(limit.scope, call.caller.id),
    }));
    if (call.resume !== undefined && counters.every(({ window }) => window.paused > 0)) {
      for (const { window } of counters) window.paused--;
    } else {
      refuseIfFull(counters, now);
      for (const { limit, window } of counters) window.count(limit, now);
    }
    const outcome = await next();
    if (outcome.kind === 'input') for (const { window } of counters) window.paused++;
    return outcome;
  });
}

function refuseIfFull(counters: { limit: Limit; window: Window }[], now: number): void {
  let longest: { limit: Limit; wait: number } | undefined;
  for (const { limit, window } of counters) {
    const wait = window.wait(limit, now);
    if (wait > (longest?.wait ?? 0)) longest = { limit, wait };
  }
  if (!longest) return;
  throw new ToolError(`The rate limit of ${longest.limit.rate} for ${longest.limit.scope} is reached.`, {
    hint: `Nothing was done. Retry in ${Math.ceil(longest.wait / 1000)} s.`,
    code: 'rate_limited',
  });
}
