import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import type { Caller, Filter } from '../core/service.ts';
import { type Backend, ProtocolServer } from './protocol-server.ts';
import { assertWatchable, LISTS, toNotification } from './subscriptions.ts';

/** Serves one client of 2025-11-25 or earlier, whose revision, abilities and subscriptions it remembers. */
export class LegacyServer extends ProtocolServer {
  readonly #uris = new Map<string, AbortController>();
  #lists: AbortController | undefined;

  constructor(backend: Backend, revision: string, caller: Caller, send: (message: JSONRPCMessage) => void) {
    super(backend, revision, send);
    this.oninitialized = () => {
      this.#lists ??= this.#forward({ caller, lists: LISTS, uris: [] });
    };
    this.setRequestHandler('resources/subscribe', ({ params: { uri } }, context) => {
      if (this.#uris.has(uri)) return {};
      assertWatchable([...this.#uris.keys(), uri]);
      this.#uris.set(
        uri,
        this.#forward({ caller: this.exchangeOf(context).origin.caller, lists: [], uris: [uri] }),
      );
      return {};
    });
    this.setRequestHandler('resources/unsubscribe', ({ params: { uri } }) => {
      this.#uris.get(uri)?.abort();
      this.#uris.delete(uri);
      return {};
    });
    this.onclose = () => {
      for (const watcher of [this.#lists, ...this.#uris.values()]) watcher?.abort();
    };
  }

  #forward(filter: Filter): AbortController {
    const watcher = new AbortController();
    const forward = async (): Promise<void> => {
      for await (const change of this.backend.service.watch(filter, watcher.signal)) {
        await this.notification(toNotification(change));
      }
    };
    forward().catch((error) => this.backend.log.warn('A subscription failed', { error }));
    return watcher;
  }
}
