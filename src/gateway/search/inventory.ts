import { setImmediate } from 'node:timers/promises';
import type { Tool } from '@modelcontextprotocol/server';
import { listAll } from '../../core/calls.ts';
import type { Call, Method, Service } from '../../core/service.ts';
import type { Ranking } from './ranking.ts';

const MAX_CALLERS = 64;
/** A change of policy may alter a list without a notification. */
const KEPT_MS = 60_000;

/** All the tools that one caller may use. */
interface Inventory {
  tools: Tool[];
  listedAt: number;
  isCurrent: boolean;
  ranking?: Promise<Ranking> | undefined;
}

/** Keeps the latest callers' inventories, so that a search neither lists nor indexes again. */
export class Inventories {
  readonly #service: Service;
  readonly #kept = new Map<string, { inventory: Inventory; watching: AbortController }>();

  constructor(service: Service) {
    this.#service = service;
  }

  async recent(call: Call<Method>): Promise<Inventory> {
    const inventory = this.#kept.get(keyOf(call))?.inventory;
    return inventory?.isCurrent && Date.now() - inventory.listedAt < KEPT_MS ? inventory : this.fresh(call);
  }

  async fresh(call: Call<Method>): Promise<Inventory> {
    const { caller, client, signal } = call;
    const inventory: Inventory = { tools: [], listedAt: Date.now(), isCurrent: true };
    const watching = new AbortController();
    const changes = this.#service.watch({ caller, lists: ['tools'], uris: [] }, watching.signal);
    void changes[Symbol.asyncIterator]()
      .next()
      .then(() => {
        inventory.isCurrent = false;
        watching.abort();
      });
    // Other calls get a turn between pages.
    const handle: Service['handle'] = (page) => setImmediate().then(() => this.#service.handle(page));
    try {
      inventory.tools = await listAll({ handle }, 'tools/list', { caller, client, signal });
    } catch (error) {
      watching.abort();
      throw error;
    }
    inventory.ranking = this.#rankingFor(inventory.tools);
    const key = keyOf(call);
    this.#drop(key);
    const [oldest] = this.#kept.keys();
    if (oldest && this.#kept.size >= MAX_CALLERS) this.#drop(oldest);
    this.#kept.set(key, { inventory, watching });
    return inventory;
  }

  async search(inventory: Inventory, query: string, limit: number): Promise<Tool[]> {
    const { tools } = inventory;
    inventory.ranking ??= this.#rankingFor(tools) ?? import('./ranking.ts').then(({ rank }) => rank(tools));
    return (await inventory.ranking)(query, limit).map((position) => tools[position] as Tool);
  }

  clear(): void {
    for (const key of this.#kept.keys()) this.#drop(key);
  }

  /** Callers with the same tools share an index. */
  #rankingFor(tools: readonly Tool[]): Promise<Ranking> | undefined {
    const isSame = (other: Tool, position: number): boolean => {
      const tool = tools[position];
      return tool === other || JSON.stringify(tool) === JSON.stringify(other);
    };
    const twin = [...this.#kept.values()].find(
      ({ inventory }) =>
        inventory.ranking && inventory.tools.length === tools.length && inventory.tools.every(isSame),
    );
    return twin?.inventory.ranking;
  }

  #drop(key: string): void {
    this.#kept.get(key)?.watching.abort();
    this.#kept.delete(key);
  }
}

function keyOf({ caller }: Call<Method>): string {
  return JSON.stringify(caller);
}
