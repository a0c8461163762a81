import { keyAuthenticator } from '../guards/keys.ts';
import { signingKey } from '../store/signing-key.ts';
import { ensureLocalKey, keyOrElse } from '../wire/auth.ts';
import type { Endpoint } from '../wire/endpoint.ts';
import { type HttpListener, type HttpOptions, listenOnHttp } from '../wire/http/listen.ts';
import type { JwtSettings } from '../wire/jwt-settings.ts';
import { STATE_KEY } from './endpoint.ts';
import type { Runtime } from './runtime.ts';

export interface ServeHttpOptions
  extends Partial<Omit<HttpOptions, 'resourceMetadata' | 'profile' | 'checkStore' | 'sessionStore'>> {
  /** Also takes tokens from an outside OAuth or OIDC issuer. */
  auth?: JwtSettings | undefined;
}

const DEFAULT_PORT = 3000;

/** Listens on HTTP. Unless told otherwise it takes the local key, the stored keys and the issuer's tokens. */
export async function serveOnHttp(
  endpoint: Endpoint,
  runtime: Runtime,
  options: ServeHttpOptions,
  profile: string | undefined,
): Promise<HttpListener> {
  const { host = '127.0.0.1', port = DEFAULT_PORT, auth } = options;
  const issuer = auth && (await import('../wire/jwt.ts')).jwtAuth(auth, runtime.log);
  let { authenticate } = options;
  if (authenticate === undefined) {
    const key = ensureLocalKey();
    runtime.redactor.addSecret(key);
    authenticate = keyOrElse(key, [
      keyAuthenticator(runtime.store),
      ...(issuer ? [issuer.authenticate] : []),
    ]);
  }
  return listenOnHttp(endpoint, {
    ...options,
    host,
    port,
    authenticate,
    profile,
    resourceMetadata: issuer?.metadata,
    // Reading the key writes its row, so a full disk or a standby fails too.
    checkStore: () => signingKey(runtime.store, STATE_KEY),
    sessionStore:
      runtime.store.engine === 'postgres'
        ? new (await import('../store/sessions.ts')).StoredSessions(runtime.store)
        : undefined,
  });
}
