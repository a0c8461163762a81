import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { server, ToolError, tool } from '../../src/author/index.ts';
import { connect } from '../../src/testing/index.ts';
import { remote } from '../../src/wire/remote/index.ts';
import { tempFolder } from '../support/files.ts';
import { FILESYSTEM } from '../support/official-servers.ts';
import { bank, call, ERAS, gate, open, openStore, person, round, thirdParty } from './bank.ts';

const writer = (run, more = {}) =>
  server({ name: 'test', tools: { act: tool({ description: 'Act.', effect: 'write', run, ...more }) } });

describe.each(ERAS)('a requestId (%s)', (era) => {
  test('is offered by every tool that is not a read, and the listing says which are idempotent', async () => {
    const { tools } = await (await open(bank().service, { era })).listTools();
    const offers = tools.map(({ name, inputSchema, annotations }) => [
      name,
      'requestId' in (inputSchema.properties ?? {}),
      annotations?.idempotentHint,
    ]);
    expect(offers.slice(0, 3)).toEqual([
      ['balance', false, true],
      ['pay', true, false],
      ['close_account', true, false],
    ]);
  });

  test('runs duplicates once, side by side too, and says which results are replays', async () => {
    const { service, ran } = bank();
    const client = await open(service, { era });
    const results = await Promise.all(
      Array.from({ length: 20 }, () => call(client, 'pay', { amount: 5, requestId: 'r' })),
    );
    expect(ran).toEqual(['pay 5']);
    expect(results.map(({ content }) => content[0])).toEqual(
      Array(20).fill({ type: 'text', text: 'payment 1' }),
    );
    expect(
      results.filter(({ text, _meta }) => /Replay/.test(text) && _meta?.['mcpwright/replayed']),
    ).toHaveLength(19);
    expect((await call(client, 'pay', { amount: 6, requestId: 'r' })).code).toBe('request_id_reused');
  });

  test('is not used up by invalid arguments', async () => {
    const client = await open(bank().service, { era });
    expect((await call(client, 'pay', { amount: 'much', requestId: 'r' })).code).toBe('invalid_arguments');
    expect((await call(client, 'pay', { amount: 5, requestId: 'r' })).text).toBe('payment 1');
  });

  test('keeps the result of a call whose client gave up', async () => {
    const { released, release } = gate();
    const signals: AbortSignal[] = [];
    const client = await open(
      writer((_given, { signal }) => signals.push(signal) && released.then(() => 'sent')),
      { era },
    );
    const controller = new AbortController();
    const first = call(client, 'act', { requestId: 'r' }, { signal: controller.signal });
    await expect.poll(() => signals).toHaveLength(1);
    controller.abort();
    await expect(first).rejects.toThrow();
    await expect.poll(() => signals[0]?.aborted).toBe(true);
    release();
    expect((await call(client, 'act', { requestId: 'r' })).text).toMatch(/^sent\n.*Replay/);
    expect(signals).toHaveLength(1);
  });
});

test.each([
  ['timed out', (_given, { signal }) => once(signal, 'abort')],
  ['crashed', () => Promise.reject(new Error('Lost the connection.'))],
])('a call that %s is reported as unknown, and never run again', async (_how, work) => {
  const run = vi.fn(work);
  const client = await open(writer(run, { timeout: 20 }));
  await call(client, 'act', { requestId: 'r' });
  expect((await call(client, 'act', { requestId: 'r' })).code).toBe('outcome_unknown');
  expect(run).toHaveBeenCalledOnce();
});

test.each([
  ['a tool that may have done half its work', 1, 'rate_limited', {}, false],
  ['an idempotent tool', 2, 'failed', { idempotent: true }, false],
  ['a third-party server that was never reached', 2, 'unreachable', {}, true],
])('after a failure of %s, two calls make %i runs', async (_what, runs, code, more, isThirdParty) => {
  const run = vi.fn(() => Promise.reject(new ToolError('No.', { code })));
  const client = await open(isThirdParty ? thirdParty(writer(run, more)) : writer(run, more));
  await call(client, 'act', { requestId: 'r' });
  expect((await call(client, 'act', { requestId: 'r' })).code).toBe(code);
  expect(run).toHaveBeenCalledTimes(runs);
});

