import { ToolError } from './errors.ts';

type Values = Record<string, string | undefined>;

const FIRST_PAUSE_MS = 250;

export function backoff(attempt: number): number {
  return FIRST_PAUSE_MS * 2 ** attempt * (0.75 + Math.random() / 2);
}

/** The pause that a reply asks for, in milliseconds. */
export function retryAfter(headers: Values): number | undefined {
  const value = headers['retry-after'] ?? '';
  const pause = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(pause) ? undefined : Math.max(0, pause);
}

/** For undici's `EnvHttpProxyAgent`. */
export function proxySettings(env: Values): object {
  return {
    httpProxy: proxyAddress(env, 'http_proxy'),
    httpsProxy: proxyAddress(env, 'https_proxy'),
    noProxy: env.no_proxy || env.NO_PROXY || '',
    // Company proxies commonly refuse CONNECT for anything but HTTPS.
    proxyTunnel: false,
  };
}

/** As in curl, an address with no scheme is an HTTP proxy. */
function proxyAddress(env: Values, name: string): string {
  const value = env[name] || env[name.toUpperCase()] || '';
  const address = value === '' || value.includes('://') ? value : `http://${value}`;
  if (address === '' || URL.canParse(address)) return address;
  throw new ToolError(`${name.toUpperCase()} is not the address of a proxy.`, {
    hint: 'Set it to one such as http://127.0.0.1:7890, or unset it.',
  });
}
