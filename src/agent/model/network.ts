import type { Dispatcher } from 'undici';
import { proxySettings } from '../../core/http.ts';

/** How long an API may stay silent. A local model can take minutes over its first word. */
const SILENCE_LIMIT_MS = 600_000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

interface Network {
  fetch: typeof fetch;
  close(): Promise<void>;
}

/** Requests to one API, by way of the proxy that the environment names unless the API is on this machine. */
export function connectTo(baseUrl: string): Network {
  let dispatcher: Dispatcher | undefined;

  async function send(url: string, init: object): Promise<unknown> {
    const undici = await import('undici');
    const limits = { headersTimeout: SILENCE_LIMIT_MS, bodyTimeout: SILENCE_LIMIT_MS };
    dispatcher ??= LOOPBACK.test(new URL(baseUrl).hostname)
      ? new undici.Agent(limits)
      : new undici.EnvHttpProxyAgent({ ...limits, ...proxySettings(process.env) });
    // Following a redirect would hand the key to another host.
    return undici.fetch(url, { ...init, dispatcher, redirect: 'manual' });
  }

  return { fetch: send as typeof fetch, close: async () => dispatcher?.destroy() };
}