test('arguments that a real third-party server refuses use up neither the id nor the approval', async () => {
  const folder = tempFolder({ 'a.txt': 'tea' });
  const { seen, onQuestion } = person();
  const client = await open(
    remote({ command: process.execPath, args: [FILESYSTEM, folder] }, { cache: false }),
    {
      onQuestion,
    },
  );
  const source = join(folder, 'a.txt');
  for (const _ of [1, 2])
    expect((await call(client, 'move_file', { source, requestId: 'r' })).text).toMatch(
      /validation(?![\s\S]*Replay)/,
    );
  expect(seen).toHaveLength(1);
  const move = { source, destination: join(folder, 'b.txt'), requestId: 'r' };
  expect((await call(client, 'move_file', move)).code).toBeUndefined();
  expect((await call(client, 'move_file', move)).text).toMatch(/moved[\s\S]*Replay/);
  expect(readdirSync(folder)).toEqual(['b.txt']);
});

test('a call that waits for an answer is neither complete nor cut off, and ends only once', async () => {
  const { service, ran } = bank();
  const client = await open(service, {
    guards: { approveAll: true },
    onQuestion: () => ({ action: 'cancel' }),
  });
  const params = { name: 'merge_accounts', arguments: { account: 'A', requestId: 'r' } };
  const questions = [await round(client, params), await round(client, params)];
  for (const [index, question] of questions.entries()) {
    expect(question.isQuestion).toBe(true);
    await round(client, question.answered({ action: 'accept', content: { into: `B${index}` } }));
  }
  expect(ran).toEqual(['merge A into B0']);
});

test('the handler gets the id in its context, unless it has a parameter of that name', async () => {
  const plain = await open(writer((given, { requestId }) => ({ given, requestId })));
  expect((await call(plain, 'act', { requestId: 7 })).structuredContent).toEqual({
    given: {},
    requestId: '7',
  });
  expect((await call(plain, 'act', { requestId: null })).structuredContent).toEqual({ given: {} });
  expect((await call(plain, 'act', { requestId: 'x'.repeat(257) })).code).toBe('invalid_arguments');

  const run = vi.fn(({ requestId }) => requestId);
  const own = await open(writer(run, { input: z.object({ requestId: z.string() }) }));
  for (const _ of [1, 2]) expect((await call(own, 'act', { requestId: 'PR-1' })).text).toBe('PR-1');
  expect(run).toHaveBeenCalledTimes(2);
});

test('a record expires after 24 hours', async () => {
  const { service, ran } = bank();
  const client = await open(service);
  onTestFinished(() => void vi.useRealTimers());
  const start = Date.now();
  for (const [hours, runs] of [
    [0, 1],
    [23.9, 1],
    [24.1, 2],
  ] as const) {
    vi.useFakeTimers({ toFake: ['Date'], now: start + hours * 3_600_000 });
    await call(client, 'pay', { amount: 1, requestId: 'r' });
    expect(ran).toHaveLength(runs);
  }
});

test('whatever the mix of callers, servers, ids and arguments, each request runs exactly once', async () => {
  const request = fc.record({
    caller: fc.constantFrom('ann', 'bob'),
    replica: fc.constantFrom(0, 1),
    requestId: fc.constantFrom('a', 'A', '一', 'a\0', '\ud800'),
    amount: fc.constantFrom(1, 2),
    isReordered: fc.boolean(),
  });
  const property = fc.asyncProperty(
    fc.array(fc.array(request, { maxLength: 8 }), { maxLength: 4 }),
    async (waves) => {
      const store = openStore();
      const { service, ran } = bank();
      const clients = {};
      for (const name of ['ann0', 'ann1', 'bob0', 'bob1'])
        clients[name] = await connect(service, { store, caller: name.slice(0, 3) });
      const seen = new Map<string, { amount: number; text: unknown }>();
      for (const wave of waves) {
        const results = await Promise.all(
          wave.map(({ caller, replica, requestId, amount, isReordered }) =>
            call(
              clients[caller + replica],
              'pay',
              isReordered ? { memo: '', requestId, amount } : { amount, memo: '', requestId },
            ),
          ),
        );
        const outcomes = wave.map((each, index) => ({
          ...each,
          key: each.caller + each.requestId,
          ...results[index],
        }));
        for (const { key, amount, code, content } of outcomes) {
          if (code === undefined && !seen.has(key)) seen.set(key, { amount, text: content?.[0] });
        }
        for (const { key, amount, code, content } of outcomes) {
          if (seen.get(key)?.amount === amount) expect(content?.[0]).toEqual(seen.get(key)?.text);
          else expect([seen.has(key), code]).toEqual([true, 'request_id_reused']);
        }
      }
      expect(ran).toHaveLength(seen.size);
      for (const name in clients) await clients[name].close();
      await store.close();
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 25 });
});
