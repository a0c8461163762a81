import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test, vi } from 'vitest';
import { listAll } from '../../../src/core/calls.ts';
import { api } from '../../../src/servers/api/index.ts';
import { fromRoot, tempFolder } from '../../support/files.ts';
import { loopback } from '../loopback.ts';
import { bodyOf, documentFile, NOTES, openApi } from './open-api.ts';

const SHOP = {
  paths: {
    '/items': { get: { operationId: 'items/listAll', tags: ['stock'] }, post: { operationId: '新建商品' } },
    '/items/{id}': {
      put: { operationId: 'save' },
      patch: { operationId: 'save' },
      delete: { tags: ['stock'] },
    },
    '/long': { get: { operationId: 'getHTTPStatus'.repeat(9) } },
    '/broken': { post: { requestBody: { $ref: '#/nowhere' } } },
  },
};

test('each operation is a tool with a legal name and the effect of its method', async () => {
  const { tools } = await openApi(SHOP);
  const effect = ({ readOnlyHint, destructiveHint } = {} as Record<string, unknown>) =>
    readOnlyHint ? 'read' : destructiveHint ? 'destroy' : 'write';
  expect(Object.values(tools).map(({ name, annotations }) => [name, effect(annotations)])).toEqual([
    ['items_list_all', 'read'],
    ['post_items', 'write'],
    [expect.stringMatching(/^save_\w{6}$/), 'write'],
    [expect.stringMatching(/^save_\w{6}$/), 'write'],
    ['delete_items_by_id', 'destroy'],
    [expect.stringMatching(/^get_http_status\w{49}$/), 'read'],
  ]);
});

test('include and exclude take names, ids, tags and routes, and refuse a typo', async () => {
  const names = async (options: object) => Object.keys((await openApi(SHOP, options)).tools);
  expect(await names({ include: ['tag:stock', '新建*'], exclude: ['DELETE *'] })).toEqual([
    'items_list_all',
    'post_items',
  ]);
  await expect(names({ exclude: ['post_itmes'] })).rejects.toThrow(
    /"post_itmes" in "exclude" matches no operation/,
  );
});

test('publishes schemas with no references, and checks recursive data all the way down', async () => {
  const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });
  const schemas = {
    Named: {
      type: 'object',
      required: ['id', 'name'],
      properties: { id: { type: 'integer', readOnly: true }, name: { type: 'string' } },
    },
    Folder: {
      allOf: [
        ref('Named'),
        {
          properties: {
            size: { type: 'number', minimum: 0, exclusiveMinimum: true, nullable: true },
            children: { type: 'array', items: ref('Folder') },
          },
        },
      ],
    },
  };
  const paths = { '/folders': { post: { operationId: 'add', requestBody: bodyOf(ref('Folder')) } } };
  const { call, tools, received } = await openApi({ paths, components: { schemas } });
  expect(tools.add?.inputSchema.required).toEqual(['name']);
  expect(JSON.stringify(tools.add)).not.toMatch(/\$ref|\$defs|nullable|"id"/);

  const nest = (leaf: object) => ({ name: 'a', size: null, children: [{ name: 'b', children: [leaf] }] });
  expect((await call('add', nest({ size: 1 }))).error).toMatch(/children.0.children.0: "name" is required/);
  expect((await call('add', nest({ name: 'c', size: 0 }))).error).toMatch(/children.0.children.0.size/);
  expect((await call('add', nest({ name: 'c', szie: 1 }))).error).toMatch(/Did you mean "size"/);
  await call('add', nest({ name: 'c', size: '2' }));
  expect(received.map(({ body }) => JSON.parse(body))).toEqual([nest({ name: 'c', size: 2 })]);
});

test('takes a parent that is one of its own children', async () => {
  const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });
  const child = (field: string) => ({
    allOf: [ref('Pet'), { required: [field], properties: { [field]: { type: 'integer' } } }],
  });
  const schemas = {
    Pet: { type: 'object', properties: { name: { type: 'string' } }, oneOf: [ref('Cat'), ref('Dog')] },
    Cat: child('lives'),
    Dog: child('tricks'),
  };
  const requestBody = bodyOf({ properties: { cat: ref('Cat'), pets: { type: 'array', items: ref('Pet') } } });
  const { call, received } = await openApi({
    paths: { '/a': { post: { requestBody } } },
    components: { schemas },
  });
  const args = {
    cat: { name: 'a', lives: 9 },
    pets: [
      { name: 'b', lives: 1 },
      { name: 'c', tricks: 2 },
    ],
  };
  expect((await call('post_a', { cat: { name: 'a', lives: 'nine' } })).error).toMatch(/cat.lives: expected/);
  await call('post_a', args);
  expect(received.map(({ body }) => JSON.parse(body))).toEqual([args]);
});

