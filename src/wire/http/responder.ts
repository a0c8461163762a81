import type { ServerResponse } from 'node:http';
import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import { ExplainedError } from '../../core/errors.ts';
import { reportFault } from '../../core/faults.ts';
import { MAX_REPLY_BYTES } from '../../core/limits.ts';
import type { Log } from '../../core/log.ts';
import { type BatchSink, serializeReply } from '../connection.ts';
import {
  HEADER_MISMATCH,
  METHOD_NOT_FOUND,
  MISSING_CAPABILITY,
  type Outgoing,
  Rejection,
  SERVER_ERROR,
  serialize,
} from '../messages.ts';

/** A client this far behind has stopped reading. */
const MAX_UNREAD_BYTES = 4 * MAX_REPLY_BYTES;

const STREAM_HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
};

export function sendJson(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, {
    'content-type': 'application/json',
    'content-length': Buffer.byteLength(text),
  });
  response.end(text);
}

export function refuse(response: ServerResponse, status: number, message: string, id?: unknown): void {
  sendJson(response, status, serialize(new Rejection(id, SERVER_ERROR, message)));
}

/** Says why something that the request needs, such as the store, cannot be used just now. */
export function refuseForNow(
  response: ServerResponse,
  error: unknown,
  log: Log,
  { id, lead = '' }: { id?: unknown; lead?: string },
): void {
  const { explanation } = error instanceof ExplainedError ? error : reportFault(log, error);
  if (response.headersSent) response.destroy();
  else refuse(response, 503, lead + explanation, id);
}

/** Answers one HTTP request: with plain JSON, unless something must be sent ahead of the reply. */
export class Responder implements BatchSink {
  readonly response: ServerResponse;
  readonly #isModern: boolean;
  #isStreaming = false;
  #wasOpenAtLastTick = false;

  constructor(response: ServerResponse, isModern: boolean) {
    this.response = response;
    this.#isModern = isModern;
  }

  get #canStream(): boolean {
    return /text\/event-stream|\*\/\*/i.test(this.response.req.headers.accept ?? '*/*');
  }

  send(message: JSONRPCMessage): void {
    if (this.#canStream && !this.response.destroyed) this.event(serialize(message));
    else if ('id' in message) throw new Error('The client has no open event stream on which to be asked.');
  }

  finish(reply: Outgoing | Outgoing[] | undefined, isRefusal = false): void {
    if (this.#isStreaming) {
      if (reply) this.event(serializeReply(reply));
      this.response.end();
    } else if (reply) sendJson(this.response, this.#statusOf(reply, isRefusal), serializeReply(reply));
    else this.response.writeHead(202).end();
  }

  event(data: string, name = 'message'): void {
    this.#write(`event: ${name}\ndata: ${data}\n\n`);
  }

  /** Starts the stream, or shows proxies and hosts that it is still alive. */
  comment(): void {
    this.#write(':\n\n');
  }

  /** Called at an interval. Only a response that has lasted a whole one is turned into a stream. */
  tick(): void {
    if (this.#wasOpenAtLastTick && this.#canStream) this.comment();
    this.#wasOpenAtLastTick = true;
  }

  #write(frame: string): void {
    if (this.response.writableEnded) return;
    if (!this.#isStreaming) this.response.writeHead(200, STREAM_HEADERS);
    this.#isStreaming = true;
    if (this.response.writableLength > MAX_UNREAD_BYTES) this.response.destroy();
    else this.response.write(frame);
  }

  #statusOf(reply: Outgoing | Outgoing[], isRefusal: boolean): number {
    if (!('error' in reply)) return 200;
    const { code } = reply.error;
    // To a 2025-era client, 404 means that its session is gone.
    if (!this.#isModern) return isRefusal && reply instanceof Rejection ? 400 : 200;
    if (isRefusal) return code === METHOD_NOT_FOUND ? 404 : 400;
    return code === MISSING_CAPABILITY || code === HEADER_MISMATCH ? 400 : 200;
  }
}
