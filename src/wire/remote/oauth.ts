import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import {
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type FetchLike,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
} from '@modelcontextprotocol/client';
import { messageOf } from '../../core/errors.ts';
import { digest, isObject } from '../../core/json.ts';
import { dataFolder } from '../../core/paths.ts';
import { readJson, writePrivate } from './files.ts';
import { NotSent } from './link.ts';
import { reach } from './network.ts';
import type { UrlTarget } from './target.ts';
import type { Upstream } from './upstream.ts';

type Stored<Name extends 'tokens' | 'clientInformation'> = Awaited<ReturnType<OAuthClientProvider[Name]>>;

interface Credentials {
  client?: Stored<'clientInformation'>;
  tokens?: Stored<'tokens'>;
  /** All that the server has asked for so far, so that the next sign-in covers it. */
  scope?: string | undefined;
}

type Challenge = ReturnType<typeof extractWWWAuthenticateParams>;

/** Of the file that holds the credentials. */
const FORMAT = 1;
const MAX_RENEWALS = 2;
const REQUEST_TIMEOUT_MS = 30_000;

/** The OAuth tokens for one URL: sent with each request, and refreshed when the server refuses them. */
export class Authorization {
  readonly #target: UrlTarget;
  readonly #upstream: Upstream;
  readonly #file: string;
  #credentials: Credentials = {};
  #renewing: Promise<void> | undefined;

