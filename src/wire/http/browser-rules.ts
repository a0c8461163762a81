import type { IncomingMessage, ServerResponse } from 'node:http';
import { isIP } from 'node:net';
import { hostname as machineName } from 'node:os';
import { UsageError } from '../../core/errors.ts';
import { refuse } from './responder.ts';

export interface BrowserRules {
  /** Names, besides this machine's own, under which clients reach the server, such as a proxy's. */
  allowedHosts?: readonly string[] | undefined;
  /** Web origins that may call the server, such as `https://app.example.com`. */
  allowedOrigins?: readonly string[] | undefined;
}

export function isLoopback(host: string): boolean {
  return (
    ['localhost', '::1', '[::1]'].includes(host.toLowerCase()) ||
    (isIP(host) === 4 && host.startsWith('127.'))
  );
}

/**
 * Keeps web pages out: checks Host against DNS rebinding, checks Origin, and answers CORS for the
 * origins that are allowed. The check returns false when it has answered the request itself.
 */
export function browserCheck(
  bound: string,
  rules: BrowserRules,
): (request: IncomingMessage, response: ServerResponse) => boolean {
  const isPrivate = isLoopback(bound);
  const ownNames = isPrivate ? [] : [bound, machineName()];
  const names = new Set([...ownNames, ...(rules.allowedHosts ?? [])].map((name) => hostnameOf(name)));
  const origins = new Set(rules.allowedOrigins?.map(toOrigin));
  let lastAllowedHost: string | undefined;

  function allowsHost(host: string): boolean {
    const name = hostnameOf(host);
    if (name === undefined) return false;
    // Rebinding works through a name; an address cannot be pointed elsewhere.
    return isLoopback(name) || names.has(name) || (!isPrivate && isIP(name.replace(/^\[|\]$/g, '')) !== 0);
  }

  return (request, response) => {
    const { host = '', origin } = request.headers;
    if (host !== lastAllowedHost && !allowsHost(host)) {
      refuse(
        response,
        403,
        `The Host ${JSON.stringify(host)} is not allowed. Add it with --allow-host or http.allowedHosts.`,
      );
      return false;
    }
    lastAllowedHost = host;
    if (origin === undefined) return true;
    if (origins.has(origin)) return answerCors(request, response, origin);
    if (isOwnPage(origin, host)) return true;
    refuse(
      response,
      403,
      `The Origin ${JSON.stringify(origin)} is not allowed. Add it with --allow-origin or http.allowedOrigins.`,
    );
    return false;
  };
}

function hostnameOf(host: string): string | undefined {
  return /[@/\\]/.test(host) ? undefined : URL.parse(`http://${host}`)?.hostname;
}

function toOrigin(text: string): string {
  const url = URL.parse(text);
  if (url?.host) return `${url.protocol}//${url.host}`;
  throw new UsageError(`"${text}" is not an origin.`, {
    hint: 'Give a scheme and a host, such as https://app.example.com.',
  });
}

function isOwnPage(origin: string, host: string): boolean {
  const page = URL.parse(origin);
  const own = URL.parse(`http://${host}`);
  if (!page || !own) return false;
  return (
    page.host === own.host ||
    (isLoopback(page.hostname) && isLoopback(own.hostname) && page.port === own.port)
  );
}

function answerCors(request: IncomingMessage, response: ServerResponse, origin: string): boolean {
  response.setHeader('access-control-allow-origin', origin);
  response.setHeader('access-control-expose-headers', 'mcp-session-id, www-authenticate');
  response.setHeader('vary', 'origin');
  if (request.method !== 'OPTIONS') return true;
  response.writeHead(204, {
    'access-control-allow-methods': 'GET, POST, DELETE',
    'access-control-allow-headers': request.headers['access-control-request-headers'] ?? '',
    'access-control-max-age': '600',
  });
  response.end();
  return false;
}
