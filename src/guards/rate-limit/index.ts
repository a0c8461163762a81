import { type Action, withDestination } from '../../core/around.ts';
import { failOrThrow } from '../../core/outcomes.ts';
import type { Middleware } from '../../core/service.ts';
import type { Store } from '../../store/store.ts';
import type { RulesFor } from '../policies.ts';
import { sharedTallies } from './shared.ts';
import { admit, pause, SWEEP_EVERY_MS, type Tallies, type Tally, tidy } from './tally.ts';

/** Limits how often each caller calls: over everything, on one server and on one tool. */
export function rateLimit(rulesFor: RulesFor, store: Store): Middleware {
  // On SQLite a read would wait for a write to the disk, only to be counted.
  const tallies = store.engine === 'postgres' ? sharedTallies(store) : localTallies();

  return withDestination(async (call, destination, inner) => {
    const { limits } = rulesFor(destination);
    if (limits.length === 0) return inner.handle<Action>(call);
    const { id } = call.caller;
    const isResumed = call.resume !== undefined || call.answers !== undefined;
    try {
      const verdict = tallies(id, (tally, now) => admit(tally, limits, isResumed, now));
      const refusal = verdict instanceof Promise ? await verdict : verdict;
      if (refusal) throw refusal;
      const outcome = await inner.handle<Action>(call);
      if (outcome.kind === 'input') await tallies(id, (tally) => pause(tally, limits));
      return outcome;
    } catch (error) {
      return failOrThrow(call.method, error);
    }
  });
}

function localTallies(): Tallies {
  const tallies = new Map<string, Tally>();
  let nextSweep = 0;
  return (caller, change) => {
    const now = performance.now();
    if (now >= nextSweep) {
      nextSweep = now + SWEEP_EVERY_MS;
      for (const [each, tally] of tallies) if (tidy(tally, now) === now) tallies.delete(each);
    }
    let tally = tallies.get(caller);
    if (!tally) {
      tally = new Map();
      tallies.set(caller, tally);
    }
    return change(tally, now);
  };
}
