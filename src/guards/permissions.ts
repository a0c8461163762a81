import { aroundAction } from '../core/around.ts';
import { createCall, listAll } from '../core/calls.ts';
import { RequestError } from '../core/errors.ts';
import { nameMatcher } from '../core/names.ts';
import type {
  Access,
  AnyCall,
  Call,
  Change,
  Destination,
  Filter,
  Method,
  Middleware,
  Outcome,
  Service,
  ToolInfo,
} from '../core/service.ts';
import { didYouMean } from '../core/suggest.ts';
import { isList, locateItem, reviseList } from './listing.ts';

/** What one restricted caller may use, for the length of one request. */
class Permit {
  readonly #service: Service;
  readonly #listing: Call<'tools/list'>;
  readonly #isReadOnly: boolean;
  readonly #access: Access;
  #catalog: Promise<Destination[]> | undefined;
  readonly #wholeServers = new Map<string, boolean>();

  constructor(service: Service, { caller, client, signal }: Call<Method>, isReadOnly: boolean) {
    this.#service = service;
    this.#listing = createCall('tools/list', {}, { caller, client, signal });
    this.#access = caller.access ?? {};
    this.#isReadOnly = isReadOnly || this.#access.readOnly === true;
  }

  allowsTool(tool: ToolInfo | undefined): boolean {
    if (!tool) return false;
    const { name } = tool.definition;
    if (tool.effect === 'read') return this.#names(name);
    return !this.#isReadOnly && (!this.#access.tools || matcherOf(this.#access.tools)(name));
  }

  /** Resources and prompts show what a server's tools show, so they go with access to all of those. */
  async allowsServer({ server }: Destination): Promise<boolean> {
    if (!this.#access.tools) return true;
    let isWhole = this.#wholeServers.get(server.name);
    if (isWhole === undefined) {
      const names = (await this.#tools()).flatMap((each) =>
        each.server.name === server.name && each.tool ? each.tool.definition.name : [],
      );
      isWhole = (names.length > 0 ? names : [`${server.name}_`]).every((name) => this.#names(name));
      this.#wholeServers.set(server.name, isWhole);
    }
    return isWhole;
  }

  /** Says nothing of a withheld tool, nor why a withheld server cannot start, which may quote its output. */
  async locate(call: AnyCall): Promise<Destination> {
    const nowhere = { server: this.#service.info };
    try {
      const found = await this.#service.locate(call);
      return found.tool && !this.allowsTool(found.tool) ? nowhere : found;
    } catch (error) {
      if (!this.#access.tools || (call.method === 'tools/call' && this.#names(call.params.name))) throw error;
      return nowhere;
    }
  }

  /** The same words whether the thing is missing or withheld, and no suggestion of anything withheld. */
  async refusal(call: AnyCall): Promise<RequestError> {
    const suggestion =
      call.method === 'tools/call' && didYouMean(call.params.name, await this.#usableNames());
    const limit = this.#access.tools ? 'limited to some tools' : 'read-only';
    return new RequestError(
      `${subjectOf(call)} does not exist, or is not permitted: access here is ${limit}.`,
      {
        hint: suggestion || 'Use what the lists offer, or ask the user for wider access.',
        data: { 'mcpwright/error': { code: 'forbidden', retryable: false } },
      },
    );
  }

  #names(name: string): boolean {
    const { tools, readTools } = this.#access;
    return !tools || matcherOf(tools)(name) || (readTools !== undefined && matcherOf(readTools)(name));
  }

  async #usableNames(): Promise<string[]> {
    return (await this.#tools()).flatMap(({ tool }) =>
      tool && this.allowsTool(tool) ? tool.definition.name : [],
    );
  }

  #tools(): Promise<Destination[]> {
    this.#catalog ??= listAll(this.#service, 'tools/list', this.#listing).then((tools) =>
      Promise.all(tools.map((tool) => locateItem(this.#service, this.#listing, tool))),
    );
    return this.#catalog;
  }
}

const matchers = new WeakMap<string[], (name: string) => boolean>();

function matcherOf(patterns: string[]): (name: string) => boolean {
  const matcher = matchers.get(patterns) ?? nameMatcher(patterns);
  matchers.set(patterns, matcher);
  return matcher;
}

function subjectOf({ method, params }: AnyCall): string {
  const target = 'ref' in params ? params.ref : params;
  const kind = method === 'tools/call' ? 'tool' : 'uri' in target ? 'resource' : 'prompt';
  const name = String(Reflect.get(target, kind === 'resource' ? 'uri' : 'name'));
  return `The ${kind} ${JSON.stringify(name.slice(0, 200))}`;
}

/**
 * Hides and refuses what a caller may not use. With `isReadOnly`, nobody may use a tool that is not a read.
 * A caller's profile is applied by the gateway, which routes by it.
 */
export function permissions(isReadOnly: boolean): Middleware {
  return (inner) => {
    const isFree = ({ caller: { access } }: Call<Method>): boolean =>
      !isReadOnly && !access?.tools && !access?.readOnly;
    const locate: Service['locate'] = (call) =>
      isFree(call) ? inner.locate(call) : new Permit(inner, call, isReadOnly).locate(call);

    const guarded = aroundAction(async (call, next) => {
      const permit = new Permit(inner, call, isReadOnly);
      const isAllowed =
        call.method === 'tools/call' ? permit.allowsTool(call.tool) : await permit.allowsServer(call);
      if (!isAllowed) throw await permit.refusal(call);
      return next();
    })({ ...inner, locate });

    async function* permitted(
      changes: AsyncIterable<Change>,
      { caller }: Filter,
      signal: AbortSignal,
    ): AsyncIterable<Change> {
      for await (const change of changes) {
        if ('uri' in change) {
          const call = createCall('resources/read', { uri: change.uri }, { caller, signal });
          if (!(await new Permit(inner, call, isReadOnly).allowsServer(await locate(call)))) continue;
        }
        yield change;
      }
    }

    return {
      ...inner,
      locate,
      handle<M extends Method>(call: Call<M>) {
        if (isFree(call)) return inner.handle(call);
        if (!isList(call)) return guarded.handle(call);
        const permit = new Permit(inner, call, isReadOnly);
        return reviseList(inner, call, async (item, destination) => {
          const isAllowed =
            call.method === 'tools/list'
              ? permit.allowsTool(destination.tool)
              : await permit.allowsServer(destination);
          return isAllowed ? item : undefined;
        }) as Promise<Outcome<M>>;
      },
      watch(filter, signal) {
        const changes = inner.watch(filter, signal);
        return filter.caller.access?.tools ? permitted(changes, filter, signal) : changes;
      },
    };
  };
}
