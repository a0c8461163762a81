import { setImmediate } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { createLog, createRedactor, guards } from '../../src/guards/index.ts';
import { createStore, tool, z } from '../../src/index.ts';
import { KEY } from './model-server.ts';
import { shop } from './shop.ts';
import { startAgent } from './support.ts';

const clear = (...shelves) => [
  { calls: shelves.map((shelf) => ['clear_shelf', { shelf }]) },
  { text: 'Done.' },
];

it('does not let a bare server destroy anything unapproved', async () => {
  const { service, done } = shop();
  const { of } = await (await startAgent('anthropic', service, clear(1))).send('Clear it.');
  expect(of('tool-result')).toMatchObject([{ isError: true, code: 'approval_required' }]);
  expect(done).toEqual([]);
});

it('asks about parallel calls one at a time, and runs only what was approved', async () => {
  const { service, done } = shop();
  const log = [];
  async function onQuestion({ message }) {
    log.push('asked');
    await setImmediate();
    log.push('answered');
    if (message.includes('shelf: 3')) throw new Error('The dialog broke.');
    return { action: message.includes('shelf: 2') ? 'accept' : 'decline', content: {} };
  }
  const { of } = await (await startAgent('openai', service, clear(1, 2, 3), { onQuestion })).send(
    'Clear them.',
  );
  expect(log.join()).toBe('asked,answered,asked,answered,asked,answered');
  expect(done).toEqual([{ cleared: 2 }]);
  expect(of('notice')[0].message).toContain('The dialog broke.');
});

it('runs nothing when cancelled while a question is open', async () => {
  const { service, done } = shop();
  const stop = new AbortController();
  const onQuestion = () => new Promise(() => stop.abort());
  const { send } = await startAgent('openai', service, clear(1, 2), { onQuestion });
  expect((await send('Clear them.', { signal: stop.signal })).end.reason).toBe('cancelled');
  expect(done).toEqual([]);
});

it('gives each write a key of its own, which the model never sees', async () => {
  const { service, done } = shop();
  const { send, requests } = await startAgent('openai', service, [
    { calls: [['order'], ['order']] },
    { text: 'Two.' },
  ]);
  await send('Order two.');
  expect(new Set(done.map(({ requestId }) => requestId?.length && requestId)).size).toBe(2);
  expect(JSON.stringify(requests)).not.toContain('requestId');
});

it("leaves a tool's own requestId to the model", async () => {
  const input = z.object({ requestId: z.string() });
  const refund = tool({
    description: 'Refund a request.',
    effect: 'write',
    input,
    run: ({ requestId }) => requestId,
  });
  const script = [{ calls: [['refund', { requestId: 'R-7' }]] }, { text: 'Done.' }];
  const { send, requests } = await startAgent('openai', shop({ refund }).service, script);
  await send('Refund.');
  expect(requests[0].tools.find(({ name }) => name === 'refund').schema.properties).toHaveProperty(
    'requestId',
  );
  expect(requests[1].results[0].text).toBe('R-7');
});

it.each([
  ['directly', false, ['brew']],
  ['through tool search', true, ['call_write_tool', { name: 'brew' }]],
])('does not repeat a write that timed out, %s, until the model has checked', async (_, enabled, brew) => {
  const { service, done } = shop();
  const script = [
    { calls: [brew] },
    { calls: [brew] },
    { calls: [['stock', { product: 'tea' }]] },
    { calls: [brew] },
    {},
  ];
  const settings = { policy: { tools: { brew: { timeout: '200ms' } } }, toolSearch: { enabled } };
  const { send, requests } = await startAgent('openai', service, script, { guards: settings });
  await send('Brew.');
  expect(requests[2].results[0].text).toContain('It was not run again');
  expect(done.filter((each) => each === 'brewing')).toHaveLength(2);
});

it('works on a service that already has guards around it', async () => {
  const { service, done } = shop();
  const store = createStore({ location: ':memory:' });
  onTestFinished(() => store.close());
  const twice = guards({ store, log: createLog({ level: 'silent' }), redactor: createRedactor() })(service);
  const { send } = await startAgent('openai', twice, [{ calls: [['order']] }, { text: 'Done.' }], { store });
  await send('Order.');
  expect(done).toHaveLength(1);
});

it('finds a tool in a large catalog by search, with approval still in the way', async () => {
  const filler = (index) => [
    `report_${index}`,
    tool({ description: `Report ${index}.`, effect: 'read', run: () => '' }),
  ];
  const { service, done } = shop(
    Object.fromEntries(Array.from({ length: 200 }, (_, index) => filler(index))),
  );
  const script = [
    { calls: [['search_tools', { query: 'throw a shelf away' }]] },
    ({ results }) => {
      const [{ name, callWith }] = JSON.parse(results[0].text).tools;
      return { calls: [[callWith, { name }]] };
    },
    { text: 'It needs approval.' },
  ];
  const { send, requests } = await startAgent('anthropic', service, script);
  await send('Clear the shelf.');
  expect(requests[0].tools.length).toBeLessThan(10);
  expect(requests[2].results[0].text).toContain('"clear_shelf" needs a person\'s approval');
  expect(done).toEqual([]);
});

it("keeps secrets, and its own key, out of the model's sight", async () => {
  const leak = tool({ description: 'Show the settings.', effect: 'read', run: () => `We use ${KEY} here.` });
  const { send, requests } = await startAgent('openai', shop({ leak }).service, [{ calls: [['leak']] }, {}]);
  await send('Show.');
  expect(requests[1].results[0].text).toMatch(/^We use (?!key-for).* here\.$/);
});

it("keeps two users' conversations and rights apart", async () => {
  const { service, done } = shop();
  const { assistant, requests } = await startAgent('openai', service, [
    { text: 'Hello.' },
    { calls: [['order']] },
    {},
  ]);
  await assistant.ask('I am the owner.');
  await assistant.conversation({ caller: { id: 'guest', access: { readOnly: true } } }).ask('Order tea.');
  expect(requests[1].userText).toBe('Order tea.');
  expect(requests[1].tools.map(({ name }) => name)).not.toContain('order');
  expect(done).toEqual([]);
});
