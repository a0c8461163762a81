import type { Dispatcher } from 'undici';
import { proxySettings } from '../../core/http.ts';
import { isLoopback } from '../http/browser-rules.ts';

/** Time is the guards' concern. By default a call or an event stream would end after five silent minutes. */
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };

let direct: Dispatcher | undefined;
let proxied: Dispatcher | undefined;

/** `fetch`, by way of the proxy that the environment names unless the address is on this machine. */
export async function reach(url: string | URL, init: RequestInit): Promise<Response> {
  const { Agent, EnvHttpProxyAgent } = await import('undici');
  const isNear = isLoopback(new URL(url).hostname);
  if (isNear) direct ??= new Agent(NO_TIMEOUTS);
  else proxied ??= new EnvHttpProxyAgent({ ...proxySettings(process.env), ...NO_TIMEOUTS });
  // Node's own fetch, since the SDK tells a Response by its class. Its types come from another undici.
  return fetch(url, { ...init, dispatcher: (isNear ? direct : proxied) as never });
}
