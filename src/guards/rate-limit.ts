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
    const callers = scopes.get(scope) ?? scopes.set(scope, new Map()).get(scope);
    return (callers?.get(caller) ?? callers?.set(caller, new Window()).get(caller)) as Window;
  }

  function sweep(now: number): void {
    nextSweep = now + SWEEP_EVERY_MS;
    for (const callers of scopes.values()) {
      for (const [caller, window] of callers) if (window.isEmpty(now)) callers.delete(caller);
    }
  }

  return aroundAction((call, next) => {
    const { limits } = rulesFor(call);
    const now = performance.now();
    if (now >= nextSweep) sweep(now);
    let longest: { limit: Limit; wait: number } | undefined;
    for (const limit of limits) {
      const wait = windowOf(limit.scope, call.caller.id).wait(limit, now);
      if (wait > (longest?.wait ?? 0)) longest = { limit, wait };
    }
    if (longest) {
      throw new ToolError(`The rate limit of ${longest.limit.rate} for ${longest.limit.scope} is reached.`, {
        hint: `Nothing was done. Retry in ${Math.ceil(longest.wait / 1000)} s.`,
        code: 'rate_limited',
      });
    }
    for (const limit of limits) windowOf(limit.scope, call.caller.id).count(limit, now);
    return next();
  });
}
