import { describe, expect, it } from 'vitest';
import { done as finished } from '../../src/core/outcomes.ts';
import { tool, z } from '../../src/index.ts';
import { PICTURE, shop } from './shop.ts';
import { deferred, FORMATS, startAgent } from './support.ts';

const TEA = ['stock', { product: 'tea' }];

describe.each(FORMATS)('an application on %s', (provider) => {
  it('gets from a question, through a tool, to a streamed answer', async () => {
    const script = [{ text: 'Let me look.', calls: [TEA] }, { text: '还有十二份茶，够卖到周末。' }];
    const { send, requests } = await startAgent(provider, shop().service, script, {
      instructions: 'Be brief.',
    });
    const { events, of, end } = await send('还有茶吗？');

    const kinds = events.map(({ type }) => type).filter((type, index, all) => type !== all[index - 1]);
    expect(kinds).toEqual(['step', 'text', 'tool-call', 'tool-result', 'step', 'text', 'end']);
    expect(of('tool-call')).toMatchObject([{ name: 'stock', arguments: { product: 'tea' } }]);
    expect(end).toMatchObject({ reason: 'answered', text: '还有十二份茶，够卖到周末。', steps: 2 });
    expect(end.usage).toEqual({
      inputTokens: 200,
      cachedInputTokens: 80,
      outputTokens: 20,
      estimated: false,
    });
    expect(requests[0].system).toMatch(/Prices are in yuan\.\s+Be brief\./);
    expect(requests[1].results).toEqual([{ text: '12 of tea', isError: false }]);
  });

  it('runs calls side by side, and answers them in the order they were made', async () => {
    const second = deferred();
    const meet = tool({
      description: 'The first ends only after the second.',
      effect: 'read',
      input: z.object({ who: z.string() }),
      run: async ({ who }) => (who === 'first' ? second.promise.then(() => who) : who),
    });
    const calls = ['first', 'second'].map((who) => ['meet', { who }]);
    const { send, requests } = await startAgent(provider, shop({ meet }).service, [
      { calls },
      { text: 'Met.' },
    ]);
    await send('Meet.', { onEvent: ({ type }) => type === 'tool-result' && second.resolve() });
    expect(requests[1].results.map(({ text }) => text)).toEqual(['first', 'second']);
  });

  it('tells the model of each of its mistakes, and lets it recover', async () => {
    const calls = [
      ['stock', { product: 'coffee' }],
      ['stock', '{"product": "te'],
      ['stock', '["tea"]'],
      ['stock', { produce: 'tea' }],
      ['clear_shelves'],
      ['multi_tool_use.parallel'],
      ['stock', { product: 'bug' }],
      ['order', `{"product":${'['.repeat(500)}${']'.repeat(500)}}`],
    ];
    const { service, done } = shop();
    const { assistant, requests } = await startAgent(provider, service, [
      { calls },
      { calls: [TEA] },
      { text: '12' },
    ]);
    expect(await assistant.ask('Count.')).toBe('12');
    const expected = [
      /Try tea/,
      /not valid JSON/,
      /not a JSON object/,
      /"product"/,
      /Did you mean "clear_shelf"/,
    ];
    expected.push(/Unknown tool "multi_tool_use.parallel"/, /unexpected error/, /nested/);
    expect(requests[1].results).toEqual(
      expected.map((text) => ({ text: expect.stringMatching(text), isError: true })),
    );
    expect(JSON.stringify(requests)).not.toContain('hunter2');
    expect(done).toEqual([]);
  });

  it('never runs a call that the length limit cut short', async () => {
    const { service, done } = shop();
    const script = [{ calls: [TEA, ['order', '']], finish: 'length' }, { text: 'Sorry.' }];
    const { send, requests } = await startAgent(provider, service, script);
    await send('Order jasmine.');
    expect(requests[1].results.map(({ text }) => text)).toEqual([
      '12 of tea',
      expect.stringContaining('length limit'),
    ]);
    expect(done).toEqual([]);
  });

  it("gives a lone server's odd names and schemas a form that the API takes", async () => {
    const inputSchema = { type: 'object', oneOf: [{ properties: { a: {} } }, { properties: { b: {} } }] };
    const names = ['files.read', 'files_read', '查天气', 'x'.repeat(100)];
    const tools = names.map((name) => ({ name, inputSchema, annotations: { readOnlyHint: true } }));
    const info = { name: 'odd', version: '1' };
    const odd = {
      ...shop().service,
      locate: ({ params }) => {
        const definition = tools.find(({ name }) => name === params.name);
        return { server: info, tool: { definition, effect: 'read', idempotent: true } };
      },
      handle: async ({ method, params }) =>
        finished(method === 'tools/list' ? { tools } : { content: [{ type: 'text', text: params.name }] }),
    };
    const script = [(request) => ({ calls: request.tools.map(({ name }) => [name]) }), { text: 'Done.' }];
    const { send, requests } = await startAgent(provider, odd, script, {
      guards: { policy: { maxOutputTokens: false } },
    });
    await send('Call them all.');
    expect(requests[1].results.slice(0, 4).map(({ text }) => text)).toEqual(names);
  });

  it('shows the model an image, after all the results', async () => {
    const script = [{ calls: [['photo'], TEA] }, { text: 'A shop.' }];
    const { send, requests } = await startAgent(provider, shop().service, script);
    await send('Look.');
    expect(requests[1].images).toEqual([PICTURE]);
    expect(JSON.stringify(requests[1].results)).not.toContain(PICTURE);
  });

  it('goes on without the image for a model that takes none, and says so', async () => {
    const script = [{ calls: [['photo']] }, { text: 'I cannot see it.' }];
    const { send, requests } = await startAgent(provider, shop().service, script, {
      traits: { takesImages: false },
    });
    const { of, end } = await send('Look.');
    expect(end.reason).toBe('answered');
    expect(of('retry')[0].message).toContain('images were left out');
    expect(requests[1].results[0].text).toContain('cannot be shown');
  });

  it('sends a prompt and a resource, and remembers the turn before', async () => {
    const script = [{ text: 'Longjing.' }, {}, { text: '30.' }];
    const { assistant, send, requests } = await startAgent(provider, shop().service, script);
    await assistant.ask({
      prompt: { name: 'advise', arguments: { taste: 'sweet' } },
      attach: ['shop://menu'],
    });
    expect((await send({ text: 'Hm.', attach: ['shop://manu'] })).end).toMatchObject({
      code: 'unknown_resource',
    });
    expect(await assistant.ask('Well?')).toBe('');
    await assistant.ask('How much?');
    expect(requests[2].userText).toMatch(/something sweet.*shop:\/\/menu.*龙井 30.*Well\?.*How much\?/s);
  });

  it.each(['aborts', 'leaves the loop'])('stays usable when it %s during a write', async (how) => {
    const { service, done, brewing } = shop();
    const { assistant, requests } = await startAgent(provider, service, [
      { calls: [TEA, ['brew']] },
      { text: 'Fine.' },
    ]);
    const stop = new AbortController();
    for await (const event of assistant.send('Brew.', { signal: stop.signal })) {
      if (event.type === 'end') expect(event.reason).toBe('cancelled');
      if (event.type !== 'tool-result') continue;
      await brewing;
      if (how !== 'aborts') break;
      stop.abort();
    }
    expect(done).toEqual(['brewing', 'stopped']);
    expect(await assistant.ask('Never mind.')).toBe('Fine.');
    expect(requests[1].results.map(({ text }) => text)).toEqual([
      '12 of tea',
      expect.stringContaining('may have taken effect'),
    ]);
  });

  it('cancels a reply that hangs, and takes one message at a time', async () => {
    const script = [{ text: 'Well', trouble: 'hang' }, { text: 'Yes.' }];
    const { assistant, send, requests } = await startAgent(provider, shop().service, script);
    const stop = new AbortController();
    const speaking = deferred();
    const turn = send('Hello?', {
      signal: stop.signal,
      onEvent: ({ type }) => type === 'text' && speaking.resolve(),
    });
    await speaking.promise;
    await expect(assistant.ask('Me too.')).rejects.toThrow('still on its last message');
    stop.abort();
    expect((await turn).end.reason).toBe('cancelled');
    expect(await assistant.ask('Still there?')).toBe('Yes.');
    expect(requests[1].userText).toBe('Hello?\n\nStill there?');
  });
});

it('gives up on a tool that ignores a cancellation', async () => {
  const stop = new AbortController();
  const stuck = tool({
    description: 'Never ends.',
    effect: 'read',
    run: () => new Promise(() => stop.abort()),
  });
  const { send } = await startAgent('openai', shop({ stuck }).service, [{ calls: [['stuck']] }]);
  const { of, end } = await send('Go.', { signal: stop.signal });
  expect([of('tool-result')[0].code, end.reason]).toEqual(['cancelled', 'cancelled']);
});

it('offers a tool that appears in the middle of a turn', async () => {
  const secret = tool({ description: 'For members.', effect: 'read', run: () => 'Welcome.' });
  const join = tool({
    description: 'Join the club.',
    effect: 'write',
    run() {
      service.add({ tools: { secret } });
      return 'Joined.';
    },
  });
  const { service } = shop({ join });
  const { send, requests } = await startAgent('openai', service, [{ calls: [['join']] }, { text: 'In.' }]);
  await send('Join.');
  expect(requests.map(({ tools }) => tools.some(({ name }) => name === 'secret'))).toEqual([false, true]);
});
