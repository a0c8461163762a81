import { EnvHttpProxyAgent, fetch } from 'undici';
import { ToolError } from '../../core/errors.ts';
import { MiB } from '../../core/limits.ts';
import type { Environment, HttpReply, HttpRequest } from './client.ts';

/** Single requests, by way of the proxy that the environment names. */
export interface Transport {
  /** Fails as soon as the body, once decompressed, is over `maxBytes`. */
  exchange(request: HttpRequest, maxBytes: number): Promise<HttpReply>;
  close(): Promise<void>;
}

export function createTransport(env: Environment): Transport {
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: proxyAddress(env, 'http_proxy'),
    httpsProxy: proxyAddress(env, 'https_proxy'),
    noProxy: env.no_proxy || env.NO_PROXY || '',
    // Company proxies commonly refuse CONNECT for anything but HTTPS.
    proxyTunnel: false,
  });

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

/** As in curl, an address with no scheme is an HTTP proxy. */
function proxyAddress(env: Environment, name: string): string {
  const value = env[name] || env[name.toUpperCase()] || '';
  const address = value === '' || value.includes('://') ? value : `http://${value}`;
  if (address === '' || URL.canParse(address)) return address;
  throw new ToolError(`${name.toUpperCase()} is not the address of a proxy.`, {
    hint: 'Set it to one such as http://127.0.0.1:7890, or unset it.',
  });
}
