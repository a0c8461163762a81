import { setImmediate } from 'node:timers/promises';
import type { Tool } from '@modelcontextprotocol/server';
import { effectOf } from '../../core/effects.ts';
import { ToolError } from '../../core/errors.ts';
import { CANCEL_JOB, CHECK_JOB } from '../../core/jobs.ts';
import { nameMatcher } from '../../core/names.ts';
import { done, failOrThrow, notFound } from '../../core/outcomes.ts';
import { PAGER_NAME } from '../../core/paging.ts';
import type { AnyCall, Call, Method, Middleware, Outcome, Service } from '../../core/service.ts';
import { CALL_READ, CALL_WRITE, OWN_TOOLS, readSearch, realCall, SEARCH } from './definitions.ts';
import { answerAtDesk } from './desk.ts';
import { Inventories } from './inventory.ts';

export interface ToolSearchOptions {
  /** `auto`, the default, turns it on for a caller who has more than 50 tools. */
  enabled?: boolean | 'auto' | undefined;
  /** Patterns of the tools that stay listed. By default, those of each own server that still fits. */
  pinned?: readonly string[] | undefined;
}

/** Models choose badly among more tools than this. */
const MAX_LISTED = 50;
const MAX_SERVERS_NAMED = 40;
const TOOLS_PER_TURN = 1000;

/**
 * Lists a search tool and two call tools in place of most tools. Put it outside the guards: they then
 * see the real tool, and a search finds only what they would list. A function gives settings that may change.
 */
export function toolSearch(
  given: ToolSearchOptions | (() => ToolSearchOptions | undefined) = {},
): Middleware {
  const settings = (): ToolSearchOptions => (typeof given === 'function' ? (given() ?? {}) : given);
  // The guards add `read_more` once they cut a result, which must not tip a list over the limit.
  const isOn = (tools: readonly Tool[]): boolean =>
    settings().enabled === true || tools.filter(({ name }) => name !== PAGER_NAME).length > MAX_LISTED;

  return (inner) => {
    const inventories = new Inventories(inner);

    async function list(call: Call<'tools/list'>): Promise<Outcome<'tools/list'>> {
      const first = await inner.handle(call);
      if (first.kind !== 'done' || call.params.cursor) return first;
      if (!first.result.nextCursor && !isOn(first.result.tools)) return first;
      const { tools } = await inventories.fresh(call);
      return isOn(tools)
        ? done<'tools/list'>({ tools: await shorten(inner, call, tools, settings().pinned) })
        : first;
    }

    async function run(call: Call<'tools/call'>): Promise<Outcome<'tools/call'>> {
      const { name, arguments: args } = call.params;
      const inventory = await inventories.recent(call);
      // While the list is whole, a server's own tool of this name is the one that clients see.
      if (!isOn(inventory.tools) && inventory.tools.some((tool) => tool.name === name))
        return inner.handle(call);
      if (name === SEARCH) {
        return answerAtDesk(inner, call, async () => {
          const { query, limit } = readSearch(args);
          return done<'tools/call'>(present(await inventories.search(inventory, query, limit)));
        });
      }
      let real: Call<'tools/call'>;
      try {
        real = realCall(call);
      } catch (error) {
        return answerAtDesk(inner, call, () => Promise.reject(error));
      }
      if (name === CALL_READ && (await inner.locate(real)).tool?.effect !== 'read') {
        return answerAtDesk(inner, call, async () => {
          // The same words for a tool that is withheld from this caller as for one that does not exist.
          const known = inventory.tools.map((each) => each.name);
          if (!known.includes(real.params.name)) throw notFound('tool', real.params.name, known);
          throw new ToolError(
            `"${real.params.name}" may change something, so ${CALL_READ} does not run it.`,
            {
              hint: `Call it with ${CALL_WRITE}.`,
              code: 'not_a_read',
            },
          );
        });
      }
      return inner.handle(real);
    }

    return {
      ...inner,
      handle<M extends Method>(any: Call<M>) {
        const call = any as AnyCall;
        const isOurs =
          call.method === 'tools/list' || (call.method === 'tools/call' && OWN_TOOLS.has(call.params.name));
        if (!isOurs || settings().enabled === false) return inner.handle(any);
        const outcome = call.method === 'tools/list' ? list(call) : run(call as Call<'tools/call'>);
        return outcome.catch((error: unknown) => failOrThrow(call.method, error)) as Promise<Outcome<M>>;
      },
      locate(call) {
        const tool = call.method === 'tools/call' ? OWN_TOOLS.get(call.params.name) : undefined;
        return tool && settings().enabled !== false ? { server: inner.info, tool } : inner.locate(call);
      },
      close() {
        inventories.clear();
        return inner.close();
      },
    };
  };
}

/** The pinned tools, then ours. The search tool says which servers it covers, so that a model thinks of it. */
async function shorten(
  service: Service,
  call: Call<'tools/list'>,
  all: readonly Tool[],
  patterns: readonly string[] | undefined,
): Promise<Tool[]> {
  const tools = all.filter(({ name }) => !OWN_TOOLS.has(name));
  const servers = new Map<string, { isOwn: boolean; tools: Tool[] }>();
  for (const [position, tool] of tools.entries()) {
    if (position % TOOLS_PER_TURN === 0) await setImmediate();
    const { server } = await service.locate({ ...call, method: 'tools/call', params: { name: tool.name } });
    const group = servers.get(server.name) ?? { isOwn: !server.thirdParty, tools: [] };
    group.tools.push(tool);
    servers.set(server.name, group);
  }

  const matches = nameMatcher([PAGER_NAME, CHECK_JOB, CANCEL_JOB, ...(patterns ?? [])]);
  const pinned = new Set(tools.filter(({ name }) => matches(name)));
  for (const group of patterns ? [] : servers.values()) {
    const fits = pinned.size + group.tools.length + OWN_TOOLS.size <= MAX_LISTED;
    if (group.isOwn && fits) for (const tool of group.tools) pinned.add(tool);
  }

  const covered = [...servers].flatMap(([name, group]) => {
    const count = group.tools.filter((tool) => !pinned.has(tool)).length;
    return count > 0 ? `${name} (${count})` : [];
  });
  const named =
    covered.slice(0, MAX_SERVERS_NAMED).join(', ') + (covered.length > MAX_SERVERS_NAMED ? ', …' : '');
  const hasChanges = all.some((tool) => effectOf(tool.annotations) !== 'read');
  const ours = [...OWN_TOOLS.values()].flatMap(({ definition }) => {
    if (definition.name === CALL_WRITE && !hasChanges) return [];
    if (definition.name !== SEARCH || named === '') return definition;
    return { ...definition, description: `${definition.description} Tools by server: ${named}.` };
  });
  return [...pinned, ...ours];
}

function present(found: readonly Tool[]): {
  content: { type: 'text'; text: string }[];
  structuredContent: unknown;
} {
  const tools = found.map(({ name, description = '', inputSchema, annotations }) => ({
    name,
    description,
    inputSchema,
    callWith: effectOf(annotations) === 'read' ? CALL_READ : CALL_WRITE,
  }));
  const structuredContent =
    tools.length > 0 ? { tools } : { tools, hint: 'Nothing matches. Try other words, or English.' };
  return { content: [{ type: 'text', text: JSON.stringify(structuredContent) }], structuredContent };
}
