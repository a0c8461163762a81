import fc from 'fast-check';
import { expect, test } from 'vitest';
import { textOf } from '../../../src/testing/index.ts';
import { failWith, type Received } from '../loopback.ts';
import { bodyOf, NOTES, openApi, parameter } from './open-api.ts';

const get = (parameters: object[], path = '/find') => ({
  paths: { [path]: { get: { operationId: 'find', parameters } } },
});
const post = (requestBody: object, parameters: object[] = []) => ({
  paths: { '/send': { post: { operationId: 'send', requestBody, parameters } } },
});
const strings = { type: 'array', items: { type: 'string' } };

test('a path argument is encoded, and never changes the route', async () => {
  const { call, received } = await openApi(NOTES);
  await call('get_note', { id: 'a?b' });
  expect(received.pop()?.target).toBe('/v1/notes/a%3Fb');
  for (const id of ['', '.', '..', '../admin', 'a\\..\\b', '..;']) {
    expect((await call('get_note', { id })).error, id).toMatch(/Nothing was sent/);
  }

  const pieces = fc.constantFrom(
    '.',
    '/',
    '\\',
    '?',
    '#',
    '%2e',
    '@',
    ':',
    '\r\n',
    '{id}',
    '$&',
    '茶',
    ' ',
    'a',
  );
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: pieces }), async (id) => {
      const { error } = await call('get_note', { id });
      const steps = received.pop()?.target.split('/').map(decodeURIComponent);
      expect(steps).toEqual(error ? undefined : ['', 'v1', 'notes', id]);
    }),
    { seed: 6, numRuns: 100 },
  );
});

