import { channel } from 'node:diagnostics_channel';
import type { Change, Filter, ListKind } from './service.ts';

export const LISTS: readonly ListKind[] = ['tools', 'prompts', 'resources'];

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

/** A change in a named server, for everyone or for one caller. */
export interface SharedChange {
  server: string;
  change: Change;
  caller?: string | undefined;
}

// These belong to the process: a server is made before any store, perhaps by another copy of this package.
/** Each `SharedChange` that is made here. */
export const outgoingChanges = channel('mcpwright:changes:outgoing');
/** Each `SharedChange` from another replica, or `null` when some may have been missed. */
export const incomingChanges = channel('mcpwright:changes:incoming');

/** Hands each published change to the watchers that asked for it. */
export class ChangeHub {
  readonly #watchers = new Map<ChangeQueue, Filter>();
  readonly #server: string | undefined;

  /** With a server's name, changes also pass to and from that server on other replicas. */
  constructor(server?: string) {
    this.#server = server;
  }

  watch(filter: Filter, signal: AbortSignal): ChangeQueue {
    const queue = new ChangeQueue(signal);
    if (signal.aborted) return queue;
    if (this.#server && this.#watchers.size === 0) incomingChanges.subscribe(this.#receive);
    this.#watchers.set(queue, filter);
    const leave = (): void => {
      this.#watchers.delete(queue);
      if (this.#watchers.size === 0) incomingChanges.unsubscribe(this.#receive);
    };
    signal.addEventListener('abort', leave, { once: true });
    return queue;
  }

  /** With `caller`, only that caller's watchers hear of it. */
  publish(change: Change, caller?: string): void {
    this.#deliver(change, caller);
    if (this.#server) outgoingChanges.publish({ server: this.#server, change, caller });
  }

  readonly #receive = (message: unknown): void => {
    const shared = message as SharedChange | null;
    if (shared) {
      if (shared.server === this.#server) this.#deliver(shared.change, shared.caller);
      return;
    }
    for (const [queue, { lists, uris }] of this.#watchers) {
      for (const list of lists) queue.push({ list });
      for (const uri of uris) queue.push({ uri });
    }
  };

  #deliver(change: Change, caller: string | undefined): void {
    for (const [queue, filter] of this.#watchers) {
      if (caller !== undefined && caller !== filter.caller.id) continue;
      if ('list' in change ? filter.lists.includes(change.list) : filter.uris.includes(change.uri)) {
        queue.push(change);
      }
    }
  }
}
