import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { LIST_FIELDS, type ListItems } from '../../core/calls.ts';
import { effectOf } from '../../core/effects.ts';
import { messageOf } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { dataFolder } from '../../core/paths.ts';
import type { ListKind, ToolInfo } from '../../core/service.ts';
import { VERSION } from '../../core/version.ts';
import { readJson, writePrivate } from './files.ts';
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

  /** Whether the list differs from the one before. */
  update<M extends ListMethod>(method: M, items: ListItems[M][]): boolean {
    this.#readAt.set(method, Date.now());
    if (JSON.stringify(this.lists[method]) === JSON.stringify(items)) return false;
    this.#put(method, items);
    return true;
  }

  forget(): void {
    this.lists = {};
    this.tools = new Map();
    this.save();
  }

  save(): void {
    const { target, secrets, log, name } = this.#upstream;
    if (!this.#file || !this.greeting) return;
    const isClean = (value: unknown): boolean => {
      const text = JSON.stringify(value);
      return secrets.hide(text) === text;
    };
    if (!isClean(this.greeting)) return;
    const lists = Object.fromEntries(Object.entries(this.lists).filter(([, items]) => isClean(items)));
    const saved: Saved = { stamp: stampOf(target), savedAt: Date.now(), greeting: this.greeting, lists };
    try {
      writePrivate(this.#file, JSON.stringify(saved));
    } catch (error) {
      log?.warn("The server's catalog could not be cached", { server: name, reason: messageOf(error) });
    }
  }

  #put(method: ListMethod, items: ListItems[ListMethod][]): void {
    Object.assign(this.lists, { [method]: items });
    if (method !== 'tools/list') return;
    this.tools = new Map(
      this.lists[method]?.map((definition) => {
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
