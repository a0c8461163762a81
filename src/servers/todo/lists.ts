import { setTimeout as sleep } from 'node:timers/promises';
import type { Watch } from '../../author/index.ts';
import type { Caller } from '../../core/service.ts';
import type { Store } from '../../store/store.ts';
import { findZone } from '../time/zones.ts';
import type { TodoList } from './list.ts';
import { type Revised, TOPIC } from './news.ts';

/** SQLite carries no messages between processes. On PostgreSQL, polling only finds one that was lost. */
const POLL_MS = { sqlite: 500, postgres: 10_000 };

interface Audience {
  watches: Set<Watch>;
  revision?: number;
}

/** Opens each caller's list, loading the store on first use, and tells its subscribers of changes. */
export class Lists {
  readonly #store: Store;
  readonly #zone: string | undefined;
  readonly #audiences = new Map<string, Audience>();
  readonly #closing = new AbortController();
  #listening: Promise<void> | undefined;
  #module: Promise<typeof import('./list.ts')> | undefined;

  constructor(store: Store, zone: string | undefined) {
    this.#store = store;
    this.#zone = zone;
  }

  async of(caller: Caller, zone?: string): Promise<TodoList> {
    this.#module ??= import('./list.ts');
    const { TodoList } = await this.#module;
    return TodoList.open(this.#store, caller.id, findZone(zone, this.#zone));
  }

  watch(watch: Watch): void {
    if (watch.signal.aborted) return;
    this.#listening ??= this.#store.listen<Revised>(TOPIC, {
      signal: this.#closing.signal,
      onMessage: (revised) => this.#announce(revised),
    });
    const running = this.#audiences.get(watch.caller.id);
    const audience = running ?? { watches: new Set() };
    audience.watches.add(watch);
    watch.signal.addEventListener('abort', () => audience.watches.delete(watch), { once: true });
    if (!running) void this.#poll(watch.caller, audience);
  }

  close(): void {
    this.#closing.abort();
    for (const audience of this.#audiences.values()) audience.watches.clear();
  }

  #announce({ caller, revision }: Revised): void {
    const audience = this.#audiences.get(caller);
    if (!audience || audience.revision === revision) return;
    audience.revision = revision;
    for (const watch of audience.watches) watch.changed();
  }

  /** Reads one row for each caller who subscribes. */
  async #poll(caller: Caller, audience: Audience): Promise<void> {
    const since = Date.now();
    this.#audiences.set(caller.id, audience);
    const pause = (): Promise<void> => sleep(POLL_MS[this.#store.engine], undefined, { ref: false });
    // The first look waits only for the listening to begin, to cover the moment before it.
    for (
      await (this.#store.engine === 'postgres' ? this.#listening : pause());
      audience.watches.size > 0;
      await pause()
    ) {
      try {
        const { revision, changedAt } = await (await this.of(caller)).state();
        if (changedAt < since) audience.revision ??= revision;
        this.#announce({ caller: caller.id, revision });
      } catch {
        // A store that is locked may come back; one that is damaged says so at the next read.
      }
    }
    this.#audiences.delete(caller.id);
  }
}
