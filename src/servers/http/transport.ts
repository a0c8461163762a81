import { pipeline } from 'node:stream';
import { constants, createUnzip } from 'node:zlib';
// All of undici takes three times as long to load as these two parts, and nothing else runs meanwhile.
import request from 'undici/lib/api/api-request.js';
import EnvHttpProxyAgent from 'undici/lib/dispatcher/env-http-proxy-agent.js';
import { ToolError } from '../../core/errors.ts';
import { proxySettings } from '../../core/http.ts';
import { MiB } from '../../core/limits.ts';
import type { Environment, HttpReply, HttpRequest } from './client.ts';

/** Single requests, by way of the proxy that the environment names. */
export interface Transport {
  /** Fails as soon as the body, once decompressed, is over `maxBytes`. */
  exchange(request: HttpRequest, maxBytes: number): Promise<HttpReply>;
  close(): Promise<void>;
}

/** A 204 or the reply to a HEAD can be labelled as compressed. */
const EMPTY_IS_FINE = { finishFlush: constants.Z_SYNC_FLUSH };

export function createTransport(env: Environment): Transport {
  // The caller's signal carries the one deadline.
  const dispatcher = new EnvHttpProxyAgent({ ...proxySettings(env), headersTimeout: 0, bodyTimeout: 0 });

  return {
    async exchange({ method, url, headers, body, signal }, maxBytes) {
      // Unlike fetch, this does not refuse ports such as 6000 and 10080, where services do run.
      const options = {
        origin: url.origin,
        path: url.pathname + url.search,
        method,
        headers: { ...headers, 'accept-encoding': 'gzip' },
        body,
        signal,
      };
      const { statusCode: status, headers: received, body: raw } = await request.call(dispatcher, options);
      const isPacked = received['content-encoding'] === 'gzip';
      const chunks: Uint8Array[] = [];
      let size = 0;
      // A failure anywhere in the pipeline surfaces in the loop.
      for await (const chunk of isPacked ? pipeline(raw, createUnzip(EMPTY_IS_FINE), () => {}) : raw) {
        size += chunk.length;
        if (size > maxBytes) {
          throw new ToolError(`The reply (HTTP ${status}) is larger than ${maxBytes / MiB} MiB.`, {
            hint:
              method === 'GET' ? 'Ask for less at a time.' : 'The request did arrive: do not send it again.',
            code: 'too_large',
          });
        }
        chunks.push(chunk);
      }
      const joined = Object.entries(received).map(([name, value]) => [name, String(value)]);
      return { status, headers: Object.fromEntries(joined), body: Buffer.concat(chunks) };
    },
    close: () => dispatcher.destroy(),
  };
}
