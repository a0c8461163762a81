import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { LOCAL_CALLER, withProfile } from '../../core/calls.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import type { Caller } from '../../core/service.ts';
import { decodeUriPart } from '../../core/uri-template.ts';
import type { Authenticate } from '../auth.ts';
import type { Endpoint } from '../endpoint.ts';
import { type BrowserRules, browserCheck, isLoopback } from './browser-rules.ts';
import { healthChecks } from './health.ts';
import { LapseWatch } from './lapses.ts';
import { refuse, refuseForNow, sendJson } from './responder.ts';
import type { SessionStore } from './session-store.ts';
import type { SessionLimits } from './sessions.ts';
import { HttpTransports } from './transports.ts';

export interface HttpOptions extends BrowserRules, SessionLimits {
  host: string;
  port: number;
  /** `false` lets anyone on this machine in as the caller `local`. */
  authenticate: Authenticate | false;
  /** OAuth protected-resource metadata (RFC 9728), when an outside issuer's tokens are taken. */
  resourceMetadata?: { resource: string } | undefined;
  /** Limits every caller to this profile. */
  profile?: string | undefined;
  hasProfile?: ((name: string) => boolean) | undefined;
  /** Answers under `/console`, and does its own authentication. */
  console?: ((request: IncomingMessage, response: ServerResponse) => void) | undefined;
  /** Rejects while the store cannot be used. */
  checkStore(): Promise<unknown>;
  /** Given where there may be other replicas. */
  sessionStore: SessionStore | undefined;
}

export interface HttpListener {
  url: string;
  close(): Promise<void>;
}

const METADATA_PATH = '/.well-known/oauth-protected-resource';
/** Longer than the minute after which load balancers drop an idle connection, so that they close first. */
const KEEP_ALIVE_MS = 65_000;
const LAST_WRITE_MS = 1000;

const CHALLENGES = {
  missing: 'This server needs a key. Send the header "Authorization: Bearer KEY".',
  invalid_token: "The key is wrong, expired or revoked. Ask the server's operator for another.",
  insufficient_scope: 'The token has none of the scopes that this server accepts.',
};

export async function listenOnHttp(endpoint: Endpoint, options: HttpOptions): Promise<HttpListener> {
  const { host, authenticate, resourceMetadata } = options;
  if (authenticate === false && !isLoopback(host)) {
    throw new UsageError(`Without a key, anyone who can reach ${host} could run the tools.`, {
      hint: 'Drop --no-auth, or listen on 127.0.0.1.',
    });
  }
  const admitsBrowser = browserCheck(host, options);
  const transports = new HttpTransports(endpoint, options, options.sessionStore);
  const lapses = authenticate ? new LapseWatch(authenticate) : undefined;
  const answerHealth = healthChecks(endpoint, options.checkStore);

  function route(request: IncomingMessage, response: ServerResponse): void {
    const path = request.url?.split('?', 1)[0] ?? '';
    if (path === '/healthz' || path === '/readyz') {
      void answerHealth(path, response);
      return;
    }
    if (!admitsBrowser(request, response)) return;
    const [, transport, profile] = /^\/(mcp|sse)(?:\/([^/]+))?\/?$/.exec(path) ?? [];
    if (transport === 'mcp' || transport === 'sse') {
      identify(request, response, (verified) => {
        const caller = narrow(verified, profile, response);
        if (caller) transports[transport === 'mcp' ? 'streamable' : 'sse'](request, response, caller);
      });
    } else if (options.console && /^\/console(\/|$)/.test(path)) options.console(request, response);
    else if (resourceMetadata && path.startsWith(METADATA_PATH))
      sendJson(response, 200, JSON.stringify(resourceMetadata));
    else refuse(response, 404, 'Nothing is here. The MCP endpoint is /mcp.');
  }

  function identify(request: IncomingMessage, response: ServerResponse, use: (caller: Caller) => void): void {
    const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    const found =
      authenticate === false ? LOCAL_CALLER : token === undefined ? undefined : authenticate(token);
    const admit = (caller: Caller | undefined): void => {
      if (!caller) challenge(response, token === undefined ? 'missing' : 'invalid_token');
      else if (caller.access?.tools?.length === 0 && !caller.access.readTools?.length)
        challenge(response, 'insufficient_scope');
      else {
        if (token) lapses?.add(token, response);
        use(caller);
      }
    };
    if (!(found instanceof Promise)) admit(found);
    else {
      found.then(
        (caller) => response.destroyed || admit(caller),
        (error) =>
          refuseForNow(response, error, endpoint.backend.log, { lead: 'The key could not be checked. ' }),
      );
    }
  }

  function challenge(response: ServerResponse, reason: keyof typeof CHALLENGES): void {
    const resource = resourceMetadata && URL.parse(resourceMetadata.resource);
    const metadataUrl =
      resource && `${resource.origin}${METADATA_PATH}${resource.pathname.replace(/\/$/, '')}`;
    const details = [
      'realm="mcpwright"',
      ...(reason === 'missing' ? [] : [`error="${reason}"`]),
      ...(metadataUrl ? [`resource_metadata="${metadataUrl}"`] : []),
    ];
    response.setHeader('www-authenticate', `Bearer ${details.join(', ')}`);
    refuse(response, reason === 'insufficient_scope' ? 403 : 401, CHALLENGES[reason]);
  }

  /** The key, the process and the URL may each name a profile, and must agree. */
  function narrow(caller: Caller, inUrl: string | undefined, response: ServerResponse): Caller | undefined {
    if ((inUrl ?? options.profile ?? caller.access?.profile) === undefined) return caller;
    const named = inUrl === undefined ? undefined : decodeUriPart(inUrl);
    const profiles = new Set(
      [caller.access?.profile, options.profile, named].filter((name) => name !== undefined),
    );
    const [profile = ''] = profiles;
    if (profiles.size > 1) refuse(response, 403, 'This key or this server is limited to another profile.');
    else if (options.hasProfile?.(profile) ?? profile === options.profile)
      return withProfile(caller, profile);
    else refuse(response, named === undefined ? 403 : 404, `There is no profile ${JSON.stringify(profile)}.`);
    return undefined;
  }

  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, route);
  await bind(server, host, options.port).catch(async (error: unknown) => {
    await transports.close();
    throw error;
  });
  const { port } = server.address() as AddressInfo;
  const shownHost = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host;

  return {
    url: `http://${shownHost.includes(':') ? `[${shownHost}]` : shownHost}:${port}/mcp`,
    async close() {
      await transports.close();
      const closed = once(server.close(), 'close');
      const idle = setInterval(() => server.closeIdleConnections(), 10);
      const cutOff = setTimeout(() => server.closeAllConnections(), LAST_WRITE_MS);
      await closed;
      clearInterval(idle);
      clearTimeout(cutOff);
    },
  };
}

async function bind(server: Server, host: string, port: number): Promise<void> {
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    const isTaken = (cause as NodeJS.ErrnoException).code === 'EADDRINUSE';
    const problem = isTaken
      ? `Port ${port} is already in use.`
      : `Cannot listen on ${host}:${port}: ${messageOf(cause)}.`;
    throw new UsageError(problem, { hint: 'Choose another address with --http [host:]port.', cause });
  }
}
