import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, ToolError } from '../../core/errors.ts';
import { backoff } from '../../core/http.ts';
import { VERSION } from '../../core/version.ts';
import { createLimiter } from '../outside/limiter.ts';
import { pauseAfter } from './retry.ts';
import type { Transport } from './transport.ts';

export type Environment = Record<string, string | undefined>;

export interface HttpOptions {
  /** Names the service in errors. */
  service: string;
  /** The only origins that a request or a redirect may reach. */
  origins: readonly string[];
  /** For one request with its redirects and its whole reply, in milliseconds. */
  timeout: number;
  concurrency: number;
  maxBytes: number;
  /** Holds the proxy variables. */
  env: Environment;
}

export interface HttpRequest {
  method: string;
  url: URL;
  headers?: Record<string, string> | undefined;
  body?: string | Uint8Array | undefined;
  signal: AbortSignal;
}

export interface HttpReply {
  status: number;
  /** By lower-case name. */
  headers: Record<string, string | undefined>;
  body: Buffer;
}

interface HttpClient {
  /**
   * Gives a reply of any status. Reads are retried here, so no error is marked `retryable`.
   * No error quotes more of a URL than its host, since a key may be in the rest.
   */
  send(request: HttpRequest): Promise<HttpReply>;
  close(): Promise<void>;
}

const MAX_RETRIES = 2;
const MAX_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const NEVER_CONNECTED =
  /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|CONNECT_TIMEOUT|CERT|ERR_TLS|INVALID_ARG/;
export const MAY_HAVE_RUN = 'It may or may not have taken effect. Check before sending it again.';

export function isRead(method: string): boolean {
  return method === 'GET' || method === 'HEAD' || method === 'OPTIONS';
}

/** Loads nothing before the first request. */
export function createHttpClient(options: HttpOptions): HttpClient {
  const { service, origins, timeout } = options;
  const inTurn = createLimiter(options.concurrency);
  let transport: Promise<Transport> | undefined;

  async function follow(first: HttpRequest, { exchange }: Transport): Promise<HttpReply> {
    let request = first;
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      if (!origins.includes(request.url.origin) || request.url.username || request.url.password) {
        throw new ToolError(
          `The reply of ${service} redirects to ${request.url.origin}, which is not an allowed host.`,
          {
            hint: isRead(first.method) ? 'Check baseUrl in the config.' : MAY_HAVE_RUN,
            code: 'host_not_allowed',
          },
        );
      }
      const headers = { 'user-agent': `mcpwright/${VERSION}`, ...request.headers };
      const reply = await exchange({ ...request, headers }, options.maxBytes);
      const next = redirected(request, reply);
      if (!next) return reply;
      request = next;
    }
    throw new ToolError(`The reply of ${service} redirects more than ${MAX_REDIRECTS} times.`, {
      hint: 'Check baseUrl in the config.',
    });
  }

  async function attempt(request: HttpRequest): Promise<HttpReply> {
    transport ??= import('./transport.ts').then(({ createTransport }) => createTransport(options.env));
    const ready = await transport;
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), timeout);
    try {
      return await follow({ ...request, signal: AbortSignal.any([request.signal, deadline.signal]) }, ready);
    } catch (error) {
      request.signal.throwIfAborted();
      if (error instanceof ToolError) throw error;
      if (!deadline.signal.aborted) throw connectionError(service, request, error);
      throw new ToolError(`The request to ${service} timed out after ${timeout / 1000} s.`, {
        hint: isRead(request.method) ? 'Try again later.' : MAY_HAVE_RUN,
        code: isRead(request.method) ? 'timeout' : 'outcome_unknown',
      });
    } finally {
      clearTimeout(timer);
    }
  }

  return {
    async send(request) {
      for (let retries = 0, waited = 0; ; retries++) {
        const isLast = !isRead(request.method) || retries === MAX_RETRIES;
        let pause: number | undefined;
        try {
          const reply = await inTurn(request.signal, () => attempt(request));
          pause = pauseAfter(reply, retries);
          if (isLast || pause === undefined || waited + pause > timeout) return reply;
        } catch (error) {
          if (isLast || !(error instanceof ToolError && error.code === 'connection_failed')) throw error;
          pause = backoff(retries);
        }
        waited += pause;
        await sleep(pause, undefined, { signal: request.signal });
      }
    },
    async close() {
      await (await transport?.catch(() => undefined))?.close();
    },
  };
}

function redirected(request: HttpRequest, { status, headers }: HttpReply): HttpRequest | undefined {
  if (!REDIRECTS.has(status) || !headers.location) return undefined;
  // Browsers turn such a write into a GET, whose success or failure would pass for that of the write.
  if (status <= 303 && !isRead(request.method)) return undefined;
  const url = new URL(headers.location, request.url);
  const { accept, 'content-type': type } = request.headers ?? {};
  const harmless = { ...(accept && { accept }), ...(type && { 'content-type': type }) };
  return { ...request, url, headers: url.origin === request.url.origin ? request.headers : harmless };
}

function connectionError(service: string, { method, url }: HttpRequest, error: unknown): ToolError {
  const reason = String(Reflect.get(Object(error), 'code') ?? messageOf(error));
  const message = `The connection to ${service} at ${url.host} failed (${reason}).`;
  if (!isRead(method) && !NEVER_CONNECTED.test(reason)) {
    return new ToolError(message, { hint: MAY_HAVE_RUN, code: 'outcome_unknown' });
  }
  return new ToolError(message, {
    hint: 'Check the network, the address and HTTPS_PROXY.',
    code: 'connection_failed',
  });
}
