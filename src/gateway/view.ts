import type { Prompt, Tool } from '@modelcontextprotocol/server';
import type { CallOptions } from '../core/calls.ts';
import { RequestError } from '../core/errors.ts';
import { MAX_URI_LENGTH } from '../core/limits.ts';
import type { Log } from '../core/log.ts';
import { done, notFound } from '../core/outcomes.ts';
import { pageOf } from '../core/paging.ts';
import type { AnyCall, Call, Destination, Method, Outcome } from '../core/service.ts';
import { isSupervised } from '../core/supervised.ts';
import { Directory, type Route } from './directory.ts';
import type { Gather } from './gather.ts';
import { type Member, type NamedKind, withName } from './member.ts';
import { qualify, Resources } from './resources.ts';
import { readStatus, STATUS_RESOURCE } from './status.ts';
import { withPrefixedJobTools } from './upstream-jobs.ts';

/** A call as one member should get it. */
interface Hop {
  member: Member;
  call: AnyCall;
}

/** Runs a call on a member's server. */
export type Send = <M extends Method>(member: Member, call: Call<M>) => Promise<Outcome<M>>;

/** The servers of one profile, or all of them, as one server. */
export class View {
  readonly members: readonly Member[];
  readonly tools: Directory;
  readonly prompts: Directory;
  readonly resources: Resources;
  readonly #send: Send;
  readonly #hasStatus: boolean;

  constructor(members: readonly Member[], gather: Gather, send: Send, log: Log | undefined) {
    this.members = members;
    this.tools = new Directory('tools', members, gather, log);
    this.prompts = new Directory('prompts', members, gather, log);
    this.resources = new Resources(members, gather);
    this.#send = send;
    this.#hasStatus = members.some(({ service }) => isSupervised(service));
  }

  /** `undefined` for a call that goes to none of the members. */
  locate(call: AnyCall): Destination | Promise<Destination | undefined> {
    if (call.method !== 'tools/call') return this.#locateOther(call);
    const route = this.tools.routes.get(call.params.name);
    return route ? locateTool(route, call) : this.#locateUnlisted(call);
  }

  async callTool(call: Call<'tools/call'>): Promise<Outcome<'tools/call'>> {
    const { name } = call.params;
    const route = this.tools.routes.get(name) ?? (await this.tools.find(name, forListing(call)));
    if (!route) throw await this.#unknown('tools', name, call);
    const outcome = await this.#send(route.member, withName(call, route.original));
    if (outcome.kind !== 'done') return outcome;
    const result = withPrefixedJobTools(outcome.result, route.member.stem);
    if (!result.content.some(({ type }) => type === 'resource_link')) return done<'tools/call'>(result);
    return done<'tools/call'>(await this.resources.relink(route.member, result, forListing(call)));
  }

  async handle(call: AnyCall<Exclude<Method, 'tools/call'>>): Promise<Outcome<Method>> {
    const options = forListing(call);
    const more = ({ nextCursor }: { nextCursor?: string | undefined }) => (nextCursor ? { nextCursor } : {});
    switch (call.method) {
      case 'tools/list': {
        const page = await this.tools.page(call.params.cursor, options);
        return done({ tools: page.items as Tool[], ...more(page) });
      }
      case 'prompts/list': {
        const page = await this.prompts.page(call.params.cursor, options);
        return done({ prompts: page.items as Prompt[], ...more(page) });
      }
      case 'resources/templates/list': {
        const page = pageOf(await this.resources.listTemplates(options), call.params.cursor);
        return done({ resourceTemplates: page.items, ...more(page) });
      }
      case 'resources/list': {
        const page = await this.resources.list(call.params.cursor, options);
        const status = this.#hasStatus && !call.params.cursor ? [STATUS_RESOURCE] : [];
        return done({ resources: [...page.items, ...status], ...more(page) });
      }
      case 'resources/read':
        return this.#read(call);
      default: {
        const hop = await this.#hop(call);
        if (hop) return this.#send<Method>(hop.member, hop.call);
        const subject = call.method === 'prompts/get' ? call.params : call.params.ref;
        if ('name' in subject) throw await this.#unknown('prompts', subject.name, call);
        throw notFound('resource', subject.uri, []);
      }
    }
  }

  async #locateUnlisted(call: Call<'tools/call'>): Promise<Destination | undefined> {
    const route = await this.tools.find(call.params.name, forListing(call));
    return route && locateTool(route, call);
  }

  async #locateOther(call: AnyCall): Promise<Destination | undefined> {
    const hop = await this.#hop(call);
    return hop?.member.present(await hop.member.service.locate(hop.call));
  }

  async #read(call: Call<'resources/read'>): Promise<Outcome<'resources/read'>> {
    const { uri } = call.params;
    if (uri === STATUS_RESOURCE.uri) return done<'resources/read'>(readStatus(this.members));
    const hop = await this.#hop(call);
    if (!hop) throw notFound('resource', uri, []);
    const outcome = await this.#send(hop.member, hop.call as Call<'resources/read'>);
    if (outcome.kind !== 'done' || hop.call === call) return outcome;
    const contents = outcome.result.contents.map((part) => ({ ...part, uri: qualify(hop.member, part.uri) }));
    return done<'resources/read'>({ ...outcome.result, contents });
  }

  async #hop(call: AnyCall): Promise<Hop | undefined> {
    const options = forListing(call);
    const findPrompt = async (name: string) =>
      this.prompts.routes.get(name) ?? this.prompts.find(name, options);
    if (call.method === 'prompts/get') {
      const route = await findPrompt(call.params.name);
      return route && { member: route.member, call: withName(call, route.original) };
    }
    if (call.method === 'resources/read') {
      const { uri } = call.params;
      if (uri.length > MAX_URI_LENGTH)
        throw new RequestError(`A URI can have at most ${MAX_URI_LENGTH} characters.`);
      const place = uri === STATUS_RESOURCE.uri ? undefined : await this.resources.find(uri, options);
      if (!place) return undefined;
      return {
        member: place.member,
        call: place.uri === uri ? call : { ...call, params: { ...call.params, uri: place.uri } },
      };
    }
    if (call.method !== 'completion/complete') return undefined;
    const { ref } = call.params;
    const withRef = (changed: typeof ref): AnyCall => ({ ...call, params: { ...call.params, ref: changed } });
    if (ref.type === 'ref/prompt') {
      const route = await findPrompt(ref.name);
      return route && { member: route.member, call: withRef({ ...ref, name: route.original }) };
    }
    const place = await this.resources.findTemplate(ref.uri, options);
    return place && { member: place.member, call: withRef({ ...ref, uri: place.uri }) };
  }

  /** Suggests only what this caller could list. */
  async #unknown(kind: NamedKind, name: string, call: Call<Method>): Promise<RequestError> {
    const listed = await this[kind].list(forListing(call)).catch(() => []);
    const known = listed.map((each) => each.name);
    return notFound(kind === 'tools' ? 'tool' : 'prompt', name, known);
  }
}

function locateTool(
  { member, original }: Route,
  call: Call<'tools/call'>,
): Destination | Promise<Destination> {
  const found = member.service.locate(withName(call, original));
  return found instanceof Promise
    ? found.then((destination) => member.present(destination, call.params.name))
    : member.present(found, call.params.name);
}

/** Who is asking, without the answers and the state that belong to the call itself. */
function forListing({ caller, client, signal, state }: Call<Method>): CallOptions {
  return { caller, client, signal, state };
}