test('a path argument cannot lead to another operation, even one that is excluded', async () => {
  const paths = {
    '/notes/export': { get: {} },
    '/notes/{id}/keys': { get: {} },
    '/notes/{id}/tags': { put: {} },
  };
  const { call, received } = await openApi(
    { paths: { ...NOTES.paths, ...paths } },
    { include: ['get_note'] },
  );
  for (const id of ['export', 'Export/', '1/keys']) {
    expect((await call('get_note', { id })).error, id).toMatch(/another operation, GET \/notes\//);
  }
  await call('get_note', { id: 'group/tags' });
  expect(received.map(({ target }) => target)).toEqual(['/v1/notes/group%2Ftags']);
});

test('writes lists and objects in the style that the document names', async () => {
  const { call, received } = await openApi(
    get(
      [
        parameter('path', 'ids', strings),
        parameter('query', 'tag[]', strings),
        parameter('query', 'sort', strings, { explode: false }),
        parameter('query', 'any', strings, { style: 'pipeDelimited' }),
        parameter('query', '$filter', { type: 'object' }, { style: 'deepObject' }),
        { name: 'near', in: 'query', content: { 'application/json': { schema: { type: 'object' } } } },
        parameter('header', 'X-Trace'),
        parameter('cookie', 'theme'),
      ],
      '/find/{ids}',
    ),
  );
  const args = { ids: ['a,b', 'c'], tag: ['茶', 'x&y=1'], sort: ['a', 'b'], any: ['a', 'b'], near: { x: 1 } };
  await call('find', { ...args, filter: { age: { gt: 3 } }, 'X-Trace': 't1', theme: 'dark; admin=1' });
  expect(received[0]).toMatchObject({
    target:
      '/v1/find/a%2Cb,c?tag%5B%5D=%E8%8C%B6&tag%5B%5D=x%26y%3D1&sort=a,b&any=a|b' +
      '&%24filter%5Bage%5D%5Bgt%5D=3&near=%7B%22x%22%3A1%7D',
    headers: { 'x-trace': 't1', cookie: 'theme=dark%3B%20admin%3D1' },
  });
});

test('arguments cannot set credentials or other headers', async () => {
  const names = ['Authorization', 'Host', 'X-HTTP-Method-Override', 'x-tenant', 'X-Trace'];
  const parameters = [...names.map((name) => parameter('header', name)), parameter('query', 'key')];
  const { call, tools, received } = await openApi(
    {
      ...get([...parameters, parameter('query', 'more', { type: 'object' })]),
      components: { securitySchemes: { key: { type: 'apiKey', in: 'query', name: 'key' } } },
    },
    { credentials: 'key/of+the=service', headers: { 'X-Tenant': 'tea' } },
  );
  expect(Object.keys(tools.find?.inputSchema.properties ?? {})).toEqual(['X-Trace', 'more']);
  for (const args of [
    { Host: 'a' },
    { 'X-Trace': 'a\r\nX-Admin: 1' },
    { more: { key: 'mine' } },
    { more: { _method: 'DELETE' } },
  ]) {
    expect((await call('find', args)).error).toMatch(/Invalid arguments/);
  }
  await call('find');
  expect(received).toMatchObject([{ query: { key: 'key/of+the=service' }, headers: { 'x-tenant': 'tea' } }]);
});

test('each operation gets only the credentials that it asks for', async () => {
  const operation = (operationId: string, security?: object[]) => ({ get: { operationId, security } });
  const document = {
    security: [{ oauth: [] }, { basic: [] }],
    paths: { '/a': operation('usual'), '/b': operation('keyed', [{ key: [] }]), '/c': operation('open', []) },
    components: {
      securitySchemes: {
        oauth: { type: 'oauth2' },
        basic: { type: 'http', scheme: 'basic' },
        key: { type: 'apiKey', in: 'header', name: 'X-Key' },
      },
    },
  };
  const { call, received } = await openApi(document, { credentials: { basic: 'ann:pw', key: 'k' } });
  for (const name of ['usual', 'keyed', 'open']) await call(name);
  expect(received.map(({ headers }) => [headers.authorization, headers['x-key']])).toEqual([
    ['Basic YW5uOnB3', undefined],
    [undefined, 'k'],
    [undefined, undefined],
  ]);
  await expect(openApi(document, { credentials: 'which' })).rejects.toThrow(/several security schemes/);
  await expect(openApi(document, { credentials: { kye: 'k' } })).rejects.toThrow(/no security scheme "kye"/);
});

test('sends forms, uploads, text, and a body whose field has the name of a parameter', async () => {
  const sent = async (document: object, args: object) => {
    const { call, received } = await openApi(document);
    expect(await call('send', args)).toMatchObject({ status: 200 });
    return received[0];
  };
  const fields = {
    properties: {
      name: { type: 'string' },
      meta: { type: 'object' },
      file: { type: 'string', format: 'binary' },
    },
  };
  const form = bodyOf(fields, 'application/x-www-form-urlencoded', {
    encoding: { meta: { style: 'deepObject' } },
  });
  expect((await sent(post(form), { name: 'a&b', meta: { k: 1 } }))?.body).toBe('name=a%26b&meta%5Bk%5D=1');
  expect((await sent(post(bodyOf(fields, 'multipart/form-data')), { file: '茶' }))?.body).toMatch(
    /filename="file"[\s\S]+茶/,
  );
  expect((await sent(post(bodyOf({}, 'text/csv')), { body: 'a,b' }))?.body).toBe('a,b');
  expect(
    await sent(post(bodyOf(fields), [parameter('query', 'name')]), { name: 'old', body: { name: 'new' } }),
  ).toMatchObject({
    query: { name: 'old' },
    body: '{"name":"new"}',
  });
});

const PNG = Buffer.from('89504e470d0a1a0a00ff', 'hex');
const base64 = PNG.toString('base64');

test('a multipart upload arrives with its bytes, names and types', async () => {
  const binary = { type: 'string', format: 'binary' };
  const properties = {
    photo: { anyOf: [binary, { type: 'null' }] },
    more: { type: 'array', items: binary },
    meta: { type: 'object' },
  };
  const { call, received } = await openApi(post(bodyOf({ properties }, 'multipart/form-data')));
  const more = [
    { text: 'a\n', filename: 'a"\r\nX: 1.txt' },
    { base64: `data:image/png;base64,${base64}`, contentType: 'image/png' },
  ];
  await call('send', { photo: { base64, filename: '茶.png' }, more, meta: { a: 1 } });
  const [{ bytes, body, headers }] = received as [Received];
  const form = await new Response(bytes, {
    headers: { 'content-type': headers['content-type'] ?? '' },
  }).formData();
  const files = [form.get('photo'), ...form.getAll('more')] as File[];
  expect(
    await Promise.all(
      files.map(async (file) => [file.name, file.type, Buffer.from(await file.arrayBuffer())]),
    ),
  ).toEqual([
    ['茶.png', 'image/png', PNG],
    ['a"\r\nX: 1.txt', 'text/plain', Buffer.from('a\n')],
    ['more', 'image/png', PNG],
  ]);
  expect(body).toContain('name="meta"\r\nContent-Type: application/json\r\n\r\n{"a":1}');
});

test('a binary body is sent whole, as one of the types that the document names, or not at all', async () => {
  const { call, received } = await openApi(post({ content: { 'image/png': {}, 'image/jpeg': {} } }));
  for (const body of [
    { base64: 'ab!d' },
    { base64: 'abcde' },
    { base64: 'YQ==YQ==' },
    { base64: 'abc茶' },
    {},
    { base64, text: '' },
    { base64, contentType: 'text/html' },
  ]) {
    expect((await call('send', { body })).error, JSON.stringify(body)).toMatch(/Nothing was sent/);
  }
  await call('send', { body: { base64: `${base64.slice(0, 4)}\r\n${base64.slice(4)}` } });
  await call('send', { body: { base64, filename: 'a.JPG' } });
  expect(received.map(({ bytes, headers }) => [bytes, headers['content-type']])).toEqual([
    [PNG, 'image/png'],
    [PNG, 'image/jpeg'],
  ]);
});

test('64-bit ids go and come exactly', async () => {
  const ids = { properties: { ids: { type: 'array', items: { type: 'integer', format: 'int64' } } } };
  const { call, received } = await openApi(post(bodyOf(ids)), {}, (_request, response) => {
    response.end('{"id": 9007199254740993, "note": "\\"9007199254740993", "ratio": 0.30000000000000004}');
  });
  expect((await call('send', { ids: ['9007199254740993', '5'] })).body).toEqual({
    id: '9007199254740993',
    note: '"9007199254740993',
    ratio: 0.30000000000000004,
  });
  expect(received[0]?.body).toBe('{"ids":[9007199254740993,5]}');
  expect((await call('send', { ids: [2 ** 60] })).error).toMatch(/ids.0: too large.*string of digits/);
});

test('a reply of megabytes is cut into pages, with personal data masked', async () => {
  const users = Array.from({ length: 30_000 }, (_, id) => ({ id, email: `user${id}@example.com` }));
  const { client } = await openApi(NOTES, {}, () => users);
  const text = textOf(await client.callTool({ name: 'get_note', arguments: { id: 'all' } }));
  expect(text.length).toBeGreaterThan(10_000);
  expect(text.length).toBeLessThan(100_000);
  expect(text).not.toContain('user1@example.com');
});

test('requestId becomes the Idempotency-Key', async () => {
  const { call, received } = await openApi(NOTES);
  await call('add_note', { text: 'a', requestId: 'order-7' });
  await call('add_note', { text: 'a', requestId: '订单' });
  await call('add_note', { text: 'a' });
  expect(received.map(({ headers }) => headers['idempotency-key'])).toEqual([
    'order-7',
    '%E8%AE%A2%E5%8D%95',
    undefined,
  ]);
  expect(received[0]?.body).toBe('{"text":"a"}');
});

test('two callers with the same requestId do not share an Idempotency-Key', async () => {
  const uuid = '3f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5b';
  const keysOf = async (id) => {
    const { call, received } = await openApi(NOTES, {}, undefined, { caller: { id } });
    for (const requestId of ['order-7', uuid]) await call('add_note', { text: 'a', requestId });
    return received.map(({ headers }) => headers['idempotency-key']);
  };
  const [ann, bob] = [await keysOf('ann'), await keysOf('bob')];
  expect(ann).toEqual([expect.stringMatching(/-order-7$/), uuid]);
  expect(bob[0]).not.toBe(ann[0]);
  expect(await keysOf('ann')).toEqual(ann);
});

test("an error has the service's own message, without the key that it echoes", async () => {
  const answer = failWith(401, { message: '令牌 token-of-the-service 已过期' });
  const { call } = await openApi(NOTES, { credentials: 'token-of-the-service' }, answer);
  const { error } = await call('get_note', { id: '1' });
  expect(error).toMatch(/HTTP 401.*令牌 .* 已过期/);
  expect(error).not.toContain('token-of');
});

test('reads GBK text, bytes, an empty reply and paging headers', async () => {
  const { call } = await openApi(NOTES, {}, ({ path }, response) => {
    if (path.endsWith('gbk'))
      response.setHeader('content-type', 'text/plain; charset=GBK').end(Buffer.from('b2e8', 'hex'));
    else if (path.endsWith('png'))
      response.setHeader('content-type', 'image/png').end(Buffer.from('89ff', 'hex'));
    else response.writeHead(204, { 'x-total-count': '7', 'set-cookie': 'session=1' }).end();
  });
  expect((await call('get_note', { id: 'gbk' })).body).toBe('茶');
  expect((await call('get_note', { id: 'png' })).body).toEqual({ contentType: 'image/png', base64: 'if8=' });
  expect(await call('get_note', { id: '1' })).toEqual({ status: 204, headers: { 'x-total-count': '7' } });
});
