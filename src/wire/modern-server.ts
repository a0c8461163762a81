import {
  type JSONRPCRequest,
  type ServerContext,
  SUBSCRIPTION_ID_META_KEY,
  type SubscriptionFilter,
  type SubscriptionsListenResult,
} from '@modelcontextprotocol/server';
import { INVALID_PARAMS, RequestError } from '../core/errors.ts';
import type { Origin, Sink } from './dispatcher.ts';
import {
  claimedRevision,
  MODERN_REVISION,
  Rejection,
  SERVER_ERROR,
  UNSUPPORTED_REVISION,
} from './messages.ts';
import { type Backend, ProtocolServer } from './protocol-server.ts';
import { assertWatchable, LISTS, toNotification } from './subscriptions.ts';

const MAX_LISTENERS = 5000;

/** Serves every 2026-07-28 client at once: each request says all there is to know about its client. */
export class ModernServer extends ProtocolServer {
  readonly #listeners = new Set<AbortController>();

  constructor(backend: Backend) {
    super(backend, MODERN_REVISION);
    this.setRequestHandler('subscriptions/listen', ({ params }, context) =>
      this.#listen(params.notifications, context),
    );
  }

  /** Returns the dispatcher's ticket, unless the request was refused for its revision. */
  accept(request: JSONRPCRequest, origin: Origin, sink: Sink): number | undefined {
    const requested = claimedRevision(request);
    if (requested === MODERN_REVISION) return this.dispatcher.dispatch(request, origin, sink);
    const data = { supported: [MODERN_REVISION], requested };
    const rejection =
      typeof requested === 'string'
        ? new Rejection(request.id, UNSUPPORTED_REVISION, 'Unsupported protocol version.', data)
        : new Rejection(
            request.id,
            INVALID_PARAMS,
            'params._meta must name the protocol version and capabilities.',
          );
    sink.finish(rejection, true);
    return undefined;
  }

  /** Ends each subscription with a reply, which tells its client that it ended on purpose. */
  endSubscriptions(): void {
    for (const listener of this.#listeners) listener.abort();
  }

  async #listen(
    wanted: SubscriptionFilter,
    context: ServerContext,
  ): Promise<SubscriptionsListenResult> {
    const { id, origin } = this.exchangeOf(context);
    const { signal, notify } = context.mcpReq;
    const _meta = { [SUBSCRIPTION_ID_META_KEY]: id };
    const lists = LISTS.filter((list) => wanted[`${list}ListChanged`]);
    const uris = [...new Set(wanted.resourceSubscriptions)];
    assertWatchable(uris);
    if (this.#listeners.size >= MAX_LISTENERS) {
      throw new RequestError(`The server already has ${MAX_LISTENERS} subscriptions.`, {
        code: SERVER_ERROR,
      });
    }

    const listener = new AbortController();
    signal.addEventListener('abort', () => listener.abort(), { once: true });
    this.#listeners.add(listener);
    try {
      const changes = this.backend.service.watch({ caller: origin.caller, lists, uris }, listener.signal);
      const notifications = {
        ...Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true])),
        ...(uris.length > 0 && { resourceSubscriptions: uris }),
      };
      await notify({ method: 'notifications/subscriptions/acknowledged', params: { _meta, notifications } });
      for await (const change of changes) {
        const { method, params } = toNotification(change);
        await notify({ method, params: { ...params, _meta } });
      }
    } catch (error) {
      this.backend.log.warn('A subscription failed', { error });
    } finally {
      listener.abort();
      this.#listeners.delete(listener);
    }
    return { _meta };
  }
}
