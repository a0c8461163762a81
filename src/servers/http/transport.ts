import { EnvHttpProxyAgent, fetch } from 'undici';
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

export function createTransport(env: Environment): Transport {
  const dispatcher = new EnvHttpProxyAgent(proxySettings(env));

  return {
    async exchange({ method, url, headers, body, signal }, maxBytes) {
      const response = await fetch(url, { method, headers, body, signal, dispatcher, redirect: 'manual' });
      const chunks: Uint8Array[] = [];
      let size = 0;
      for await (const chunk of response.body ?? []) {
        size += chunk.length;
        if (size > maxBytes) {
          throw new ToolError(`The reply (HTTP ${response.status}) is larger than ${maxBytes / MiB} MiB.`, {
            hint:
              method === 'GET' ? 'Ask for less at a time.' : 'The request did arrive: do not send it again.',
            code: 'too_large',
          });
        }
        chunks.push(chunk);
      }
      return {
        status: response.status,
        headers: Object.fromEntries(response.headers),
        body: Buffer.concat(chunks),
      };
    },
    close: () => dispatcher.destroy(),
  };
}
