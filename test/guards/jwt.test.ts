import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { expect, onTestFinished, test } from 'vitest';
import { jwtSettings } from '../../src/wire/jwt-settings.ts';
import { call } from './bank.ts';
import { knock, overHttp, shop, toolNames } from './served.ts';

const RESOURCE = 'https://mcp.example.com/mcp';

/** An OIDC issuer on loopback, and our server set to trust it. */
async function withIssuer(more: object = {}) {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = [{ ...(await exportJWK(publicKey)), kid: 'one' }];
  const state = { isDown: false };
  const web = createServer(({ url }, response) => {
    const pages = {
      '/realm/.well-known/openid-configuration': { issuer, jwks_uri: `${issuer}/keys` },
      '/realm/keys': { keys },
    };
    const page = state.isDown ? undefined : pages[url as string];
    response.writeHead(page ? 200 : 404).end(JSON.stringify(page));
  });
  await once(web.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void web.close());
  const issuer = `http://127.0.0.1:${(web.address() as AddressInfo).port}/realm`;
  const { url } = await shop({ http: { auth: { issuer, resource: RESOURCE, ...more } } }).serve();
  const claims = { iss: issuer, aud: RESOURCE, sub: 'ann', exp: Date.now() / 1000 + 3600 };
  const sign = (changed: object = {}, key: Parameters<SignJWT['sign']>[0] = privateKey, alg = 'ES256') =>
    new SignJWT({ ...claims, ...changed }).setProtectedHeader({ alg, kid: 'one' }).sign(key);
  return { url, issuer, claims, sign, keys, state };
}

test("only the issuer's live tokens for this server get in, and others learn where to get one", async () => {
  const { url, issuer, claims, sign, keys } = await withIssuer();
  expect((await call(await overHttp(url, await sign()), 'whoami')).text).toBe('jwt:ann');

  const bad = {
    'another audience': await sign({ aud: 'https://other.example.com' }),
    'no audience': await sign({ aud: undefined }),
    'another issuer': await sign({ iss: 'https://other.example.com' }),
    expired: await sign({ exp: Date.now() / 1000 - 60 }),
    'no expiry': await sign({ exp: undefined }),
    'no subject': await sign({ sub: undefined }),
    'another key': await sign({}, (await generateKeyPair('ES256')).privateKey),
    'the public key as a secret': await sign({}, Buffer.from(JSON.stringify(keys[0])), 'HS256'),
    unsigned: `${new UnsecuredJWT(claims).encode()}AA`,
    garbage: 'a.b.c',
  };
  for (const [flaw, token] of Object.entries(bad))
    expect([flaw, (await knock(url, token)).status]).toEqual([flaw, 401]);

  const path = '/.well-known/oauth-protected-resource/mcp';
  expect((await knock(url, bad.expired)).headers.get('www-authenticate')).toContain(
    `resource_metadata="https://mcp.example.com${path}"`,
  );
  expect(await (await fetch(new URL(path, url))).json()).toMatchObject({
    resource: RESOURCE,
    authorization_servers: [issuer],
  });
});

test('a token may use what its scopes allow together', async () => {
  const scopes = { read: { readOnly: true }, orders: { tools: ['order'] }, admin: {} };
  const { url, sign } = await withIssuer({ scopes });
  const toolsWith = async (claims: object) => toolNames(await overHttp(url, await sign(claims)));
  expect(await toolsWith({ scope: 'openid read' })).toEqual(['whoami']);
  expect(await toolsWith({ scope: 'orders' })).toEqual(['order']);
  expect(await toolsWith({ scp: ['orders', 'read'] })).toEqual(['whoami', 'order']);
  expect(await toolsWith({ scp: 'read admin' })).toEqual(['whoami', 'order', 'wipe']);
  const refused = await knock(url, await sign({ scope: 'openid constructor' }));
  expect([refused.status, refused.headers.get('www-authenticate')]).toEqual([
    403,
    expect.stringContaining('insufficient_scope'),
  ]);
});

test('while the issuer is down a token is neither taken nor called invalid', async () => {
  const { url, sign, state } = await withIssuer();
  const token = await sign();
  state.isDown = true;
  expect((await knock(url, token)).status).toBe(503);
  state.isDown = false;
  await expect.poll(async () => (await knock(url, token)).status, { interval: 250 }).not.toBe(503);
  expect((await call(await overHttp(url, token), 'whoami')).text).toBe('jwt:ann');
});

test('keys are never fetched over plain HTTP from another machine', () => {
  const { error } = jwtSettings.safeParse({ issuer: 'http://login.example.com', resource: RESOURCE });
  expect(error?.issues[0]?.message).toContain('https');
});
