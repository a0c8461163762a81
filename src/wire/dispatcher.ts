import type { IncomingHttpHeaders } from 'node:http';
import type {
  JSONRPCMessage,
  JSONRPCRequest,
  RequestId,
  Transport,
  TransportSendOptions,
} from '@modelcontextprotocol/server';
import { InFlight } from '../core/in-flight.ts';
import type { Caller } from '../core/service.ts';
import { type Outgoing, Rejection, SERVER_ERROR } from './messages.ts';

/** Where the messages about one request go. */
export interface Sink {
  /** Progress, logs and questions, ahead of the reply. */
  send(message: JSONRPCMessage): void;
  /** Called once. There is no reply to a cancelled request; `isRefusal` means that no handler ran. */
  finish(reply: Outgoing | undefined, isRefusal?: boolean): void;
}

/** Who sent a request and how. */
export interface Origin {
  caller: Caller;
  /** A label for the audit log. */
  connection: string;
  /** Only for 2026-era HTTP, where headers mirror the body. */
  headers?: IncomingHttpHeaders;
}

export interface Exchange {
  /** The client's own id for the request. */
  id: RequestId;
  /** As they were sent. The SDK drops what an extension adds to them. */
  params: JSONRPCRequest['params'];
  origin: Origin;
  sink: Sink;
}

/**
 * The Transport of one SDK server. It gives each request an id of its own, so that any number of
 * clients can share the server and nothing about one request can reach another.
 */
export class Dispatcher implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  readonly #exchanges = new InFlight<RequestId, Exchange>();
  readonly #sendUnrelated: ((message: JSONRPCMessage) => void) | undefined;
  #lastTicket = 0;
  #isDispatching = false;

  constructor(sendUnrelated?: (message: JSONRPCMessage) => void) {
    this.#sendUnrelated = sendUnrelated;
  }

  get isIdle(): boolean {
    return this.#exchanges.size === 0;
  }

  /** Returns a ticket for `cancel`. */
  dispatch(request: JSONRPCRequest, origin: Origin, sink: Sink): number {
    const ticket = ++this.#lastTicket;
    this.#exchanges.set(ticket, { id: request.id, params: request.params, origin, sink });
    this.#isDispatching = true;
    this.onmessage?.({ ...request, id: ticket });
    this.#isDispatching = false;
    return ticket;
  }

  /** `undefined` once the request has been answered or cancelled. */
  exchange(ticket: RequestId): Exchange | undefined {
    return this.#exchanges.get(ticket);
  }

  /** Aborts a request's signal. Only the server's own reasons for doing so are owed a reply. */
  cancel(ticket: RequestId, serverReason?: string): void {
    const exchange = this.#exchanges.get(ticket);
    if (!exchange) return;
    this.#exchanges.delete(ticket);
    this.onmessage?.({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: ticket } });
    exchange.sink.finish(serverReason ? new Rejection(exchange.id, SERVER_ERROR, serverReason) : undefined);
  }

  async start(): Promise<void> {}

  async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    const ticket = 'method' in message ? options?.relatedRequestId : message.id;
    const exchange = ticket === undefined ? undefined : this.#exchanges.get(ticket);
    if ('method' in message) {
      if (exchange) exchange.sink.send(message);
      // A question outlives its cancelled call unless the client is told to withdraw it.
      else if (ticket === undefined || message.method === 'notifications/cancelled')
        this.#sendUnrelated?.(message);
    } else if (exchange) {
      this.#exchanges.delete(ticket as RequestId);
      exchange.sink.finish({ ...message, id: exchange.id }, this.#isDispatching);
    }
  }

  async close(): Promise<void> {
    const reason = 'The connection was closed before the call finished. Whether it took effect is unknown.';
    for (const ticket of this.#exchanges.keys()) this.cancel(ticket, reason);
    this.onclose?.();
  }
}
