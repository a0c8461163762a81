import { setImmediate } from 'node:timers/promises';

/** Long work that yields wherever the event loop may have a turn. */
export type Steps<T> = Generator<void, T>;

export function atOnce<T>(steps: Steps<T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Short work, which never yields, costs no promise. */
export function inTurns<T>(steps: Steps<T>): T | Promise<T> {
  const step = steps.next();
  return step.done ? step.value : setImmediate().then(() => inTurns(steps));
}
