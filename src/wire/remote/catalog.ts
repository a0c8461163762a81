import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { LIST_FIELDS, type ListItems } from '../../core/calls.ts';
import { effectOf } from '../../core/effects.ts';
import { messageOf } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { dataFolder } from '../../core/paths.ts';
import type { ListKind, ToolInfo } from '../../core/service.ts';
import { VERSION } from '../../core/version.ts';
import { readJson, streamPrivate } from './files.ts';
import { fingerprint, type Target } from './target.ts';
import type { Upstream } from './upstream.ts';

export type ListMethod = keyof ListItems;

/** What a server said about itself, and how to speak to it. */
export interface Greeting {
  dialect: Dialect;
  protocol: string;
  version: string;
  title?: string | undefined;
  instructions?: string | undefined;
}

export type Dialect = 'modern' | 'legacy' | 'sse';

type Lists = { [M in ListMethod]?: ListItems[M][] };

interface Saved {
  /** Changes with this package's version, and when a file that the command names is edited. */
  stamp: string;
  savedAt: number;
  greeting: Greeting;
  lists: Lists;
}

const ITEMS_PER_WRITE = 200;

export const LIST_KINDS: Record<ListMethod, ListKind> = {
  'tools/list': 'tools',
  'prompts/list': 'prompts',
  'resources/list': 'resources',
  'resources/templates/list': 'resources',
};

/** What a server offers: from the disk at first, then from the server itself. */
export class Catalog {
  greeting: Greeting | undefined;
  lists: Lists = {};
  tools = new Map<string, ToolInfo>();
  /** When the server last gave each list, which for a cached one was in an earlier run. */
  readonly #readAt = new Map<ListMethod, number>();
  readonly #upstream: Upstream;
  readonly #file: string | undefined;
  #lastSave: Promise<void> = Promise.resolve();
  #isSaveDue = false;

  constructor(upstream: Upstream, isCached: boolean) {
    this.#upstream = upstream;
    this.#file = isCached
      ? join(dataFolder(), 'catalogs', `${fingerprint(upstream.target)}.json`)
      : undefined;
    const saved = this.#file && readJson(this.#file);
    if (!isSaved(saved) || saved.stamp !== stampOf(upstream.target)) return;
    this.greeting = saved.greeting;
    for (const [method, items] of Object.entries(saved.lists)) {
      this.#put(method as ListMethod, items);
      this.#readAt.set(method as ListMethod, saved.savedAt);
    }
  }

  age(method: ListMethod): number {
    return Date.now() - (this.#readAt.get(method) ?? 0);
  }

  /** Whether the list differs from the one before. An item that has not changed is the same object. */
  update<M extends ListMethod>(method: M, items: ListItems[M][]): boolean {
    this.#readAt.set(method, Date.now());
    const before: unknown[] | undefined = this.lists[method];
    if (before?.length === items.length && items.every((item, index) => item === before[index])) return false;
    this.#put(method, items);
    return true;
  }

  forget(): void {
    this.lists = {};
    this.tools = new Map();
    this.save();
  }

  /** Writes the cache in the background. */
  save(): void {
    const { log, name: server } = this.#upstream;
    const file = this.#file;
    if (!file || this.#isSaveDue) return;
    this.#isSaveDue = true;
    this.#lastSave = this.#lastSave
      .then(async () => {
        this.#isSaveDue = false;
        if (this.greeting && this.#isClean(JSON.stringify(this.greeting)))
          await streamPrivate(file, this.#asJson());
      })
      .catch((error) =>
        log?.warn("The server's catalog could not be cached", { server, reason: messageOf(error) }),
      );
  }

  saved(): Promise<void> {
    return this.#lastSave;
  }

  /** A `Saved`, a few items at a time. A list that repeats a secret is left out. */
  async *#asJson(): AsyncIterable<string> {
    const head = { stamp: stampOf(this.#upstream.target), savedAt: Date.now(), greeting: this.greeting };
    yield `${JSON.stringify(head).slice(0, -1)},"lists":{`;
    let comma = '';
    for (const [method, items] of Object.entries(this.lists)) {
      const parts: string[] = [];
      let isClean = true;
      for (let start = 0; isClean && start < items.length; start += ITEMS_PER_WRITE) {
        await setImmediate();
        const text = JSON.stringify(items.slice(start, start + ITEMS_PER_WRITE)).slice(1, -1);
        isClean = this.#isClean(text);
        parts.push(start > 0 ? `,${text}` : text);
      }
      if (!isClean) continue;
      yield* [`${comma}"${method}":[`, ...parts, ']'];
      comma = ',';
    }
    yield '}}';
  }

  #isClean(text: string): boolean {
    return this.#upstream.secrets.hide(text) === text;
  }

  #put(method: ListMethod, items: ListItems[ListMethod][]): void {
    Object.assign(this.lists, { [method]: items });
    if (method !== 'tools/list') return;
    this.tools = new Map(
      this.lists[method]?.map((definition) => {
        const known = this.tools.get(definition.name);
        if (known?.definition === definition) return [definition.name, known];
        const effect = effectOf(definition.annotations);
        const idempotent = effect === 'read' || definition.annotations?.idempotentHint === true;
        return [definition.name, { definition, effect, idempotent }];
      }),
    );
  }
}

function isSaved(value: unknown): value is Saved {
  if (!isObject(value) || !isObject(value.greeting) || !isObject(value.lists)) return false;
  return Object.entries(value.lists).every(
    ([method, items]) => method in LIST_FIELDS && Array.isArray(items) && items.every(isObject),
  );
}

function stampOf(target: Target): string {
  const words = 'url' in target ? [] : [target.command, ...(target.args ?? [])];
  const edits = words.map((word) => {
    if (!/\.([cm]?[jt]s|py|rb|php|sh|jar|exe)$/i.test(word) || 'url' in target) return '';
    try {
      return statSync(resolve(target.cwd ?? '', word)).mtimeMs;
    } catch {
      return '';
    }
  });
  return [VERSION, ...edits].join();
}
