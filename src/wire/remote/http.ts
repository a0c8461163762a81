import {
  type FetchLike,
  type JSONRPCMessage,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  type TransportSendOptions,
} from '@modelcontextprotocol/client';
import { MAX_MESSAGE_BYTES, MiB } from '../../core/limits.ts';
import { isRequest } from '../messages.ts';
import { type Link, lostReply, NotSent } from './link.ts';
import { reach } from './network.ts';

const GOODBYE_MS = 1000;
const NEVER_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|UND_ERR_CONNECT_TIMEOUT)$|CERT|SSL|SIGNATURE/;

/** The server no longer knows our session, so it did not act on the request. */
export class SessionEnded extends NotSent {}

class NoConnection extends NotSent {}

/**
 * Streamable HTTP. Each call gets an SDK transport of its own within the one session: a shared one does not
 * tell on which call's stream a question or a log line came, nor that a stream ended with no reply.
 */
export class HttpLink implements Link {
  onmessage?: (message: JSONRPCMessage) => void;
  onRelated: Link['onRelated'];
  onclose?: () => void;
  closeReason: string | undefined;
  readonly hasPerRequestStream = true;
  readonly #url: URL;
  readonly #fetch: FetchLike;
  readonly #session: StreamableHTTPClientTransport;
  readonly #calls = new Map<unknown, StreamableHTTPClientTransport>();
  #closing: Promise<void> | undefined;

  constructor(url: URL, fetch: FetchLike) {
    this.#url = url;
    this.#fetch = fetch;
    this.#session = new StreamableHTTPClientTransport(url, { fetch });
    this.#session.onmessage = (message) => this.onmessage?.(message);
    this.#session.onerror = ({ message }) => {
      // Without its stream of notifications, the session would look alive and report no change again.
      if (message.startsWith('Maximum reconnection attempts')) this.#retire('its event stream was lost');
    };
  }

  start(): Promise<void> {
    return this.#session.start();
  }

  setProtocolVersion(version: string): void {
    this.#session.setProtocolVersion(version);
  }

  async send(message: JSONRPCMessage, options: TransportSendOptions = {}): Promise<void> {
    if (this.closeReason && isRequest(message)) throw new SessionEnded(this.closeReason);
    try {
      if (isRequest(message) && options.relatedRequestId !== undefined) await this.#call(message, options);
      else await this.#session.send(message, options);
    } catch (error) {
      if (error instanceof NoConnection) this.#retire(error.message);
      const isForgotten = error instanceof SdkHttpError && this.#session.sessionId && isSessionGone(error);
      if (!isForgotten) throw error;
      this.#retire('it has ended the session');
      throw new SessionEnded('it has ended the session');
    } finally {
      if ('method' in message && message.method === 'notifications/cancelled')
        this.#end(message.params?.requestId);
    }
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    this.closeReason ??= 'the connection was closed';
    for (const call of this.#calls.values()) void call.close();
    const timer = setTimeout(() => void this.#session.close(), GOODBYE_MS);
    await this.#session.terminateSession().catch(() => {});
    clearTimeout(timer);
    await this.#session.close();
    this.onclose?.();
  }

  async #call(
    request: JSONRPCMessage & { id: string | number },
    options: TransportSendOptions,
  ): Promise<void> {
    const { sessionId, protocolVersion } = this.#session;
    const call = new StreamableHTTPClientTransport(this.#url, {
      fetch: this.#fetch,
      sessionId,
      protocolVersion,
    });
    const { id } = request;
    let problem = 'the connection ended before its reply';
    const giveUp = (): void => {
      if (this.#calls.has(id)) this.onmessage?.(lostReply(id, problem));
      this.#end(id);
    };
    call.onerror = ({ cause }) => {
      if (cause instanceof RangeError) problem = cause.message;
    };
    call.onmessage = (message) => {
      if ('method' in message) this.onRelated?.(message, options.relatedRequestId as number);
      this.onmessage?.(message);
      if ('method' in message) return;
      this.#forget(id);
      // A server may leave the stream open. Ending it at once would also cost a connection that can be used again.
      setTimeout(() => void call.close(), GOODBYE_MS).unref();
    };
    this.#calls.set(id, call);
    options.requestSignal?.addEventListener('abort', () => this.#end(id));
    try {
      await call.start();
      await call.send(request, { headers: options.headers, onRequestStreamEnd: giveUp });
    } catch (error) {
      this.#end(id);
      throw error;
    }
  }

  #end(id: unknown): void {
    void this.#calls.get(id)?.close();
    this.#forget(id);
  }

  #forget(id: unknown): void {
    this.#calls.delete(id);
    if (this.closeReason && this.#calls.size === 0) setImmediate(() => void this.close());
  }

  /** Takes no more calls, and closes after those that are running. */
  #retire(reason: string): void {
    this.closeReason ??= reason;
    this.#forget(undefined);
  }
}

