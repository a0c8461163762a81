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

type Item = Record<string, unknown>;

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

/**
 * Every page of a list. One malformed item is left out, since a host would refuse the whole list over it. An item
 * that is as in `earlier` is that same object, so that nothing which was worked out about it is worked out again.
 */
export async function readList<M extends ListMethod>(
  client: Client,
  method: M,
  upstream: Upstream,
  earlier: readonly ListItems[M][] = [],
): Promise<ListItems[M][]> {
  if (!client.getServerCapabilities()?.[LIST_KINDS[method]]) return [];
  const { log, name: server } = upstream;
  const known = new Map((earlier as readonly Item[]).map((item) => [keyOf(item), item]));
  const items = new Map<unknown, Item>();
  const withHeaders: unknown[] = [];
  let count = 0;
  for await (const page of pagesOf(client, method, upstream)) {
    for (const given of page.slice(0, MAX_ITEMS - count)) {
      if (count++ % ITEMS_PER_TURN === 0) await setImmediate();
      const item = repair(given, method);
      const [key, text] = [keyOf(item), JSON.stringify(item)];
      if (text === JSON.stringify(known.get(key))) items.set(key, known.get(key) as Item);
      else if (IS_VALID[method](item)) {
        items.set(key, item);
        if (method === 'tools/list' && text.includes('"x-mcp-header"')) withHeaders.push(key);
      } else
        log?.warn(`An item of the server's ${method} is malformed, and is left out`, {
          server,
          item: item.name,
        });
    }
    if (count < MAX_ITEMS) continue;
    log?.warn(`Only the first ${MAX_ITEMS} items of the server's ${method} are offered`, { server });
    break;
  }
  for (const name of await withInvalidHeaders(client, withHeaders, upstream)) items.delete(name);
  return [...items.values()] as ListItems[M][];
}

function keyOf(item: Item): unknown {
  return item.uri ?? item.uriTemplate ?? item.name;
}

async function* pagesOf(client: Client, method: ListMethod, upstream: Upstream): AsyncIterable<Item[]> {
  const cursors = new Set<string | undefined>();
  for (let cursor: string | undefined; !cursors.has(cursor); ) {
    if (cursors.size === MAX_PAGES) {
      upstream.log?.warn(`Only the first ${MAX_PAGES} pages of the server's ${method} are offered`, {
        server: upstream.name,
      });
      return;
    }
    cursors.add(cursor);
    const { [LIST_FIELDS[method]]: listed, nextCursor } = await readPage(client, method, cursor, upstream);
    // Parsing a long page has had this turn of the event loop.
    await setImmediate();
    yield Array.isArray(listed) ? listed.filter(isObject) : [];
    cursor = (typeof nextCursor === 'string' && nextCursor) || undefined;
  }
}

async function readPage(
  client: Client,
  method: ListMethod,
  cursor: string | undefined,
  { startTimeoutMs: timeout, trail }: Upstream,
): Promise<Record<string, unknown>> {
  const isModern = client.getProtocolEra() === 'modern';
  const params = { cursor, ...(isModern && { _meta: { [CLIENT_INFO_META_KEY]: trail.identity() } }) };
  // Left to decode a 2026 page, the SDK checks all of it in one turn, and refuses all of it over one item.
  const withdraw = client.acceptResultType(method, 'complete');
  try {
    return (await client.request({ method, params }, UNCHECKED, { timeout })) as Record<string, unknown>;
  } catch (error) {
    if (error instanceof ProtocolError && error.code === METHOD_NOT_FOUND) return {};
    throw error;
  } finally {
    withdraw();
  }
}

/** Those of these tools that declare headers wrongly, which only the SDK's own listing tells. */
async function withInvalidHeaders(client: Client, names: unknown[], upstream: Upstream): Promise<unknown[]> {
  if (names.length === 0 || client.getProtocolEra() !== 'modern' || !('url' in upstream.target)) return [];
  const { tools } = await client.listTools({}, { timeout: upstream.startTimeoutMs, cacheMode: 'bypass' });
  const valid = new Set<unknown>(tools.map(({ name }) => name));
  return names.filter((name) => !valid.has(name));
}

/** Servers in other languages write `null` for what they leave out, and `{}` for a tool without input. */
function repair(given: Item, method: ListMethod): Item {
  // The tasks of 2025-11-25 do not cross, so a tool must not say that it runs as one.
  const item = Object.fromEntries(
    Object.entries(given).filter(([key, value]) => value !== null && key !== 'execution'),
  );
  const schema = item.inputSchema ?? {};
  if (method === 'tools/list' && isObject(schema) && !schema.type)
    item.inputSchema = { ...schema, type: 'object' };
  return item;
}
