import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { textPart } from '../../src/agent/content.ts';
import { History } from '../../src/agent/history.ts';
import { tool } from '../../src/index.ts';
import { shop } from './shop.ts';
import { FORMATS, startAgent } from './support.ts';

const readOn = (_, index) => ({ calls: [['ledger', { page: index }]] });
const readUntil = (last) => (request, index) => (index < last ? readOn(request, index) : { text: 'Read.' });

describe.each(FORMATS)('a model on %s that does not stop', (provider) => {
  it('is stopped after 20 steps, and can be told to go on', async () => {
    const { send, assistant, requests } = await startAgent(provider, shop().service, readUntil(20));
    const { end } = await send('Read it all.');
    expect(end).toMatchObject({
      reason: 'max_steps',
      steps: 20,
      message: expect.stringContaining('20 steps'),
    });
    expect(await assistant.ask('Go on.')).toBe('Read.');
    expect(requests[20].results[0].text).toContain('Not run');
  });

  it('is stopped at the token budget', async () => {
    const { assistant, requests } = await startAgent(provider, shop().service, readOn, { maxTokens: 300 });
    await expect(assistant.ask('Read it all.')).rejects.toMatchObject({ code: 'max_tokens' });
    expect(requests).toHaveLength(3);
  });

  it('is warned, then stopped, when it repeats a call', async () => {
    const { service, done } = shop();
    const { send, requests } = await startAgent(provider, service, () => ({ calls: [['order']] }));
    expect((await send('Order.')).end.reason).toBe('repeating');
    expect(done).toHaveLength(3);
    expect(requests[3].results[0].text).toContain('You keep making this same call');
  });

  it('has its history trimmed, with the task and the latest result kept', async () => {
    const options = { contextTokens: 2500, maxSteps: 60 };
    const { assistant, requests } = await startAgent(provider, shop().service, readUntil(50), options);
    await assistant.ask('Find the best day.');
    for (const [index, { userText, results, body }] of requests.slice(1).entries()) {
      expect(userText).toContain('Find the best day.');
      expect(results[0].text).toBe(`Page ${index}\n${'sold some tea today\n'.repeat(100)}`);
      expect(JSON.stringify(body.messages).length).toBeLessThan(12_000);
    }
    expect(requests.at(-1).userText).toContain('Earlier messages were left out');
  });

  it('has it trimmed further when the API finds it too long', async () => {
    const traits = { maxLength: 9000 };
    const { send } = await startAgent(provider, shop().service, readUntil(12), { traits });
    const { end, of } = await send('Find the best day.');
    expect(end.reason).toBe('answered');
    expect(of('retry')).toMatchObject([{ message: expect.stringContaining('trimmed') }]);
  });

  it.each([
    ['length', 'cut_off'],
    ['refusal', 'refused'],
  ])('is not taken to have answered when it ends with %s', async (finish, reason) => {
    const { send } = await startAgent(provider, shop().service, [{ text: 'The ans', finish }]);
    expect((await send('Tell me.')).end).toMatchObject({ reason, text: 'The ans' });
  });
});

it('stops a circle of two calls, but not a check that follows each new change', async () => {
  const check = ['stock', { product: 'tea' }];
  const circle = (_, index) => ({ calls: [index % 2 ? check : ['photo']] });
  const work = (_, index) =>
    index === 12
      ? { text: 'Done.' }
      : { calls: [index % 2 ? check : ['order', { product: `tea ${index}` }]] };
  const ends = [];
  for (const script of [circle, work])
    ends.push((await (await startAgent('openai', shop().service, script)).send('Go.')).end.reason);
  expect(ends).toEqual(['repeating', 'answered']);
});

it('lets a read whose answer changes be repeated for longer, but not for ever', async () => {
  let count = 0;
  const status = tool({ description: 'How far the job is.', effect: 'read', run: () => `${++count}%` });
  const { send } = await startAgent('openai', shop({ status }).service, () => ({ calls: [['status']] }));
  expect([(await send('Wait.')).end.reason, count]).toEqual(['repeating', 8]);
});

it('keeps the token budget when the API reports no usage', async () => {
  const script = (request, index) => ({ ...readOn(request, index), usage: false });
  const { send } = await startAgent('openai', shop().service, script, { maxTokens: 5000 });
  expect((await send('Read.')).end).toMatchObject({ reason: 'max_tokens', usage: { estimated: true } });
});

it('cuts a result that is too long by itself, and keeps a short one whole', async () => {
  const calls = [
    ['ledger', { page: 1, lines: 2000 }],
    ['stock', { product: 'tea' }],
  ];
  const { send, requests } = await startAgent('openai', shop().service, [{ calls }, { text: 'Ok.' }], {
    contextTokens: 2500,
  });
  await send('Read.');
  expect(requests[1].results.map(({ text }) => text)).toEqual([
    expect.stringMatching(/^Page 1.*was cut to fit/s),
    '12 of tea',
  ]);
});

it('refuses a message that cannot fit, and loses nothing by it', async () => {
  const script = [{ text: 'Noted.' }, { text: 'Li.' }];
  const { send, requests } = await startAgent('openai', shop().service, script, { contextTokens: 2500 });
  await send('My name is Li.');
  expect((await send('茶'.repeat(5000))).end.reason).toBe('context_full');
  await send('Who am I?');
  expect(requests[1].body.messages.slice(1).map(({ content }) => content)).toEqual([
    'My name is Li.',
    'Noted.',
    'Who am I?',
  ]);
});

it('trims any history to the budget, keeping the task and the latest step', () => {
  const words = fc.integer({ min: 1, max: 3000 }).map((length) => [textPart('茶a😀'.repeat(length / 3 + 1))]);
  const turn = fc.array(fc.array(words, { maxLength: 4 }), { maxLength: 5 });
  const property = fc.property(
    fc.array(turn, { maxLength: 5 }),
    fc.integer({ min: 600, max: 9000 }),
    (turns, budget) => {
      const history = new History();
      for (const steps of turns) {
        const task = { role: 'user', parts: [textPart('The task.')] };
        history.beginTurn([task]);
        for (const step of steps) {
          const results = step.map((parts) => ({ id: '1', name: 'read', isError: false, parts }));
          const entry = { role: 'model', said: [textPart('Reading.')], results };
          history.entries.push(entry);
          expect(history.trim(budget)).toBe(true);
          expect(history.tokens).toBeLessThanOrEqual(budget);
          expect(history.entries).toContain(task);
          expect(history.entries[0].role).toBe('user');
          expect(history.entries.at(-1)).toBe(entry);
          expect(results.every(({ parts }) => parts[0].text.isWellFormed())).toBe(true);
        }
      }
    },
  );
  fc.assert(property, { seed: 8, numRuns: 100 });
});
