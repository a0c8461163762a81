import type { Dispatcher } from 'undici';
import { proxySettings } from '../../core/http.ts';
import { isLoopback } from '../http/browser-rules.ts';

let dispatcher: Dispatcher | undefined;

/** `fetch`, by way of the proxy that the environment names unless the address is on this machine. */
export async function reach(url: string | URL, init: RequestInit): Promise<Response> {
  if (isLoopback(new URL(url).hostname)) return fetch(url, init);
  const undici = await import('undici');
  // Time is the guards' concern. By default a call or an event stream would end after five silent minutes.
  const limits = { headersTimeout: 0, bodyTimeout: 0 };
  dispatcher ??= new undici.EnvHttpProxyAgent({ ...proxySettings(process.env), ...limits });
  // Node's own fetch, since the SDK tells a Response by its class. Its types come from another undici.
  return fetch(url, { ...init, dispatcher: dispatcher as never });
}
