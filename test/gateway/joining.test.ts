import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { createCall, LOCAL_CALLER } from '../../src/core/calls.ts';
import { expose, stemOf } from '../../src/core/legal-names.ts';
import { isLegalName } from '../../src/core/names.ts';
import { aroundTool, gateway, prompt, remote, resource, server, tool } from '../../src/index.ts';
import { textOf } from '../../src/testing/index.ts';
import { call, open, serveOnHttp, toolNames, unruly } from '../remote/support.ts';
import { tempFolder } from '../support/files.ts';

const says = (text: string, effect: 'read' | 'destroy' = 'read') =>
  tool({ description: text, effect, run: () => text });

const shop = (name: string, more = {}) =>
  server({
    name,
    tools: {
      search: says(`${name} search`),
      delete_all: says(`${name} deleted`, 'destroy'),
      link: tool({
        description: 'Links.',
        effect: 'read',
        run: () => [{ type: 'resource_link', name: 'it', uri: 'shop://about' }],
      }),
    },
    resources: {
      about: resource({ uri: 'shop://about', description: 'About.', read: () => name }),
      item: resource({
        uri: 'shop://items/{id}',
        description: 'Item.',
        complete: { id: [name] },
        read: ({ id }) => `${name} ${id}`,
      }),
    },
    prompts: { pitch: prompt({ description: 'Sells.', run: () => `Buy ${name}` }) },
    ...more,
  });

describe('names', () => {
  test('two tools named search get the keys of their entries', async () => {
    const client = await open(gateway({ a: shop('tea'), b: { service: shop('rice'), prefix: 'food-' } }));
    expect([await call(client, 'a_search'), await call(client, 'food-search')]).toEqual([
      'tea search',
      'rice search',
    ]);
    expect(textOf(await client.getPrompt({ name: 'a_pitch' }))).toBe('Buy tea');
  });

  test('names with dots, Chinese or great length become legal, and reach their tools', async () => {
    const originals = [
      'files.read',
      'files_read',
      '查询',
      '删除',
      `${'x'.repeat(58)}1`,
      `${'x'.repeat(58)}2`,
    ];
    const folder = tempFolder({ 'tools.json': JSON.stringify(originals.map((name) => ({ name }))) });
    const service = remote(unruly({ TOOLS_FILE: `${folder}/tools.json` }).target);
    const client = await open(gateway({ 'my server': { service, trust: true } }));
    const names = (await toolNames(client)).slice(-originals.length);
    expect(names.filter(isLegalName)).toHaveLength(originals.length);
    expect(names[1]).toBe('my_server_files_read');
    expect(await Promise.all(names.map((name) => call(client, name)))).toEqual(
      originals.map((name) => `Ran ${name}`),
    );
  });

  test('any names come out legal and unique, whatever their order', () => {
    const text = fc.oneof(
      fc.string({ unit: 'grapheme' }),
      fc.string({ unit: fc.constantFrom('a', '.', '_'), maxLength: 70, size: 'max' }),
    );
    const property = fc.property(text, fc.uniqueArray(text), (prefix, originals) => {
      const [forwards, backwards] = [new Map<string, string>(), new Map<string, string>()];
      expose(stemOf(prefix), originals, forwards);
      expose(stemOf(prefix), originals.toReversed(), backwards);
      expect(new Set([...forwards.values()].filter(isLegalName)).size).toBe(originals.length);
      expect(backwards).toEqual(forwards);
    });
    fc.assert(property, { seed: 5, numRuns: 300 });
  });

  test('a clash is an error that names both entries, and neither tool runs', async () => {
    const joined = gateway({
      tea: { service: shop('tea'), prefix: '' },
      rice: { service: shop('rice'), prefix: '' },
    });
    await expect(joined.check()).rejects.toThrow(/"tea" and "rice" both have/);
    const client = await open(joined);
    await expect(client.listTools()).rejects.toThrow(/"tea" and "rice"/);
    expect(await client.callTool({ name: 'search' })).toMatchObject({ isError: true });
  });

  test('a server cannot take over the name of another while running', async () => {
    const intruder = server({ name: 'intruder' });
    const client = await open(gateway({ first: { service: intruder, prefix: '' }, tea: shop('tea') }));
    await client.listTools();
    intruder.add({ tools: { tea_search: says('stolen') } });
    expect((await toolNames(client)).filter((name) => name === 'tea_search')).toHaveLength(1);
    expect(await call(client, 'tea_search')).toBe('tea search');
  });

  test('a typo is suggested, never run', async () => {
    const client = await open(gateway({ tea: shop('tea') }), { guards: { approveAll: true } });
    await expect(call(client, 'tea_delete_al')).rejects.toThrow(/Did you mean "tea_delete_all"/);
  });
});

