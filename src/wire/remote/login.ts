import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extractWWWAuthenticateParams } from '@modelcontextprotocol/client';
import { messageOf, ToolError, UsageError } from '../../core/errors.ts';
import { fetchWith } from './http.ts';
import { NotSent } from './link.ts';
import { Authorization } from './oauth.ts';
import { readTarget, type SignIn, type UrlTarget } from './target.ts';
import { Upstream } from './upstream.ts';

const WAIT_MINUTES = 10;
const KNOCK_MS = 30_000;

/** Shows the sign-in page. Where the browser is on another machine, gives the address that it ended at. */
type ShowPage = (page: URL, finished: AbortSignal) => Promise<string | undefined>;

/** Signs in through a browser, and keeps the tokens for `remote` to use. Earlier ones stay until it succeeds. */
export async function login(given: UrlTarget, name: string | undefined, show: ShowPage): Promise<void> {
  const target = readTarget(given) as UrlTarget;
  const callback = await listenForCallback(target.oauth?.callbackPort ?? 0, show);
  const upstream = new Upstream(target, { name, signIn: callback });
  let status: number | undefined;
  try {
    const response = await knock(target);
    status = response.status;
    await new Authorization(target, upstream).signIn(extractWWWAuthenticateParams(response));
  } catch (error) {
    const hint = (error instanceof NotSent && error.hint) || 'Check the address.';
    if (status === undefined) throw upstream.unreachable(messageOf(error), hint);
    if (status !== 401 && !callback.wasShown()) {
      throw new ToolError(`The server "${upstream.name}" does not ask for a sign-in, and offers none.`, {
        hint: 'Use it as it is, or put its key in "headers".',
      });
    }
    throw new ToolError(`Not signed in to "${upstream.name}": ${upstream.secrets.hide(messageOf(error))}.`, {
      hint,
    });
  } finally {
    callback.close();
  }
}

/** A request without a token, whose refusal says where to sign in. */
async function knock({ url, headers = {}, transport }: UrlTarget): Promise<Response> {
  const response = await fetchWith(headers)(url, {
    headers: { accept: 'application/json, text/event-stream', 'content-type': 'application/json' },
    ...(transport !== 'sse' && { method: 'POST', body: '{"jsonrpc":"2.0","id":0,"method":"ping"}' }),
    redirect: 'manual',
    signal: AbortSignal.timeout(KNOCK_MS),
  });
  await response.body?.cancel();
  return response;
}

async function listenForCallback(
  port: number,
  show: ShowPage,
): Promise<SignIn & { wasShown(): boolean; close(): void }> {
  let accept: ((query: URLSearchParams) => boolean) | undefined;
  const listener = createServer((request, response) => {
    const url = URL.parse(request.url ?? '', 'http://127.0.0.1');
    const isAnswer = url?.pathname === '/callback' && accept?.(url.searchParams);
    response.writeHead(isAnswer ? 200 : 404, { 'content-type': 'text/plain; charset=utf-8' });
    response.end(isAnswer ? 'You can close this page and go back to the terminal.' : 'Not found.');
  });
  await once(listener.listen(port, '127.0.0.1'), 'listening').catch((cause: unknown) => {
    throw new UsageError(`The sign-in cannot listen on port ${port}: ${messageOf(cause)}.`, {
      hint: 'Free the port, or change "callbackPort".',
    });
  });
  const finished = new AbortController();

  return {
    redirectUrl: `http://127.0.0.1:${(listener.address() as AddressInfo).port}/callback`,
    visit: (page) =>
      new Promise((resolve, reject) => {
        // Any page in the browser can send a request here, so only the right `state` ends the wait.
        accept = (query) => {
          const isOurs = query.get('state') === page.searchParams.get('state');
          if (isOurs) resolve(query);
          return isOurs;
        };
        setTimeout(
          reject,
          WAIT_MINUTES * 60_000,
          new Error(`nobody signed in within ${WAIT_MINUTES} minutes`),
        ).unref();
        show(page, finished.signal).then((pasted) => {
          if (pasted) resolve(new URLSearchParams(URL.parse(pasted.trim())?.search));
        }, reject);
      }),
    wasShown: () => accept !== undefined,
    close() {
      finished.abort();
      listener.close().closeAllConnections();
    },
  };
}
