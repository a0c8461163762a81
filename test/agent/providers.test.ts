import { createAnthropic } from '@ai-sdk/anthropic';
import { describe, expect, it, onTestFinished } from 'vitest';
import { agent } from '../../src/toolchain/agent.ts';
import { KEY, modelServer } from './model-server.ts';
import { shop } from './shop.ts';
import { FORMATS, startAgent } from './support.ts';

const TEA = ['stock', { product: 'tea' }];
const AT_ONCE = { 'retry-after-ms': '1' };

describe('reasoning', () => {
  it.each([
    ['anthropic', undefined],
    ['deepseek', 'reasoning_content'],
    ['qwen', 'reasoning_content'],
    ['openai', 'reasoning_content'],
    ['ollama', 'reasoning'],
  ])('goes back to %s as it came, even when empty, and in later turns', async (provider, reasoningField) => {
    const script = [
      { reasoning: '', calls: [TEA] },
      { reasoning: '再看看账本。', text: 'One more.', calls: [['ledger', { page: 1 }]] },
      { text: '12.' },
      { text: 'Still 12.' },
    ];
    const { send, assistant, requests } = await startAgent(provider, shop().service, script, {
      traits: { reasoningField },
    });
    const { of } = await send('Count.');
    expect(
      of('reasoning')
        .map(({ text }) => text)
        .join(''),
    ).toBe('再看看账本。');
    expect(await assistant.ask('And now?')).toBe('Still 12.');
    expect(JSON.stringify(requests[3].body)).toContain('再看看账本。');
  });

  it('is not sent to an API that gave none', async () => {
    const { send, requests } = await startAgent('openai', shop().service, [
      { calls: [TEA] },
      { text: '12.' },
    ]);
    await send('Count.');
    expect(JSON.stringify(requests[1].body)).not.toMatch(/reasoning|cache_control|max_/);
  });

  it('is left out when Anthropic will not take it after a trim', async () => {
    const script = (_, page) =>
      page < 6 ? { reasoning: 'Next.', calls: [['ledger', { page }]] } : { text: 'Read.' };
    const options = { traits: { bindsReasoning: true }, contextTokens: 3000 };
    const { of, end } = await (await startAgent('anthropic', shop().service, script, options)).send('Read.');
    expect(end.reason).toBe('answered');
    expect(of('retry')[0].message).toContain('reasoning was left out');
  });
});

describe.each(FORMATS)('trouble at %s', (provider) => {
  it('is ridden out when it passes, and no call of a broken reply is run', async () => {
    const { service, done } = shop();
    const broken = (trouble) => ({ text: 'Half', calls: [['order']], trouble });
    const script = [
      { status: 429, headers: { 'retry-after': '0.01' }, error: { type: 'rate_limit_error' } },
      { status: 529, headers: AT_ONCE },
      { calls: [TEA] },
      broken('error'),
      { calls: [['photo']] },
      broken('disconnect'),
      { calls: [['ledger', { page: 1 }]] },
      broken('truncate'),
      { text: 'Whole.' },
    ];
    const { of, end } = await (await startAgent(provider, service, script)).send('Count.');
    expect(end).toMatchObject({ reason: 'answered', text: 'Whole.', steps: 4 });
    expect(
      of('retry')
        .map(({ delayMs }) => delayMs)
        .slice(0, 2),
    ).toEqual([10, 1]);
    expect(of('retry')).toHaveLength(5);
    expect(done).toEqual([]);
  });

  it('is reported after three retries', async () => {
    const { send, requests } = await startAgent(provider, shop().service, () => ({
      status: 503,
      headers: AT_ONCE,
    }));
    expect((await send('Hi.')).end).toMatchObject({
      reason: 'error',
      message: expect.stringContaining('answered 503'),
    });
    expect(requests).toHaveLength(4);
  });

  it.each([
    [{ status: 400, error: { message: 'Bad request.' } }, 'Bad request.'],
    [{ status: 404, error: { message: 'No such model.' } }, "Check the model's name"],
    [{ status: 429, error: { type: 'insufficient_quota', message: 'You exceeded your quota.' } }, 'credit'],
    [
      { status: 429, error: { type: 'rate_limit_error', message: 'You have reached your spend cap.' } },
      'credit',
    ],
    [{ status: 429, headers: { 'retry-after': '3600' } }, 'Try again in 3600 s'],
    [{ status: 307, headers: { location: '/elsewhere' } }, 'Redirects are not followed'],
    [{ text: 'So', trouble: 'error', error: { type: 'invalid_request_error', message: 'No.' } }, 'No.'],
  ])('is not retried when it would not pass: %j', async (reply, words) => {
    const { send, requests } = await startAgent(provider, shop().service, () => reply);
    expect((await send('Hi.')).end).toMatchObject({
      reason: 'error',
      message: expect.stringContaining(words),
    });
    expect(requests).toHaveLength(1);
  });

  it.each(['An unknown revision.', 'max_tokens is over the context window.'])(
    'costs the history nothing when leaving a part out does not help: %s',
    async (message) => {
      const refuses = ({ userText }) => userText.includes('Refuse this.');
      const script = (request, index) =>
        refuses(request)
          ? { status: 400, error: { message } }
          : index === 0
            ? { calls: [['photo'], ['ledger', { page: 1 }]] }
            : { text: 'Seen.' };
      const { send, requests } = await startAgent(provider, shop().service, script);
      await send('Look.');
      expect((await send('Refuse this.')).end.message).toContain(message);
      await send('Again.');
      expect(requests.at(-1).images).toHaveLength(1);
      expect(JSON.stringify(requests.at(-1).body)).toContain('sold some tea');
    },
  );

  it('names the variable for a wrong key, and never shows the key', async () => {
    const { send } = await startAgent(provider, shop().service, [], { apiKey: 'a-mistyped-key' });
    const { events, end } = await send('Hi.');
    expect(end.message).toContain(`Check ${provider.toUpperCase()}_API_KEY`);
    expect(JSON.stringify(events)).not.toContain('a-mistyped-key');
  });
});

