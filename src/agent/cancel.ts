import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

/** Stops waiting for work that ignores its signal, `graceMs` after the signal aborts. */
export function unlessCancelled<T>(work: Promise<T>, signal: AbortSignal, graceMs = 0): Promise<T> {
  const settled = new AbortController();
  async function giveUp(): Promise<never> {
    if (!signal.aborted) await once(signal, 'abort', { signal: settled.signal });
    await sleep(graceMs, undefined, { signal: settled.signal });
    throw signal.reason;
  }
  return Promise.race([work, giveUp()]).finally(() => settled.abort());
}