test('reads OpenAPI 3.1 in YAML over several files, with a BOM, CRLF and anchors', async () => {
  const main = `openapi: 3.1.0
servers: [{ url: 'http://127.0.0.1:{port}', variables: { port: { default: '8080' } } }]
x-query: &query { in: query }
paths:
  /days:
    get:
      parameters: [{ <<: *query, name: day, schema: { $ref: './types.yaml#/Day' } }]`;
  const folder = tempFolder({
    'api.yaml': `\uFEFF${main.replaceAll('\n', '\r\n')}`,
    'types.yaml': "Day: { type: [string, 'null'], default: 2027-01-31 }",
  });
  const [tool] = await listAll(await api({ openapi: join(folder, 'api.yaml') }), 'tools/list');
  expect(tool?.inputSchema.properties).toEqual({ day: { type: ['string', 'null'], default: '2027-01-31' } });
});

test('reads JSON with comments, empty values, and words in another case or in quotes', async () => {
  const text = `// Written by hand.
  { "openapi": "3.0.0", "paths": { "/a": { "parameters": null, "GET": { "tags": "one", "security": null,
    "parameters": [{ "name": 1, "in": "Query", "required": "false", "content": null, "schema": { "enum": null } },]
  } } } }`;
  const openapi = join(tempFolder({ 'api.json': text }), 'api.json');
  const { tools, call, received } = await openApi({}, { openapi });
  expect(tools.get_a?.inputSchema).toMatchObject({ properties: { 1: {} } });
  await call('get_a');
  await call('get_a', { 1: 'x' });
  expect(received.map(({ target }) => target)).toEqual(['/v1/a', '/v1/a?1=x']);
});

test('the built package reads a large document in a thread, with the same tools and errors', async () => {
  const built = await import(pathToFileURL(fromRoot('dist/servers.js')).href);
  const paths = Object.fromEntries(
    Array.from({ length: 500 }, (_, index) => [`/n${index}`, NOTES.paths['/notes']]),
  );
  const options = { openapi: documentFile({ paths }), baseUrl: (await loopback(() => ({}))).url };
  const started = vi.fn();
  process.once('worker', started);
  const tools = await listAll(await built.api(options), 'tools/list');
  expect(started).toHaveBeenCalled();
  expect(tools).toHaveLength(500);
  expect(tools).toEqual(await listAll(await api(options), 'tools/list'));
  await expect(built.api({ ...options, exclude: ['POST /m1'] })).rejects.toMatchObject({
    name: 'UsageError',
    hint: expect.stringContaining('POST /n1'),
  });
});

test('a downloaded document cannot choose another host or read other documents', async () => {
  const other = await loopback(() => ({}));
  const { url } = await loopback(({ path }) => ({
    openapi: '3.0.0',
    ...NOTES,
    servers: [{ url: path === '/own.json' ? '/v2' : other.url }],
  }));
  expect(await listAll(await api({ openapi: `${url}/own.json` }), 'tools/list')).toHaveLength(2);
  await expect(api({ openapi: `${url}/elsewhere.json` })).rejects.toThrow(/names a server elsewhere/);
  await expect(openApi({ paths: { '/a': { $ref: `${other.url}/a.json` } } })).rejects.toThrow(
    /leads nowhere/,
  );
  expect(other.received).toEqual([]);
});

test.each([
  ['{ "swagger": "2.0" }', /Swagger 2.0. Convert it/],
  ['<html></html>', /no "openapi" field/],
  ['openapi: 3.0.0\npaths: [', /api.yaml: Line 3: This is not valid YAML/],
  ['{ "openapi": "3.0.0",\n"paths": NaN }', /Line 2: This is not valid JSON/],
  ['{ "openapi": "3.0.0"，"paths": {} }', /Line 1: ， is full-width/],
  ['```yaml\nopenapi: 3.0.0\n```', /Line 1: This is a Markdown code fence/],
  ['openapi:\u00a03.0.0\ninfo:\n  title: a', /Line 1: It has a no-break/],
  ['\n', /It is empty/],
  ['openapi: 3.0.0\nx-a: &a [*a]', /anchors hold themselves/],
  [
    'openapi: 3.0.0\nservers: [url: http://127.0.0.1]\npaths: { /a: { get: { parameters: [name: q] } } }',
    /GET .a: One of its parameters is malformed. in: required/,
  ],
  [Buffer.from('b2e8', 'hex'), /utf-8/i],
])('names what is wrong with the document %#', async (content, message) => {
  const openapi = join(tempFolder({ 'api.yaml': content }), 'api.yaml');
  expect(await api({ openapi }).catch((error) => error.explanation)).toMatch(message);
});

test('baseUrl replaces the server of most operations, and one that runs elsewhere is left out', async () => {
  const other = await loopback(() => ({}));
  const at = (url: string) => ({ servers: [{ url }], get: {} });
  const paths = {
    '/a': at(`${other.url}/main`),
    '/b': at(`${other.url}/main`),
    '/c': at(`${other.url}/files`),
  };
  const { call, tools, received } = await openApi({ paths });
  expect(Object.keys(tools)).toEqual(['get_a', 'get_b']);
  await call('get_a');
  expect([received[0]?.path, other.received]).toEqual(['/v1/a', []]);
});

test('asks for a baseUrl when the document has none', async () => {
  await expect(api({ openapi: documentFile(NOTES) })).rejects.toThrow(/does not say where the service runs/);
});