it("resends Anthropic's paused turn", async () => {
  const script = [{ text: 'Working.', finish: 'pause_turn' }, { text: 'Done.' }];
  expect(await (await startAgent('anthropic', shop().service, script)).assistant.ask('Go.')).toBe('Done.');
});

it.each([
  ['anthropic', '', 'max_tokens'],
  ['ollama', '/', 'max_tokens'],
  ['openai', '/v1/chat/completions', 'max_completion_tokens'],
  ['qwen', '/v1/', 'max_tokens'],
])('takes the address of %s with the path "%s", and sends %s', async (provider, path, field) => {
  const { url, requests } = await modelServer([{ text: 'Hello.' }]);
  const baseUrl = new URL(url).origin + path;
  const options = {
    model: `${provider}/org/name:8b`,
    baseUrl,
    apiKey: KEY,
    maxOutputTokens: 77,
    store: ':memory:',
  };
  const assistant = agent(shop().service, options);
  onTestFinished(() => assistant.close());
  expect(await assistant.ask('Hi.')).toBe('Hello.');
  expect(requests[0].body).toMatchObject({ model: 'org/name:8b', [field]: 77 });
});

it('takes a model object of the AI SDK', async () => {
  const { url } = await modelServer([{ calls: [TEA] }, ({ results }) => ({ text: results[0].text })]);
  const model = createAnthropic({ baseURL: url, apiKey: KEY })('scripted');
  const assistant = agent(shop().service, { model, store: ':memory:' });
  onTestFinished(() => assistant.close());
  expect(await assistant.ask('Count.')).toBe('12 of tea');
});

it('is tested against a server that does refuse malformed requests', async () => {
  const { url, malformed } = await modelServer([]);
  const user = { role: 'user', content: [{ type: 'text', text: 'Hi.' }] };
  const uses = ['a', 'b'].map((id) => ({ type: 'tool_use', id, name: 'stock', input: {} }));
  const [a, b] = ['a', 'b'].map((id) => ({ type: 'tool_result', tool_use_id: id, content: '' }));
  const anthropic = (...content) => ({
    messages: [user, { role: 'assistant', content: uses }, { role: 'user', content }],
  });
  const tool_calls = ['a', 'b'].map((id) => ({ id, function: { name: 'stock', arguments: '{}' } }));
  const chat = (...ids) => ({
    messages: [
      user,
      { role: 'assistant', tool_calls },
      ...ids.map((id) => ({ role: 'tool', tool_call_id: id, content: '' })),
    ],
  });
  const schema = { type: 'object' };
  const requests = [
    ['messages', anthropic(a), /needs its result/],
    ['messages', anthropic(b, a), /in order/],
    ['messages', anthropic(user.content[0], a, b), /before any text/],
    ['messages', { ...anthropic(a, b), tools: [{ name: 'a.b', input_schema: schema }] }, /illegal tool name/],
    ['chat/completions', chat('a'), /needs its result/],
    ['chat/completions', chat('b', 'a'), /in order/],
    [
      'chat/completions',
      { ...chat('a', 'b'), tools: [{ function: { name: 'a.b', parameters: schema } }] },
      /illegal tool name/,
    ],
  ];
  for (const [path, body, complaint] of requests) {
    const headers = { 'x-api-key': KEY, 'anthropic-version': '2023-06-01' };
    const { status } = await fetch(`${url}/${path}`, {
      method: 'POST',
      headers,
      body: JSON.stringify({ max_tokens: 1, system: '', ...body }),
    });
    expect([status, malformed.pop()]).toEqual([400, expect.stringMatching(complaint)]);
  }
});

it("warns once of Ollama's small context, unless a budget was given", async () => {
  const script = [{ calls: [['ledger', { page: 1, lines: 2000 }]] }, { calls: [TEA] }, { text: 'Read.' }];
  for (const [contextTokens, warnings] of [
    [undefined, 1],
    [32_000, 0],
  ]) {
    const { send } = await startAgent('ollama', shop().service, script, { contextTokens });
    const notices = (await send('Read.')).of('notice');
    expect(notices.filter(({ message }) => message.includes('OLLAMA_CONTEXT_LENGTH'))).toHaveLength(warnings);
  }
});