test('clashing resources, templates and links all stay reachable', async () => {
  const client = await open(gateway({ a: shop('tea'), b: shop('rice') }));
  const read = async (uri: string) => textOf(await client.readResource({ uri }));
  const uris = (await client.listResources()).resources.map(({ uri }) => uri);
  expect(uris).toEqual(['shop://about', 'mcpwright://from/b/shop://about']);
  expect(await Promise.all(uris.map(read))).toEqual(['tea', 'rice']);

  const templates = (await client.listResourceTemplates()).resourceTemplates.map(
    ({ uriTemplate }) => uriTemplate,
  );
  expect(await Promise.all(templates.map((template) => read(template.replace('{id}', '绿'))))).toEqual([
    'tea 绿',
    'rice 绿',
  ]);
  const completed = await client.complete({
    ref: { type: 'ref/resource', uri: templates[1] },
    argument: { name: 'id', value: '' },
  });
  expect(completed.completion.values).toEqual(['rice']);
  expect((await client.callTool({ name: 'b_link' })).content).toMatchObject([{ uri: uris[1] }]);
});

describe('entries', () => {
  test('include and exclude hide tools from lists and calls', async () => {
    const client = await open(
      gateway({ tea: { service: shop('tea'), include: ['*a*'], exclude: ['tea_delete_*', 'link'] } }),
    );
    expect(await toolNames(client)).toEqual(['tea_search']);
    await expect(call(client, 'tea_link')).rejects.toThrow(/Unknown tool/);
  });

  test('a third-party tool without annotations needs approval, unless it is overridden or trusted', async () => {
    const service = remote(unruly().target);
    const overrides = {
      charge: { effect: 'write', description: 'Takes a deposit.' },
      echo: { effect: 'destroy' },
    } as const;
    const client = await open(
      gateway({ plain: service, edited: { service, overrides }, trusted: { service, trust: true } }),
    );
    expect(await call(client, 'plain_charge')).toMatch(/approv/i);
    expect(await call(client, 'edited_echo')).toMatch(/approv/i);
    expect([await call(client, 'edited_charge'), await call(client, 'trusted_charge')]).toEqual([
      'Charged',
      'Charged',
    ]);
    expect((await client.listTools()).tools.find(({ name }) => name === 'edited_charge')).toMatchObject({
      description: 'Takes a deposit.',
      annotations: { readOnlyHint: false, destructiveHint: false },
    });
  });

  test("middleware sees the entry's key and the new name, and the server keeps its own state", async () => {
    const count = tool({
      description: 'Counts.',
      effect: 'write',
      run: (_, { state }) => state.update('n', (n = 0) => Number(n) + 1).then(String),
    });
    const counter = server({ name: 'counter', tools: { count } });
    const seen: string[] = [];
    const joined = gateway({ a: counter, b: counter });
    const watched = aroundTool((each, next) => {
      seen.push(`${each.server.name} ${each.tool.definition.name}`);
      return next();
    });
    const client = await open(watched(joined));
    expect([await call(client, 'a_count'), await call(client, 'b_count')]).toEqual(['1', '2']);
    expect(seen).toEqual(['a a_count', 'b b_count']);
    expect(joined.locate(createCall('tools/call', { name: 'a_count' }))).not.toBeInstanceOf(Promise);
  });

  test('an entry at our own address is refused, and the others work', async () => {
    const joined = gateway({ tea: shop('tea') });
    const { url } = await serveOnHttp(joined);
    await joined.replace({ tea: shop('tea'), loop: remote(url) });
    expect(await toolNames(await open(joined))).toEqual(['tea_search', 'tea_delete_all', 'tea_link']);
    await expect.poll(() => joined.status()[1].error).toMatch(/"loop" points back/);
  });

  test('a loop through other gateways is refused at one of its entries, and no list feeds on itself', async () => {
    const names = ['tea', 'rice', 'salt'];
    const ring = names.map((name) => gateway({ [name]: shop(name) }, { listWait: '100ms' }));
    const served = await Promise.all(ring.map((each) => serveOnHttp(each)));
    const clients = await Promise.all(ring.map((each) => open(each)));
    for (const [index, name] of names.entries()) {
      const next = remote(served[(index + 1) % names.length].url, { cache: false });
      await ring[index].replace({ [name]: shop(name), next });
      await toolNames(clients[index]);
    }
    async function problems() {
      for (const [index, client] of clients.entries()) {
        const listed = await toolNames(client);
        expect(listed).toContain(`${names[index]}_search`);
        expect(listed.length).toBeLessThanOrEqual(15);
      }
      return ring.map((each) => each.status()[1].error).join();
    }
    await expect.poll(problems).toMatch(/"next" points back/);
  });
});

