import { compose } from '../core/around.ts';
import { ChangeHub, LISTS } from '../core/changes.ts';
import { UsageError } from '../core/errors.ts';
import { MAX_URI_LENGTH } from '../core/limits.ts';
import type { Policy } from '../core/policy.ts';
import type { Caller, ListKind, Middleware, ServerInfo, Service } from '../core/service.ts';
import { Catalog, type Definitions } from './catalog.ts';
import { createHandlers } from './handlers.ts';

export interface ServerOptions extends Definitions {
  /** Also the scope of `ctx.state`: a renamed server starts with empty state. */
  name: string;
  version?: string;
  title?: string;
  /** Tells the model how to use the server as a whole. */
  instructions?: string;
  /** This server's defaults for the guards. The operator's policy overrides them. */
  policy?: Policy;
  /** Middleware around this server. The first is the outermost. */
  use?: Middleware[];
  /** Items in a page of a list; 1000 by default. */
  pageSize?: number;
  /** Releases what the server holds, once it has stopped serving. */
  close?(): void | Promise<void>;
}

export interface Server extends Service {
  /** Adds to a running server and tells its clients. */
  add(definitions: Definitions): void;
  /** Removes from a running server and tells its clients. */
  remove(names: { [Kind in ListKind]?: string[] }): void;
  /** Tells a resource's subscribers that it changed: all of them, or only one caller's. */
  changed(uri: string, caller?: Caller): void;
  /** Tells clients to list again, as when a template's `list` would give something else. */
  listChanged(list: ListKind, caller?: Caller): void;
}

export function server(options: ServerOptions): Server {
  const { name, version = '0.0.0', title, instructions, policy, use = [] } = options;
  if (typeof name !== 'string' || name.trim() === '') {
    throw new UsageError('A server needs a name.', { hint: "For example server({ name: 'stock', tools })." });
  }
  const info: ServerInfo = { name, version, title, instructions, policy };
  const catalog = new Catalog(name);
  catalog.add(options);
  const handlers = createHandlers(catalog, name, options.pageSize);
  const changes = new ChangeHub(name);
  let backgroundTools: string[] | undefined;

  const service: Service = {
    info,
    handle: (call) => handlers[call.method](call),
    locate: (call) => ({
      server: info,
      tool: call.method === 'tools/call' ? catalog.tools.get(call.params.name)?.info : undefined,
    }),
    watch(filter, signal) {
      const queue = changes.watch(filter, signal);
      for (const uri of filter.uris) {
        const found = uri.length <= MAX_URI_LENGTH ? catalog.findResource(uri) : undefined;
        const watch = { signal, caller: filter.caller, changed: () => queue.push({ uri }) };
        // A resource that cannot be watched gives no changes; reading it tells the client why.
        (async () => found?.resource.options.watch?.(found.variables, watch))().catch(() => {});
      }
      return queue;
    },
    close: async () => options.close?.(),
    backgroundTools() {
      backgroundTools ??= [...catalog.tools.values()].flatMap((tool) => tool.info.background?.kind ?? []);
      return backgroundTools;
    },
  };

  return {
    ...compose(...use)(service),
    add(definitions) {
      catalog.add(definitions);
      backgroundTools = undefined;
      for (const list of LISTS) if (definitions[list]) changes.publish({ list });
    },
    remove(names) {
      backgroundTools = undefined;
      for (const list of LISTS) {
        const removed = names[list]?.filter((each) => catalog[list].delete(each));
        if (removed?.length) changes.publish({ list });
      }
    },
    changed: (uri, caller) => changes.publish({ uri }, caller?.id),
    listChanged: (list, caller) => changes.publish({ list }, caller?.id),
  };
}
