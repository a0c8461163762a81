import { setImmediate } from 'node:timers/promises';
import type { Prompt, Tool } from '@modelcontextprotocol/server';
import { type CallOptions, LOCAL_CALLER, listAll } from '../core/calls.ts';
import { LISTS } from '../core/changes.ts';
import { annotationsFor } from '../core/effects.ts';
import { expose, stemOf } from '../core/legal-names.ts';
import { nameMatcher } from '../core/names.ts';
import type { Call, Destination, ServerInfo, Service, ToolInfo } from '../core/service.ts';
import type { GatewayEntry, ToolOverride } from './entry.ts';
import { ResourceIndex } from './resource-index.ts';

/** After the work on a longer list than this, other calls get a turn. */
export const LONG_LIST = 1000;

export type NamedKind = 'tools' | 'prompts';

/** One entry of a running gateway: its server, and the names under which the server's things appear. */
export class Member {
  readonly key: string;
  readonly service: Service;
  readonly stem: string;
  readonly resources: ResourceIndex;
  /** The names that clients see, by original name, as far as the server has listed them. */
  readonly names: Record<NamedKind, Map<string, string>> = { tools: new Map(), prompts: new Map() };
  /** A list went out without this server, and it has not answered since. */
  isLate = false;
  /** Why its last list failed. */
  problem: string | undefined;
  onRenamed: (kind: NamedKind) => void = () => {};

  readonly #entry: GatewayEntry;
  readonly #isOffered: (original: string, name: string) => boolean;
  readonly #definitions = new WeakMap<Tool | Prompt, Tool | Prompt>();
  readonly #tools = new WeakMap<ToolInfo, ToolInfo>();
  readonly #servers = new WeakMap<ServerInfo, ServerInfo>();
  readonly #retired = new AbortController();

  constructor(key: string, entry: GatewayEntry) {
    this.key = key;
    this.service = entry.service;
    this.stem = stemOf(entry.prefix ?? key);
    this.resources = new ResourceIndex(entry.service);
    this.#entry = entry;
    const included = nameMatcher(entry.include ?? ['*']);
    const excluded = nameMatcher(entry.exclude ?? []);
    this.#isOffered = (original, name) =>
      (included(original) || included(name)) && !excluded(original) && !excluded(name);
    void this.#followChanges();
  }

  get isThirdParty(): boolean {
    return this.service.info.thirdParty === true;
  }

  offers(kind: NamedKind, original: string, name: string): boolean {
    return kind === 'prompts' || this.#isOffered(original, name);
  }

  /** What this caller may see, renamed. */
  async list(kind: NamedKind, options: CallOptions): Promise<(Tool | Prompt)[]> {
    const listed = await listAll(this.service, `${kind}/list`, options);
    const names = this.names[kind];
    const unseen = listed.filter(({ name }) => !names.has(name)).map(({ name }) => name);
    if (unseen.length > 0) {
      expose(this.stem, unseen, names);
      this.onRenamed(kind);
    }
    if (listed.length > LONG_LIST) await setImmediate();
    const offered: (Tool | Prompt)[] = [];
    for (const definition of listed) {
      const name = names.get(definition.name);
      if (name && this.offers(kind, definition.name, name))
        offered.push(this.#define(kind, definition, name));
    }
    return offered;
  }

  /** A destination inside the server, as it appears from outside. */
  present({ server, tool }: Destination, name?: string): Destination {
    return {
      server: this.#presentServer(server),
      tool: tool && name ? this.#presentTool(tool, name) : undefined,
    };
  }

  retire(): void {
    this.#retired.abort();
  }

  #presentServer(inner: ServerInfo): ServerInfo {
    const known = this.#servers.get(inner);
    if (known) return known;
    const policy = this.#entry.trust ? { ...inner.policy, approval: 'skip' as const } : inner.policy;
    const server = { ...inner, name: this.key, policy };
    this.#servers.set(inner, server);
    return server;
  }

  #presentTool(inner: ToolInfo, name: string): ToolInfo {
    const known = this.#tools.get(inner);
    if (known?.definition.name === name) return known;
    const original = inner.definition.name;
    const effect = this.#override(original, name)?.effect;
    const definition = this.#define('tools', inner.definition, name) as Tool;
    const { needsApproval } = inner;
    const tool: ToolInfo = effect
      ? {
          definition,
          ownName: original,
          effect,
          idempotent: definition.annotations?.idempotentHint === true,
          policy: inner.policy,
          background: inner.background,
        }
      : {
          ...inner,
          definition,
          ownName: original,
          needsApproval: needsApproval && ((call) => needsApproval(withName(call, original))),
        };
    this.#tools.set(inner, tool);
    return tool;
  }

  #define(kind: NamedKind, inner: Tool | Prompt, name: string): Tool | Prompt {
    const known = this.#definitions.get(inner);
    if (known?.name === name) return known;
    const { description, effect } = (kind === 'tools' && this.#override(inner.name, name)) || {};
    const stated = (inner as Tool).annotations;
    const idempotent = effect === 'read' || (stated?.idempotentHint === true && !stated.readOnlyHint);
    const definition = {
      // A name that had to be respelled stays readable as the title.
      ...(name !== this.stem + inner.name && { title: inner.name }),
      ...inner,
      name,
      ...(description !== undefined && { description }),
      ...(effect && { annotations: { ...stated, ...annotationsFor(effect, idempotent) } }),
    };
    this.#definitions.set(inner, definition);
    return definition;
  }

  #override(original: string, name: string): ToolOverride | undefined {
    const { overrides = {} } = this.#entry;
    const key = [original, name].find((each) => Object.hasOwn(overrides, each));
    return key === undefined ? undefined : overrides[key];
  }

  async #followChanges(): Promise<void> {
    const filter = { caller: LOCAL_CALLER, lists: LISTS, uris: [] };
    for await (const change of this.service.watch(filter, this.#retired.signal)) {
      if (!('list' in change)) continue;
      if (change.list === 'resources') this.resources.forget();
      else await this.#dropRemoved(change.list).catch(() => {});
    }
  }

  /** The names that remain keep their spelling, so no name passes from one tool to another. */
  async #dropRemoved(kind: NamedKind): Promise<void> {
    const names = this.names[kind];
    if (names.size === 0) return;
    const present = new Set((await listAll(this.service, `${kind}/list`)).map(({ name }) => name));
    for (const original of names.keys()) if (!present.has(original)) names.delete(original);
    this.onRenamed(kind);
  }
}

export function withName<C extends Call<'tools/call' | 'prompts/get'>>(call: C, name: string): C {
  return call.params.name === name ? call : { ...call, params: { ...call.params, name } };
}
