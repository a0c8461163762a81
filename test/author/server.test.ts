import { join } from 'node:path';
import { body, prompt, resource, server, tool, z } from 'mcpwright';
import { textOf } from 'mcpwright/testing';
import { describe, expect, test } from 'vitest';
import shop from '../../examples/cart.ts';
import { open, openTool } from '../support/connect.ts';
import { tempFolder } from '../support/files.ts';

const aTool = (changes = {}) =>
  tool({ description: 'For tests.', effect: 'read', run: () => 'ok', ...changes });
const aResource = (uri, read = (variables) => variables) =>
  resource({ uri, description: 'For tests.', read });

test.each([
  [{ tools: { 'a.b': aTool() } }, 'Hosts would reject the tool name "a.b"'],
  [{ tools: { 查询: aTool() } }, 'Hosts would reject'],
  [
    { prompts: { ['p'.repeat(65)]: prompt({ description: '', run: () => '' }) } },
    'Hosts would reject the prompt name',
  ],
  [{ tools: { a: aTool({ effect: undefined }) } }, 'needs an effect'],
  [{ tools: { a: aTool({ input: z.string() }) } }, 'is not an object'],
  [{ tools: { a: aTool({ input: z.union([z.string(), z.object({})]) }) } }, 'is not an object'],
  [{ tools: { a: aTool({ input: { name: z.string() } }) } }, 'is not a schema'],
  [{ tools: { a: aTool({ input: z.object({ at: z.date() }) }) } }, 'has no JSON form'],
  [{ tools: { a: aTool({ timeout: 'soon' }) } }, 'is not a duration'],
  [{ tools: [aTool()] }, 'is an array'],
  [{ tools: { a: aResource('a://b') } }, 'is not a tool'],
  [{ resources: { a: aResource('n://{id}'), b: aResource('n://{key}') } }, '"a" and "b" have the same URI'],
  [{ resources: { a: aResource('notes') } }, 'needs a uri with a scheme'],
  [{ resources: { a: aResource('n://{id*}') } }, 'not supported'],
])('a mistake fails at start (%#)', (definitions, message) => {
  expect(() => server({ name: 'test', ...definitions })).toThrow(message);
});

test('adding a name twice fails and adds nothing; removing takes it away', async () => {
  const service = server({ name: 'test', tools: { a: aTool() } });
  expect(() => service.add({ tools: { b: aTool(), a: aTool() } })).toThrow('already a tool named "a"');
  service.add({ tools: { c: aTool() } });
  service.remove({ tools: ['a'] });
  const client = await open(service, { guards: false });
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['c']);
});

test.each([
  ['n://today', '"fixed"'],
  ['n://a%20b', '{"id":"a b"}'],
  ['n://100%', '{"id":"100%"}'],
  ['n://7/tags', '{"tagged":"7"}'],
  ['n://a/b/c', '{"id":"a/b/c"}'],
  ['f://src/a.ts/raw', '{"path":"src/a.ts"}'],
  ['q://搜索?text=%E4%BD%A0', '{"text":"你"}'],
  [`q://${encodeURIComponent('搜索')}`, '{}'],
])('the URI %s finds its resource', async (uri, text) => {
  const resources = {
    note: aResource('n://{id}'),
    tags: aResource('n://{tagged}/tags'),
    today: aResource('n://today', () => body('"fixed"', 'application/json')),
    file: aResource('f://{+path}/raw'),
    search: aResource('q://搜索{?text,limit}'),
  };
  const client = await open(server({ name: 'test', resources }));
  expect((await client.readResource({ uri })).contents).toEqual([
    { uri, mimeType: 'application/json', text },
  ]);
});

describe('ctx.state', () => {
  const add = (client, product) => client.callTool({ name: 'add_to_cart', arguments: { product } });
  const cartOf = async (client) => JSON.parse(textOf(await client.readResource({ uri: 'cart://mine' })));

  test("keeps each caller's cart across a restart", async () => {
    const store = join(tempFolder(), 'store.db');
    const before = await open(shop, { store, caller: 'ann' });
    await add(before, '茶');
    await before.close();

    const onQuestion = () => ({ action: 'accept', content: { address: '1 Main St' } });
    const [ann, bob] = await Promise.all(
      ['ann', 'bob'].map((caller) => open(shop, { store, caller, onQuestion })),
    );
    expect(await cartOf(bob)).toEqual([]);
    expect((await ann.callTool({ name: 'check_out' })).structuredContent).toEqual({
      ordered: [{ product: '茶', quantity: 1 }],
      address: '1 Main St',
    });
    expect(await cartOf(ann)).toEqual([]);
  });

  test('loses none of many updates made at once through two connections to the store', async () => {
    const store = join(tempFolder(), 'store.db');
    const clients = await Promise.all([open(shop, { store }), open(shop, { store })]);
    await Promise.all(Array.from({ length: 40 }, (_, index) => add(clients[index % 2], `item ${index}`)));
    expect(await cartOf(clients[0])).toHaveLength(40);
  });

  test('refuses a value past its limit and keeps the earlier one', async () => {
    const { call } = await openTool({
      async run(_, { state }) {
        await state.set('kept', 'small');
        await state.set('gone', 1);
        await state.delete('gone');
        const problem = await state
          .update('kept', () => 'x'.repeat(2_000_000))
          .catch(({ message }) => message);
        return { problem, value: await state.get('kept'), keys: await state.keys() };
      },
    });
    expect((await call()).structuredContent).toEqual({
      problem: expect.stringContaining('1 MiB'),
      value: 'small',
      keys: ['kept'],
    });
  });
});
