import { setTimeout as sleep } from 'node:timers/promises';
import type { Watch } from '../../author/index.ts';
import type { Caller } from '../../core/service.ts';
import type { Store } from '../../store/store.ts';
import { findZone } from '../time/zones.ts';
import type { TodoList } from './list.ts';

const POLL_MS = 500;

interface Audience {
  watches: Set<Watch>;
  revision?: number;
}

/** Opens each caller's list, loading the store on first use, and tells its subscribers of changes. */
export class Lists {
  readonly #store: Store;
  readonly #zone: string | undefined;
  readonly #audiences = new Map<string, Audience>();
  #module: Promise<typeof import('./list.ts')> | undefined;

  constructor(store: Store, zone: string | undefined) {
    this.#store = store;
    this.#zone = zone;
  }

  async of(caller: Caller, zone?: string): Promise<TodoList> {
    this.#module ??= import('./list.ts');
    const { TodoList } = await this.#module;
    return TodoList.open(this.#store, caller.id, findZone(zone, this.#zone), (revision) =>
      this.#announce(caller, revision),
    );
  }

  watch(watch: Watch): void {
    if (watch.signal.aborted) return;
    const running = this.#audiences.get(watch.caller.id);
    const audience = running ?? { watches: new Set() };
    audience.watches.add(watch);
    watch.signal.addEventListener('abort', () => audience.watches.delete(watch), { once: true });
    if (!running) void this.#poll(watch.caller, audience);
  }

  close(): void {
    for (const audience of this.#audiences.values()) audience.watches.clear();
  }

  #announce(caller: Caller, revision: number): void {
    const audience = this.#audiences.get(caller.id);
    if (!audience || audience.revision === revision) return;
    audience.revision = revision;
    for (const watch of audience.watches) watch.changed();
  }

  /** Another process on the same store cannot call us, so one row is read for each caller who subscribes. */
  async #poll(caller: Caller, audience: Audience): Promise<void> {
    const since = Date.now();
    this.#audiences.set(caller.id, audience);
    for (await pause(); audience.watches.size > 0; await pause()) {
      try {
        const { revision, changedAt } = await (await this.of(caller)).state();
        if (changedAt < since) audience.revision ??= revision;
        this.#announce(caller, revision);
      } catch {
        // A store that is locked may come back; one that is damaged says so at the next read.
      }
    }
    this.#audiences.delete(caller.id);
  }
}

function pause(): Promise<void> {
  return sleep(POLL_MS, undefined, { ref: false });
}
