import { setImmediate } from 'node:timers/promises';
import type { Prompt, Tool } from '@modelcontextprotocol/server';
import { type CallOptions, createCall } from '../core/calls.ts';
import { UsageError } from '../core/errors.ts';
import type { Log } from '../core/log.ts';
import { type Page, pageOf } from '../core/paging.ts';
import type { Gather } from './gather.ts';
import { LONG_LIST, type Member, type NamedKind } from './member.ts';

export interface Route {
  member: Member;
  /** The name inside the member's server. */
  original: string;
}

/** The tools or the prompts of several servers, by the names that clients see. */
export class Directory {
  readonly #kind: NamedKind;
  readonly #members: readonly Member[];
  readonly #gather: Gather;
  readonly #log: Log | undefined;
  #routes: Map<string, Route> | undefined;
  #clashes = new Map<string, UsageError>();
  /** The routes of the last list. A server that takes up one of their names later does not get it. */
  #listed = new Map<string, Route>();
  /** The list that somebody is paging through. */
  #paging: { caller: string; items: (Tool | Prompt)[] } | undefined;

  constructor(kind: NamedKind, members: readonly Member[], gather: Gather, log: Log | undefined) {
    this.#kind = kind;
    this.#members = members;
    this.#gather = gather;
    this.#log = log;
  }

  get routes(): Map<string, Route> {
    this.#routes ??= this.#build();
    return this.#routes;
  }

  forget(): void {
    this.#routes = undefined;
    this.#paging = undefined;
  }

  async page(cursor: string | undefined, options: CallOptions): Promise<Page<Tool | Prompt>> {
    const caller = JSON.stringify(options.caller);
    const items = cursor && this.#paging?.caller === caller ? this.#paging.items : await this.list(options);
    const page = pageOf(items, cursor);
    this.#paging = page.nextCursor ? { caller, items } : undefined;
    return page;
  }

  async list(options: CallOptions): Promise<(Tool | Prompt)[]> {
    const lists = await this.#gather(this.#members, (member) => member.list(this.#kind, options));
    if ([...lists.values()].some(({ length }) => length > LONG_LIST)) await setImmediate();
    const { routes } = this;
    for (const clash of this.#clashes.values()) throw clash;
    this.#listed = routes;
    return [...lists].flatMap(([member, items]) =>
      items.filter(({ name }) => routes.get(name)?.member === member),
    );
  }

  /** Looks for a name that is not among the routes yet, starting no more servers than it must. */
  async find(name: string, options: CallOptions): Promise<Route | undefined> {
    const candidates = this.#members.filter(({ stem }) => name.startsWith(stem));
    const thirdParty = candidates.filter((member) => member.isThirdParty);
    const own = candidates.filter((member) => !member.isThirdParty);
    const learn = (member: Member) => member.list(this.#kind, options);
    for (const group of [own, thirdParty]) {
      await this.#gather(group, learn);
      const route = this.#settled(name);
      if (route) return route;
    }

    // A server may still be starting, or have gained the name since its catalog was cached.
    const failures: unknown[] = [];
    const method = this.#kind === 'tools' ? 'tools/call' : 'prompts/get';
    const look = async (member: Member): Promise<void> => {
      try {
        const params = { name: name.slice(member.stem.length) };
        await member.service.locate(createCall(method as 'tools/call', params, options));
        await learn(member);
      } catch (error) {
        if (member.stem !== '' || candidates.length === 1) failures.push(error);
      }
    };
    await Promise.all(candidates.map(look));
    const route = this.#settled(name);
    if (!route && failures.length > 0) throw failures[0];
    return route;
  }

  #settled(name: string): Route | undefined {
    const route = this.routes.get(name);
    const clash = this.#clashes.get(name);
    if (clash) throw clash;
    return route;
  }

  #build(): Map<string, Route> {
    const routes = new Map<string, Route>();
    this.#clashes = new Map();
    for (const member of this.#members) {
      for (const [original, name] of member.names[this.#kind]) {
        if (!member.offers(this.#kind, original, name)) continue;
        const rival = routes.get(name)?.member;
        const holder = this.#listed.get(name)?.member;
        if (!rival || holder === member) routes.set(name, { member, original });
        if (!rival) continue;
        const clash = this.#describeClash(name, rival, member);
        if (holder === member || holder === rival)
          this.#log?.error(clash.explanation, { keptBy: holder.key });
        else this.#clashes.set(name, clash);
      }
    }
    for (const name of this.#clashes.keys()) routes.delete(name);
    return routes;
  }

  #describeClash(name: string, first: Member, second: Member): UsageError {
    const [thing, otherWay] = this.#kind === 'tools' ? ['tool', ', or "exclude" the tool'] : ['prompt', ''];
    return new UsageError(`The servers "${first.key}" and "${second.key}" both have a ${thing} "${name}".`, {
      hint: `Give one of them another "prefix"${otherWay}.`,
    });
  }
}