/** The protocol says 404. Servers built from the SDK's examples say 400. */
function isSessionGone({ data }: SdkHttpError): boolean {
  return data.status === 404 || (data.status === 400 && /session|not initialized/i.test(String(data.text)));
}

/** The HTTP+SSE transport of 2024-11-05. */
export class SseLink extends SSEClientTransport implements Link {
  closeReason: string | undefined;
  /** The stream's own error keeps only the text of this one. */
  readonly #failure: { error?: unknown };

  constructor(url: URL, fetch: FetchLike) {
    const failure: { error?: unknown } = {};
    const note = (error: unknown): never => {
      failure.error = error;
      throw error;
    };
    super(url, { fetch: (address, init) => fetch(address, init).catch(note) });
    this.#failure = failure;
  }

  override async start(): Promise<void> {
    await super.start().catch((error: unknown) => Promise.reject(this.#failure.error ?? error));
    const report = this.onerror;
    this.onerror = (error) => {
      report?.(error);
      if (!(error instanceof SseError) || this.closeReason) return;
      // The stream would reconnect by itself, into a new session that nobody has initialized.
      this.closeReason = 'its event stream ended';
      queueMicrotask(() => void this.close());
    };
  }
}

/** Adds the entry's own headers, tells a request that never left from others, and bounds each message. */
export function fetchWith(headers: Record<string, string>): FetchLike {
  return async (url, init) => {
    const merged = new Headers(headers);
    for (const [name, value] of new Headers(init?.headers)) merged.set(name, value);
    const response = await reach(url, { ...init, headers: merged }).catch((error: Error) => {
      const { code = '', message = error.message } = (error.cause ?? {}) as NodeJS.ErrnoException;
      if (!NEVER_CONNECTED.test(code)) throw init?.signal?.aborted ? error : new Error(message);
      throw new NoConnection(
        `no connection to ${new URL(url).host} (${code})`,
        'Check the address, and that the server is running. If HTTPS_PROXY or HTTP_PROXY is set, check that too.',
      );
    });
    const length = Number(response.headers.get('content-length') ?? Number.NaN);
    const isSmall = length <= MAX_MESSAGE_BYTES && !response.headers.has('content-encoding');
    if (!response.body || isSmall) return response;
    const isStream = response.headers.get('content-type')?.includes('text/event-stream') === true;
    return new Response(response.body.pipeThrough(limitMessages(isStream)), response);
  };
}

/** As `fetchWith`, but the key goes only to a server that has asked for one of this realm. */
export function fetchWithKeyFor(realm: string, headers: Record<string, string>): FetchLike {
  const others = Object.entries(headers).filter(([name]) => name.toLowerCase() !== 'authorization');
  const [withKey, withoutKey] = [fetchWith(headers), fetchWith(Object.fromEntries(others))];
  let hasAsked = false;
  return async (url, init) => {
    if (hasAsked) return withKey(url, init);
    const response = await withoutKey(url, init);
    if (!response.headers.get('www-authenticate')?.includes(`realm="${realm}"`)) return response;
    hasAsked = true;
    await response.body?.cancel();
    return withKey(url, init);
  };
}

function limitMessages(endsAtNewline: boolean): TransformStream<Uint8Array, Uint8Array> {
  let size = 0;
  return new TransformStream({
    transform(chunk, controller) {
      size = endsAtNewline && chunk.includes(10) ? 0 : size + chunk.length;
      if (size <= MAX_MESSAGE_BYTES) controller.enqueue(chunk);
      else controller.error(new RangeError(`its reply is larger than ${MAX_MESSAGE_BYTES / MiB} MiB`));
    },
  });
}
