import type { JWTPayload, JWTVerifyGetKey } from 'jose';
import { messageOf } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import type { Log } from '../core/log.ts';
import type { Access, Caller } from '../core/service.ts';
import type { Authenticate } from './auth.ts';
import { isSecureUrl, type JwtSettings } from './jwt-settings.ts';

const JWT_SHAPE = /^[\w-]+\.[\w-]+\.[\w-]+$/;
const FETCH_TIMEOUT_MS = 5000;
/** After a failed search for the issuer's keys, tokens do not start another for this long. */
const DISCOVERY_PAUSE_MS = 2000;
const CLOCK_TOLERANCE_SECONDS = 5;
const MAX_SUBJECT_LENGTH = 255;
/** The codes with which jose reports a fault of the issuer's key set, as opposed to one of the token. */
const ISSUER_FAULTS = ['ERR_JOSE_GENERIC', 'ERR_JWKS_TIMEOUT', 'ERR_JWKS_INVALID'];

/** RFC 9728: tells clients where to get a token. */
interface ResourceMetadata {
  resource: string;
  authorization_servers: string[];
  bearer_methods_supported: string[];
  scopes_supported?: string[];
}

interface JwtAuth {
  /** Rejects when the issuer's keys cannot be had: the token may be good, so the client should keep it. */
  authenticate: Authenticate;
  metadata: ResourceMetadata;
}

/** Accepts the access tokens of one outside issuer. Nothing is loaded or fetched before the first token. */
export function jwtAuth(settings: JwtSettings, log: Log): JwtAuth {
  const { issuer, resource, audience = resource, scopes } = settings;
  let keys: Promise<JWTVerifyGetKey> | undefined;

  async function loadKeys(): Promise<JWTVerifyGetKey> {
    try {
      const { createRemoteJWKSet } = await import('jose');
      const url = new URL(settings.jwksUri ?? (await discoverKeys(issuer)));
      return createRemoteJWKSet(url, { timeoutDuration: FETCH_TIMEOUT_MS });
    } catch (error) {
      setTimeout(() => {
        keys = undefined;
      }, DISCOVERY_PAUSE_MS).unref();
      throw error;
    }
  }

  async function authenticate(token: string): Promise<Caller | undefined> {
    if (!JWT_SHAPE.test(token)) return undefined;
    const { jwtVerify, errors } = await import('jose');
    const getKey: JWTVerifyGetKey = async (header, input) => {
      keys ??= loadKeys();
      return (await keys)(header, input);
    };
    try {
      // A key set holds public keys only, so "none" and the shared-secret algorithms find no key.
      const { payload } = await jwtVerify(token, getKey, {
        issuer,
        audience,
        requiredClaims: ['exp'],
        clockTolerance: CLOCK_TOLERANCE_SECONDS,
      });
      return callerOf(payload);
    } catch (error) {
      if (!(error instanceof errors.JOSEError) || ISSUER_FAULTS.includes(error.code)) {
        throw new Error(`The keys of the issuer ${issuer} cannot be fetched: ${messageOf(error)}`, {
          cause: error,
        });
      }
      // Claims are checked after the signature, so strangers cannot fill the log.
      const level = error instanceof errors.JWTClaimValidationFailed ? 'info' : 'debug';
      log[level]('A bearer token was refused', { reason: error.message });
      return undefined;
    }
  }

  function callerOf(payload: JWTPayload): Caller | undefined {
    const subject = payload.sub ?? payload.client_id;
    if (typeof subject !== 'string' || subject.length > MAX_SUBJECT_LENGTH || !/^\P{C}+$/u.test(subject)) {
      log.info('A bearer token was refused', { reason: 'it has no usable "sub" or "client_id" claim' });
      return undefined;
    }
    const id = `jwt:${subject}`;
    return scopes ? { id, access: accessOf(payload, scopes) } : { id };
  }

  return {
    authenticate,
    metadata: {
      resource,
      authorization_servers: [issuer],
      bearer_methods_supported: ['header'],
      ...(scopes && { scopes_supported: Object.keys(scopes) }),
    },
  };
}

/** All that the token's scopes allow together. Issuers state them in `scope` or `scp`, as text or as a list. */
function accessOf(payload: JWTPayload, scopes: NonNullable<JwtSettings['scopes']>): Access | undefined {
  const held = [payload.scope, payload.scp]
    .flat()
    .flatMap((each) => (typeof each === 'string' ? each.split(' ') : []));
  const grants = Object.entries(scopes).flatMap(([scope, grant]) => (held.includes(scope) ? grant : []));
  if (grants.length === 0) return { tools: [] };
  if (grants.some(({ tools, readOnly }) => !tools && !readOnly)) return undefined;
  const patterns = (some: typeof grants): string[] => some.flatMap(({ tools = ['*'] }) => tools);
  const [reads, full] = [
    grants.filter(({ readOnly }) => readOnly),
    grants.filter(({ readOnly }) => !readOnly),
  ];
  if (full.length === 0)
    return { tools: reads.every(({ tools }) => tools) ? patterns(reads) : undefined, readOnly: true };
  return { tools: patterns(full), readTools: patterns(reads) };
}

/** Tries the places of RFC 8414 and OpenID Connect, in the order that the MCP specification gives. */
async function discoverKeys(issuer: string): Promise<string> {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, '');
  const places = new Set([
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ]);
  for (const place of places) {
    const response = await fetch(place, {
      redirect: 'manual',
      signal: AbortSignal.timeout(FETCH_TIMEOUT_MS),
    });
    const metadata: unknown = await response.json().catch(() => undefined);
    if (!response.ok || !isObject(metadata) || typeof metadata.jwks_uri !== 'string') continue;
    if (metadata.issuer !== issuer) {
      throw new Error(
        `its metadata names the issuer ${JSON.stringify(metadata.issuer)}. Set "issuer" to exactly that.`,
      );
    }
    if (isSecureUrl(metadata.jwks_uri)) return metadata.jwks_uri;
  }
  throw new Error('it publishes no metadata with an https "jwks_uri". Check "issuer", or set "jwksUri".');
}
