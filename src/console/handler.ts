import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { ExplainedError } from '../core/errors.ts';
import { reportFault } from '../core/faults.ts';
import { describeIssues } from '../core/schema.ts';
import { visible } from '../guards/approval/subject.ts';
import type { Runtime } from '../toolchain/runtime.ts';
import { refuse, sendJson } from '../wire/http/responder.ts';
import { type Action, createApi } from './api.ts';
import { isLive } from './sessions.ts';

const MAX_BODY_BYTES = 8192;

const ASSETS = new Map([
  ['/console/', ['index.html', 'text/html']],
  ['/console/page.js', ['page.js', 'text/javascript']],
  ['/console/page.css', ['page.css', 'text/css']],
  ['/console/icon.svg', ['icon.svg', 'image/svg+xml']],
]);

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    ...['script-src', 'style-src', 'img-src', 'connect-src'].map((kind) => `${kind} 'self'`),
    ...['base-uri', 'form-action', 'frame-ancestors', 'trusted-types'].map((kind) => `${kind} 'none'`),
    "require-trusted-types-for 'script'",
  ].join('; '),
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

/** Answers the requests under `/console`, whose Host has been checked. It never rejects. */
export function consoleHandler(
  { store, log }: Pick<Runtime, 'store' | 'log'>,
  mayBeReplica = store.engine === 'postgres',
): (request: IncomingMessage, response: ServerResponse) => Promise<void> {
  // A tab that is left open keeps sending its token to this port, and whatever listens here next must gain
  // nothing by it. So a session is good only at the process that opened it, unless replicas have to share it.
  const scope = mayBeReplica ? '' : randomUUID();
  const actions = new Map<string, Action>(Object.entries(createApi(store, scope)));

  async function act(name: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!isFromOwnPage(request)) return refuse(response, 403, 'Only the console page itself may ask this.');
    // Not in Authorization, which a proxy in front may need for a sign-in of its own.
    const token = scope + String(request.headers['x-console-session'] ?? '');
    if (name !== 'signIn' && !(await isLive(store, token, 'session'))) {
      return refuse(
        response,
        401,
        'Sign in with a code from "mcpwright console --code". Keys are not taken here.',
      );
    }
    const action = actions.get(name);
    if (!action || request.method !== 'POST') return refuse(response, 404, 'There is no such action.');
    if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES))
      return refuse(response, 413, `Send a Content-Length of at most ${MAX_BODY_BYTES}.`);
    const input = action.input.safeParse(await json(request).catch(() => undefined));
    if (!input.success) return refuse(response, 400, describeIssues(input.error.issues).join(' '));
    sendJson(response, 200, JSON.stringify((await action.run(input.data as never, token)) ?? null, spellOut));
  }

  async function route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value);
    const path = request.url?.split('?', 1)[0] ?? '';
    const [file, type] = ASSETS.get(path) ?? [];
    if (path.startsWith('/console/api/')) await act(path.slice('/console/api/'.length), request, response);
    else if (file) {
      const content = await readFile(new URL(`console/${file}`, import.meta.url));
      response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(content);
    } else if (path === '/console' || path === '/') {
      // Relative, like every address in the page, so that it works under a proxy's prefix.
      response.writeHead(302, { location: 'console/' }).end();
    } else refuse(response, 404, 'Nothing is here. The console is at /console.');
  }

  return (request, response) =>
    route(request, response).catch((error: unknown) =>
      refuse(response, 503, (error instanceof ExplainedError ? error : reportFault(log, error)).explanation),
    );
}

/** An origin that may call the tools may still not use the console, nor may another port of this machine. */
function isFromOwnPage({ headers }: IncomingMessage): boolean {
  const site = headers['sec-fetch-site'];
  if (site !== undefined) return site === 'same-origin';
  return headers.origin === undefined || URL.parse(headers.origin)?.host === headers.host;
}

/** Any text in a reply may have come from a tool or a model. */
function spellOut(_key: string, value: unknown): unknown {
  return typeof value === 'string' ? value.split(/\r?\n/).map(visible).join('\n') : value;
}
