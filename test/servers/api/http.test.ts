import { gzipSync } from 'node:zlib';
import { afterEach, expect, test, vi } from 'vitest';
import { freePort } from '../../support/daemon.ts';
import { type Answer, failWith, loopback } from '../loopback.ts';
import { NOTES, openApi } from './open-api.ts';

afterEach(() => vi.unstubAllEnvs());

const inOrder =
  (...answers: Answer[]): Answer =>
  (request, response) =>
    (answers.shift() ?? (() => ({ ok: true })))(request, response);
const hangUp: Answer = (_request, response) => void response.destroy();

test('retries a read twice at most, and a write never', async () => {
  const flaky = await openApi(NOTES, {}, inOrder(hangUp, failWith(503)));
  expect((await flaky.call('get_note', { id: '1' })).body).toEqual({ ok: true });

  const { call, received } = await openApi(NOTES, {}, failWith(503, {}, { 'retry-after': '0' }));
  expect((await call('get_note', { id: '1' })).error).toMatch(/HTTP 503/);
  expect((await call('add_note', { text: 'a' })).error).toMatch(/may or may not have taken effect/);
  expect(received.map(({ method }) => method)).toEqual(['GET', 'GET', 'GET', 'POST']);
});

test('waits out a short Retry-After, and passes on a long one', async () => {
  const soon = await openApi(NOTES, {}, inOrder(failWith(429, {}, { 'retry-after': '1' })));
  const timer = vi.fn();
  setTimeout(timer, 1000);
  expect((await soon.call('get_note', { id: '1' })).status).toBe(200);
  expect(timer).toHaveBeenCalled();

  const later = await openApi(NOTES, {}, failWith(429, {}, { 'retry-after': '3600' }));
  expect((await later.call('get_note', { id: '1' })).error).toMatch(/Try again in 3600 s/);
  expect(later.received).toHaveLength(1);
});

test('a write that is cut off has an unknown result, unlike one that never connected', async () => {
  const dropped = await openApi(NOTES, {}, hangUp);
  expect((await dropped.call('add_note', { text: 'a' })).error).toMatch(/may or may not have taken effect/);
  expect(dropped.received).toHaveLength(1);

  const stalled = await openApi(
    NOTES,
    { timeout: '500ms' },
    (_request, response) => void response.write('{'),
  );
  expect((await stalled.call('add_note', { text: 'a' })).error).toMatch(/timed out.*taken effect/);

  const down = await openApi(NOTES, { baseUrl: `http://127.0.0.1:${await freePort()}` });
  expect((await down.call('add_note', { text: 'a' })).error).toMatch(/ECONNREFUSED.*Check the network/);
});

test('follows redirects to allowed hosts only, and credentials stay with the service', async () => {
  const other = await loopback(() => ({ from: 'other' }));
  const moved: Answer = (request, response) =>
    failWith(302, {}, { location: request.path === '/moved' ? other.url : '/moved' })(request, response);
  const options = { credentials: 'token-of-the-service', headers: { 'X-Tenant': 'tea' } };

  const strict = await openApi(NOTES, options, moved);
  expect((await strict.call('get_note', { id: '1' })).error).toMatch(/not an allowed host/);
  expect(strict.received[1]).toMatchObject({ path: '/moved', headers: { 'x-tenant': 'tea' } });
  expect(other.received).toEqual([]);

  const { call } = await openApi(NOTES, { ...options, allowedHosts: [other.url] }, moved);
  expect((await call('get_note', { id: '1' })).body).toEqual({ from: 'other' });
  expect(JSON.stringify(other.received)).not.toMatch(/token-of|x-tenant/);
  expect((await call('add_note', { text: 'a' })).error).toMatch(/does not follow this redirect/);

  const circle = await openApi(NOTES, {}, failWith(307, {}, { location: '/again' }));
  expect((await circle.call('get_note', { id: '1' })).error).toMatch(/redirects more than 5 times/);
});

test('a write that is answered with 303 has succeeded, whatever is at the new address', async () => {
  const { call, received } = await openApi(NOTES, {}, failWith(303, {}, { location: '/notes/7' }));
  expect(await call('add_note', { text: 'a' })).toMatchObject({
    status: 303,
    headers: { location: '/notes/7' },
  });
  expect(received).toHaveLength(1);
});

test('says when a reply is not in the character set that it claims', async () => {
  const { call } = await openApi(NOTES, {}, (_request, response) => {
    response.setHeader('content-type', 'application/json').end(Buffer.from('"\xb2\xe8"', 'latin1'));
  });
  expect((await call('get_note', { id: '1' })).note).toMatch(/character set/);
});

test('bounds a reply by its size once decompressed', async () => {
  const { call } = await openApi(NOTES, {}, ({ path }, response) => {
    response
      .setHeader('content-encoding', 'gzip')
      .end(gzipSync('x'.repeat(path.endsWith('big') ? 5_000_000 : 3)));
  });
  expect((await call('get_note', { id: 'small' })).body).toBe('xxx');
  expect((await call('get_note', { id: 'big' })).error).toMatch(/larger than 4 MiB/);
});

test('an empty reply that claims to be compressed is empty', async () => {
  const { call } = await openApi(
    NOTES,
    {},
    (_request, response) => void response.writeHead(204, { 'content-encoding': 'gzip' }).end(),
  );
  expect(await call('add_note', { text: 'a' })).toEqual({ status: 204 });
});

test('goes through HTTP_PROXY, except to the hosts in NO_PROXY', async () => {
  const proxy = await loopback(() => ({ from: 'proxy' }));
  vi.stubEnv('HTTP_PROXY', proxy.url.replace('http://', ''));
  const proxied = await openApi(NOTES);
  expect((await proxied.call('get_note', { id: '1' })).body).toEqual({ from: 'proxy' });
  expect(proxy.received[0]?.target).toBe(`${proxied.url}/v1/notes/1`);

  vi.stubEnv('NO_PROXY', '127.0.0.1');
  expect((await (await openApi(NOTES)).call('get_note', { id: '1' })).body).toEqual({});
});

test('cancelling a call closes its request', async () => {
  const closed = vi.fn();
  const { call, received } = await openApi(
    NOTES,
    { timeout: '1h' },
    (_request, response) => void response.on('close', closed),
  );
  const cancel = new AbortController();
  const pending = call('get_note', { id: '1' }, cancel.signal);
  await expect.poll(() => received.length).toBe(1);
  cancel.abort();
  await expect(pending).rejects.toThrow();
  await expect.poll(() => closed).toHaveBeenCalled();
});
