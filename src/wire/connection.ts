import type { JSONRPCMessage, JSONRPCRequest, RequestId } from '@modelcontextprotocol/server';
import { InFlight } from '../core/in-flight.ts';
import type { Caller } from '../core/service.ts';
import type { Dispatcher, Origin, Sink } from './dispatcher.ts';
import type { Endpoint } from './endpoint.ts';
import { LegacyServer } from './legacy-server.ts';
import {
  check,
  claimedRevision,
  INVALID_REQUEST,
  isRequest,
  type Outgoing,
  Rejection,
  SERVER_ERROR,
  serialize,
} from './messages.ts';

/** What the protocol says to assume of a client that names no revision. */
export const ASSUMED_REVISION = '2025-03-26';

const MAX_BATCH = 100;

export const SHUTTING_DOWN = 'The server is shutting down. The request did not run; try again shortly.';

/** Where what a client sent is answered. A batch is answered with a list. */
export interface BatchSink extends Sink {
  finish(reply: Outgoing | Outgoing[] | undefined, isRefusal?: boolean): void;
}

/** A client that keeps its own request ids: on stdio, on an HTTP session, on an SSE stream or in-process. */
export class Connection {
  readonly #endpoint: Endpoint;
  readonly #origin: Origin;
  readonly #send: (text: string) => void;
  readonly #revision: string;
  readonly #inFlight = new InFlight<RequestId, { dispatcher: Dispatcher; ticket: number | undefined }>();
  #legacy: LegacyServer | undefined;

  /** `send` takes the messages that belong to no request, and is the default place for the others. */
  constructor(endpoint: Endpoint, origin: Origin, send: (text: string) => void, revision = ASSUMED_REVISION) {
    this.#endpoint = endpoint;
    this.#origin = origin;
    this.#send = send;
    this.#revision = revision;
  }

  get isIdle(): boolean {
    return this.#inFlight.size === 0;
  }

  readonly sink: BatchSink = {
    send: (message) => this.#send(serialize(message)),
    finish: (reply) => reply && this.#send(serializeReply(reply)),
  };

  /** Takes what `parse` gave. `sink.finish` is called exactly once for it. */
  receive(parsed: unknown, sink: BatchSink = this.sink, caller: Caller = this.#origin.caller): void {
    const origin = caller === this.#origin.caller ? this.#origin : { ...this.#origin, caller };
    if (!Array.isArray(parsed)) this.#receiveOne(check(parsed), origin, sink);
    else if (parsed.length > 0 && parsed.length <= MAX_BATCH) this.#receiveBatch(parsed, origin, sink);
    else sink.finish(new Rejection(null, INVALID_REQUEST, `A batch holds 1 to ${MAX_BATCH} messages.`), true);
  }

  async close(): Promise<void> {
    if (this.#legacy) {
      this.#endpoint.servers.delete(this.#legacy);
      await this.#legacy.close();
    }
    for (const id of this.#inFlight.keys()) this.#cancel(id);
  }

  /** Only 2025-03-26 has batches. */
  #receiveBatch(batch: unknown[], origin: Origin, sink: BatchSink): void {
    const replies: Outgoing[] = [];
    let remaining = batch.length;
    const collector: Sink = {
      send: (message) => sink.send(message),
      finish(reply) {
        if (reply) replies.push(reply);
        if (--remaining === 0) sink.finish(replies.length > 0 ? replies : undefined);
      },
    };
    for (const message of batch) this.#receiveOne(check(message), origin, collector);
  }

  #receiveOne(message: JSONRPCMessage | Rejection, origin: Origin, sink: Sink): void {
    if (message instanceof Rejection) sink.finish(message, true);
    else if (isRequest(message)) this.#start(message, origin, sink);
    else {
      const isCancel = 'method' in message && message.method === 'notifications/cancelled';
      if (isCancel) this.#cancel(message.params?.requestId as RequestId);
      else this.#legacy?.dispatcher.onmessage?.(message);
      sink.finish(undefined);
    }
  }

  #start(request: JSONRPCRequest, origin: Origin, sink: Sink): void {
    const { id } = request;
    if (this.#endpoint.isDraining) {
      sink.finish(new Rejection(id, SERVER_ERROR, SHUTTING_DOWN));
      return;
    }
    const modern = claimedRevision(request) === undefined ? undefined : this.#endpoint.modern;
    const { dispatcher } = modern ?? this.#legacyServer();
    const entry = { dispatcher, ticket: undefined as number | undefined };
    const tracked: Sink = {
      send: (message) => sink.send(message),
      finish: (reply, isRefusal) => {
        if (this.#inFlight.get(id) === entry) this.#inFlight.delete(id);
        sink.finish(reply, isRefusal);
      },
    };
    this.#inFlight.set(id, entry);
    entry.ticket = modern
      ? modern.accept(request, origin, tracked)
      : dispatcher.dispatch(request, origin, tracked);
  }

  #cancel(id: RequestId): void {
    const entry = this.#inFlight.get(id);
    if (entry?.ticket !== undefined) entry.dispatcher.cancel(entry.ticket);
  }

  #legacyServer(): LegacyServer {
    if (!this.#legacy) {
      this.#legacy = new LegacyServer(
        this.#endpoint.backend,
        this.#revision,
        this.#origin.caller,
        this.sink.send,
      );
      this.#endpoint.servers.add(this.#legacy);
    }
    return this.#legacy;
  }
}

export function serializeReply(reply: Outgoing | Outgoing[]): string {
  return Array.isArray(reply) ? `[${reply.map(serialize).join(',')}]` : serialize(reply);
}
