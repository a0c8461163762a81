import { setImmediate } from 'node:timers/promises';
import { CLIENT_INFO_META_KEY, type Client, isSpecType, ProtocolError } from '@modelcontextprotocol/client';
import { LIST_FIELDS, type ListItems } from '../../core/calls.ts';
import { isObject } from '../../core/json.ts';
import { METHOD_NOT_FOUND } from '../messages.ts';
import { LIST_KINDS, type ListMethod } from './catalog.ts';
import type { Upstream } from './upstream.ts';

const MAX_ITEMS = 20_000;
const MAX_PAGES = 1000;
const ITEMS_PER_TURN = 100;

export const UNCHECKED = {
  '~standard': {
    version: 1,
    vendor: 'mcpwright',
    validate: (value: unknown) => ({ value }),
  },
} as const;

const IS_VALID: Record<ListMethod, (item: unknown) => boolean> = {
  'tools/list': (item) => isSpecType.Tool(item),
  'prompts/list': (item) => isSpecType.Prompt(item),
  'resources/list': (item) => isSpecType.Resource(item),
  'resources/templates/list': (item) => isSpecType.ResourceTemplate(item),
};

/** Every page of a list. One malformed item is left out, since a host would refuse the whole list over it. */
export async function readList<M extends ListMethod>(
  client: Client,
  method: M,
  upstream: Upstream,
): Promise<ListItems[M][]> {
  if (!client.getServerCapabilities()?.[LIST_KINDS[method]]) return [];
  const { log, name: server } = upstream;
  const items = new Map<unknown, unknown>();
  const cursors = new Set<string | undefined>();
  let cursor: string | undefined;
  while (!cursors.has(cursor)) {
    if (cursors.size >= MAX_PAGES || items.size >= MAX_ITEMS) {
      log?.warn(`Only the first ${items.size} items of the server's ${method} are offered`, { server });
      break;
    }
    cursors.add(cursor);
    const page = await readPage(client, method, cursor, upstream);
    const listed = page[LIST_FIELDS[method]];
    for (const given of Array.isArray(listed) ? listed.filter(isObject) : []) {
      if (items.size % ITEMS_PER_TURN === ITEMS_PER_TURN - 1) await setImmediate();
      const item = repair(given, method);
      if (IS_VALID[method](item)) items.set(item.uri ?? item.uriTemplate ?? item.name, item);
      else
        log?.warn(`An item of the server's ${method} is malformed, and is left out`, {
          server,
          item: item.name,
        });
    }
    cursor = (typeof page.nextCursor === 'string' && page.nextCursor) || undefined;
  }
  return [...items.values()] as ListItems[M][];
}

async function readPage(
  client: Client,
  method: ListMethod,
  cursor: string | undefined,
  { startTimeoutMs: timeout, trail }: Upstream,
): Promise<Record<string, unknown>> {
  const isModern = client.getProtocolEra() === 'modern';
  const params = { cursor, ...(isModern && { _meta: { [CLIENT_INFO_META_KEY]: trail.identity() } }) };
  try {
    // In 2026, only the SDK's own listing leaves out the tools whose header declarations are not valid.
    if (method === 'tools/list' && isModern) {
      return await client.listTools(params, { timeout, cacheMode: 'bypass' });
    }
    return (await client.request({ method, params }, UNCHECKED, { timeout })) as Record<string, unknown>;
  } catch (error) {
    if (error instanceof ProtocolError && error.code === METHOD_NOT_FOUND) return {};
    throw error;
  }
}

/** Servers in other languages write `null` for what they leave out, and `{}` for a tool without input. */
function repair(given: Record<string, unknown>, method: ListMethod): Record<string, unknown> {
  // The tasks of 2025-11-25 do not cross, so a tool must not say that it runs as one.
  const item = Object.fromEntries(
    Object.entries(given).filter(([key, value]) => value !== null && key !== 'execution'),
  );
  const schema = item.inputSchema ?? {};
  if (method === 'tools/list' && isObject(schema) && !schema.type)
    item.inputSchema = { ...schema, type: 'object' };
  return item;
}