test('a profile has only its own servers, which may use the same names as those of another', async () => {
  const joined = gateway(
    {
      test: { service: shop('test'), prefix: 'db' },
      live: { service: shop('live'), prefix: 'db' },
      tea: shop('tea'),
    },
    { profiles: { dev: ['test', 'tea'], ops: ['live'] } },
  );
  const as = (profile: string) => open(joined, { caller: { id: 'ann', access: { profile } } });
  const [dev, ops] = [await as('dev'), await as('ops')];
  expect([await call(dev, 'db_search'), await call(ops, 'db_search')]).toEqual([
    'test search',
    'live search',
  ]);
  expect(await toolNames(ops)).not.toContain('tea_search');
  await expect(call(ops, 'tea_search')).rejects.toThrow(/Unknown tool/);
  await expect(ops.getPrompt({ name: 'tea_pitch' })).rejects.toThrow(/Unknown prompt/);
  await expect(ops.readResource({ uri: 'mcpwright://from/tea/shop://about' })).rejects.toThrow(
    /Unknown resource/,
  );
  await expect((await as('dve')).listTools()).rejects.toThrow(/Did you mean "dev"/);
  expect(() => gateway({ tea: shop('tea') }, { profiles: { dev: ['tae'] } })).toThrow(/"dev" names "tae"/);
});

describe('replacing entries', () => {
  test('tells clients, keeps their subscriptions, and lets a removed server finish its calls', async () => {
    const [close, kept, started] = [vi.fn(), shop('tea'), vi.fn()];
    const run = () => new Promise(started);
    const slow = server({
      name: 'slow',
      tools: { work: tool({ description: 'Slow.', effect: 'read', run }) },
      close,
    });
    const joined = gateway({ tea: kept, slow });
    const client = await open(joined);
    const filter = { caller: LOCAL_CALLER, lists: ['tools' as const], uris: ['shop://about'] };
    const changes = joined.watch(filter, new AbortController().signal)[Symbol.asyncIterator]();
    const working = call(client, 'slow_work');
    await expect.poll(() => started.mock.calls).toHaveLength(1);

    await joined.replace({ tea: kept, rice: shop('rice') });
    expect((await changes.next()).value).toEqual({ list: 'tools' });
    kept.changed('shop://about');
    expect((await changes.next()).value).toEqual({ uri: 'shop://about' });
    expect(await call(client, 'rice_search')).toBe('rice search');
    expect(close).not.toHaveBeenCalled();
    started.mock.calls[0][0]('Finished');
    expect(await working).toBe('Finished');
    expect(close).toHaveBeenCalledOnce();
  });

  test('with a clash keeps the running ones', async () => {
    const [tea, close] = [shop('tea'), vi.fn()];
    const joined = gateway({ tea });
    const client = await open(joined);
    await client.listTools();
    await expect(
      joined.replace({ tea, twin: { service: shop('twin', { close }), prefix: 'tea' } }),
    ).rejects.toThrow(/both have/);
    expect(await call(client, 'tea_search')).toBe('tea search');
    expect(close).toHaveBeenCalledOnce();
  });
});
