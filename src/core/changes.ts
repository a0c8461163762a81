import type { Change, Filter } from './service.ts';

/** Changes waiting for one watcher. Repeats of a change that it has not read yet collapse into one. */
export class ChangeQueue implements AsyncIterable<Change> {
  readonly #waiting = new Map<string, Change>();
  readonly #signal: AbortSignal;
  #wake: (() => void) | undefined;

  constructor(signal: AbortSignal) {
    this.#signal = signal;
    signal.addEventListener('abort', () => this.#wake?.(), { once: true });
  }

  push(change: Change): void {
    this.#waiting.set(JSON.stringify(change), change);
    this.#wake?.();
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Change> {
    while (!this.#signal.aborted) {
      const [entry] = this.#waiting;
      if (entry) {
        this.#waiting.delete(entry[0]);
        yield entry[1];
      } else {
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
        });
      }
    }
  }
}

/** Hands each published change to the watchers that asked for it. */
export class ChangeHub {
  readonly #watchers = new Map<ChangeQueue, Filter>();

  watch(filter: Filter, signal: AbortSignal): ChangeQueue {
    const queue = new ChangeQueue(signal);
    if (signal.aborted) return queue;
    this.#watchers.set(queue, filter);
    signal.addEventListener('abort', () => this.#watchers.delete(queue), { once: true });
    return queue;
  }

  /** With `caller`, only that caller's watchers hear of it. */
  publish(change: Change, caller?: string): void {
    for (const [queue, filter] of this.#watchers) {
      if (caller !== undefined && caller !== filter.caller.id) continue;
      if ('list' in change ? filter.lists.includes(change.list) : filter.uris.includes(change.uri)) {
        queue.push(change);
      }
    }
  }
}