  constructor(target: UrlTarget, upstream: Upstream) {
    this.#target = target;
    this.#upstream = upstream;
    this.#file = join(
      dataFolder(),
      'oauth',
      `${digest([target.url, target.oauth?.clientId]).slice(0, 32)}.json`,
    );
    this.#load();
  }

  /** A refused request has not run, so sending it again is safe. */
  wrap(send: FetchLike): FetchLike {
    return async (url, init) => {
      for (let renewals = 0; ; renewals++) {
        const token = this.#credentials.tokens?.access_token;
        const headers = new Headers(init?.headers);
        if (token) headers.set('authorization', `Bearer ${token}`);
        const response = await send(url, { ...init, headers });
        if (response.status !== 401 && response.status !== 403) return response;
        const challenge = extractWWWAuthenticateParams(response);
        if (response.status === 403 && challenge.error !== 'insufficient_scope') return response;
        await response.body?.cancel();
        if (renewals === MAX_RENEWALS || init?.method === 'DELETE')
          throw this.#needsSignIn('it refuses the token');
        // One at a time, since a refresh token may be good only once.
        this.#renewing ??= this.#renew(token, challenge).finally(() => {
          this.#renewing = undefined;
        });
        await this.#renewing;
      }
    };
  }

  /** Gets new tokens from the person, whether or not there are some already. */
  signIn(challenge: Challenge): Promise<void> {
    return this.#authorize(challenge, true);
  }

  async #renew(refused: string | undefined, challenge: Challenge): Promise<void> {
    // Another call or process may have refreshed them, or the person may have signed in.
    this.#load();
    const { tokens, scope } = this.#credentials;
    if (tokens && tokens.access_token !== refused) return;
    const needsMore = challenge.error === 'insufficient_scope';
    if (needsMore) this.#save({ scope: computeScopeUnion(scope, tokens?.scope, challenge.scope) });
    if (this.#upstream.signIn) return this.#authorize(challenge, needsMore);
    if (tokens?.refresh_token && !needsMore) {
      return this.#authorize(challenge, false).catch((error: unknown) => {
        // Another process may have used the refresh token at the same moment.
        this.#load();
        if (this.#credentials.tokens?.access_token === refused) throw error;
      });
    }
    if (needsMore) throw this.#needsSignIn(`it needs a further permission (${challenge.scope})`);
    throw this.#needsSignIn(tokens ? 'the sign-in has expired' : 'it needs a sign-in or a key (HTTP 401)');
  }

  async #authorize(challenge: Challenge, isFresh: boolean): Promise<void> {
    const { signIn } = this.#upstream;
    const state = randomUUID();
    let page: URL | undefined;
    const provider = this.#provider(state, (url) => {
      page = url;
    });
    const options = {
      serverUrl: this.#target.url,
      resourceMetadataUrl: challenge.resourceMetadataUrl,
      scope: computeScopeUnion(this.#target.oauth?.scope, this.#credentials.scope, challenge.scope),
      fetchFn: fetchForSignIn,
    };
    try {
      if ((await auth(provider, { ...options, forceReauthorization: isFresh })) === 'AUTHORIZED') return;
      if (!signIn || !page) throw new Error('the tokens could not be refreshed');
      // The page is the server's choice, and the system would open a file or a program as readily.
      if (!/^https?:$/.test(page.protocol)) throw new Error('its page is not a web page');
      const answer = await signIn.visit(page);
      const authorizationCode = answer.get('code');
      if (answer.get('state') !== state) throw new Error('the answer belongs to another sign-in');
      if (!authorizationCode) throw new Error(`it was refused (${answer.get('error')?.replace(/\W/g, '')})`);
      await auth(provider, { ...options, authorizationCode, iss: answer.get('iss') ?? undefined });
    } catch (error) {
      throw this.#needsSignIn(`the sign-in failed: ${messageOf(error)}`);
    }
  }

  #provider(state: string, redirectToAuthorization: (page: URL) => void): OAuthClientProvider {
    const { signIn } = this.#upstream;
    const { clientId, clientSecret, clientMetadataUrl } = this.#target.oauth ?? {};
    const redirectUrl = signIn?.redirectUrl ?? 'http://127.0.0.1/callback';
    let verifier = '';
    let discovery: OAuthDiscoveryState | undefined;
    return {
      redirectUrl,
      clientMetadataUrl,
      clientMetadata: {
        client_name: 'mcpwright',
        redirect_uris: [redirectUrl],
        grant_types: ['authorization_code', 'refresh_token'],
      },
      sdkLogger: { warn: (text) => this.#upstream.log?.debug(this.#upstream.secrets.hide(String(text))) },
      state: () => state,
      clientInformation: () => {
        const { client } = this.#credentials;
        // The kept issuer stops a configured secret from going to another authorization server.
        if (clientId) return { client_id: clientId, client_secret: clientSecret, issuer: client?.issuer };
        const registered = client && 'redirect_uris' in client ? client.redirect_uris : [redirectUrl];
        return !signIn || registered.includes(redirectUrl) ? client : undefined;
      },
      // Kept only together with its tokens, so that a sign-in that is given up leaves the earlier one whole.
      saveClientInformation: (client) =>
        this.#adopt({
          ...this.#credentials,
          client: clientId ? { client_id: clientId, issuer: client.issuer } : client,
        }),
      tokens: () => this.#credentials.tokens,
      saveTokens: (tokens) => this.#save({ tokens }),
      // Only in memory: the file may by now hold what another process has just refreshed.
      invalidateCredentials: (kind) => {
        if (kind === 'client' || kind === 'tokens') this.#credentials[kind] = undefined;
        if (!signIn) throw new Error('the authorization server has withdrawn the tokens');
      },
      saveCodeVerifier: (made) => {
        verifier = made;
      },
      codeVerifier: () => verifier,
      saveDiscoveryState: (found) => {
        discovery = found;
      },
      discoveryState: () => discovery,
      redirectToAuthorization,
    };
  }

  #load(): void {
    const stored = readJson(this.#file);
    const { version = FORMAT, ...credentials } = isObject(stored) ? stored : ({} as Record<string, unknown>);
    if (version !== FORMAT)
      throw new NotSent('its sign-in was saved by a newer mcpwright', 'Upgrade mcpwright.');
    this.#adopt(credentials);
  }

  #save(change: Credentials): void {
    this.#adopt({ ...this.#credentials, ...change });
    writePrivate(this.#file, JSON.stringify({ version: FORMAT, ...this.#credentials }));
  }

  #adopt(credentials: Credentials): void {
    this.#credentials = credentials;
    const { tokens, client } = credentials;
    for (const secret of [tokens?.access_token, tokens?.refresh_token, client?.client_secret]) {
      this.#upstream.addSecret(secret);
    }
  }

  #needsSignIn(reason: string): NotSent {
    const { name, signIn } = this.#upstream;
    const { host, origin, pathname } = new URL(this.#target.url);
    const server = name === host ? origin + pathname : name;
    const login = `The user can run "mcpwright login ${this.#upstream.secrets.hide(server)}", or put a key in "headers".`;
    return new NotSent(
      reason,
      signIn ? 'Check the address and the "oauth" settings, or put a key in "headers".' : login,
    );
  }
}

/** Not the entry's fetch, whose headers are for the server alone. A kept connection could be stale by the next step. */
function fetchForSignIn(url: string | URL, init?: RequestInit): Promise<Response> {
  const headers = new Headers(init?.headers);
  headers.set('connection', 'close');
  return reach(url, { ...init, headers, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
}
