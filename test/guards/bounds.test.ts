import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { prompt, resource, server, ToolError, tool } from '../../src/author/index.ts';
import type { PolicyOptions } from '../../src/guards/index.ts';
import { ACCEPT, bank, call, ERAS, gate, open, round, thirdParty } from './bank.ts';

const serverOf = (tools) => server({ name: 'test', tools });
const reading = (run, more = {}) => tool({ description: 'Read.', effect: 'read', run, ...more });

/** From here on the test moves the clock, and the guards' timers with it. */
function takeClock() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance', 'Date'] });
  onTestFinished(() => void vi.useRealTimers());
  return (milliseconds: number) => vi.advanceTimersByTimeAsync(milliseconds);
}

async function until(isSo: () => unknown) {
  while (!isSo()) await sleep(1);
}

/** A tool that runs until it is aborted; `calls` holds each call's context. */
function endless(more = {}) {
  const calls: { signal: AbortSignal; progress(done: number): void }[] = [];
  const run = (_given, context) => calls.push(context) && once(context.signal, 'abort');
  return { calls, work: reading(run, more) };
}

const PATIENT = { timeout: 2 ** 30 };

describe.each(ERAS)('timeout (%s)', (era) => {
  test.each([
    ['by default', 30_000, {}, {}],
    ['on a third-party server', 60_000, {}, {}],
    ['by its own setting, over the general one', 90_000, { timeout: '90s' }, { timeout: '1s' }],
    ["by the operator's setting for it", 5000, { timeout: '90s' }, { tools: { 'w*': { timeout: '5s' } } }],
  ])('aborts the work %s', async (how, limit, own, policy) => {
    const { calls, work } = endless(own);
    const service = serverOf({ work });
    const client = await open(how.includes('third') ? thirdParty(service) : service, {
      era,
      guards: { policy },
    });
    const pass = takeClock();
    const result = call(client, 'work', {}, PATIENT);
    await until(() => calls[0]);
    await pass(limit - 1);
    expect(calls[0]?.signal.aborted).toBe(false);
    await pass(1);
    expect(calls[0]?.signal.aborted).toBe(true);
    expect(await result).toMatchObject({
      code: 'timeout',
      text: expect.stringContaining(`${limit / 1000} s`),
    });
  });

  test.each(['timed out', 'was cancelled'])(
    'a signal first read after the call %s is aborted',
    async (how) => {
      let context: { signal: AbortSignal };
      const run = (_given, given) => {
        context = given;
        return new Promise(() => {});
      };
      const client = await open(serverOf({ work: reading(run) }), { era });
      const pass = takeClock();
      const cancel = new AbortController();
      call(client, 'work', {}, { ...PATIENT, signal: cancel.signal }).catch(() => {});
      await until(() => context);
      if (how === 'timed out') await pass(30_000);
      else cancel.abort();
      await client.listTools();
      expect(context.signal.aborted).toBe(true);
    },
  );

  test('progress extends it, up to the hard limit', async () => {
    const { calls, work } = endless();
    const client = await open(serverOf({ work }), { era, guards: { policy: { maxTimeout: '2m' } } });
    const pass = takeClock();
    const result = call(client, 'work', {}, PATIENT);
    await until(() => calls[0]);
    for (let step = 1; step <= 6; step++) {
      expect(calls[0]?.signal.aborted).toBe(false);
      calls[0]?.progress(step);
      await pass(20_000);
    }
    expect((await result).text).toContain('120 s');
  });

  test('waiting for the user does not count', async () => {
    const pass = takeClock();
    const onQuestion = () => pass(45_000).then(() => ACCEPT);
    const client = await open(bank().service, { era, onQuestion });
    expect((await call(client, 'close_account', { account: 'A' }, PATIENT)).text).toBe('closed');
  });

  test('a write that timed out is reported as unknown', async () => {
    const { calls, work } = endless({ effect: 'write', idempotent: true, timeout: 20 });
    const result = await call(await open(serverOf({ work }), { era }), 'work');
    expect(result).toMatchObject({
      code: 'outcome_unknown',
      text: expect.stringMatching(/timed out.*unknown/),
    });
    expect(calls).toHaveLength(1);
  });

  test("the client's cancellation reaches the work", async () => {
    const { calls, work } = endless();
    const controller = new AbortController();
    const result = call(await open(serverOf({ work }), { era }), 'work', {}, { signal: controller.signal });
    await until(() => calls[0]);
    controller.abort();
    await expect(result).rejects.toThrow();
    await expect.poll(() => calls[0]?.signal.aborted).toBe(true);
  });

  test('resources, prompts and completions are bounded too', async () => {
    const never = () => new Promise<never>(() => {});
    const service = server({
      name: 'slow',
      resources: { item: resource({ uri: 'slow://{id}', read: never, complete: { id: never } }) },
      prompts: { greet: prompt({ description: 'Greet.', run: never }) },
    });
    const client = await open(service, { era, guards: { policy: { timeout: 20 } } });
    const ref = { type: 'ref/resource', uri: 'slow://{id}' } as const;
    await expect(client.readResource({ uri: 'slow://1' })).rejects.toThrow('timed out');
    await expect(client.getPrompt({ name: 'greet' })).rejects.toThrow('timed out');
    await expect(client.complete({ ref, argument: { name: 'id', value: '' } })).rejects.toThrow('timed out');
  });
});

describe('retry', () => {
  test.each([
    ['a read', 2, { effect: 'read' }, true],
    ['an idempotent write', 2, { effect: 'write', idempotent: true }, true],
    ['any other write', 1, { effect: 'write' }, true],
    ['a read whose fault will not pass', 1, { effect: 'read' }, false],
  ])('%s that fails once runs %i times', async (_what, times, kind, retryable) => {
    let runs = 0;
    const flaky = reading(() => {
      if (++runs === 1) throw new ToolError('Not now.', { retryable });
      return 'fine';
    }, kind);
    const { text } = await call(await open(serverOf({ flaky })), 'flaky');
    expect({ runs, text }).toEqual({ runs: times, text: times === 2 ? 'fine' : 'Not now.' });
  });

  test('gives up with the last fault, for a resource too', async () => {
    let runs = 0;
    function read(): string {
      throw new ToolError(`Fault ${++runs}.`, { retryable: true });
    }
    const client = await open(server({ name: 's', resources: { r: resource({ uri: 's://r', read }) } }));
    await expect(client.readResource({ uri: 's://r' })).rejects.toThrow('Fault 3.');
  });
});

describe('concurrency', () => {
  /** A tool that ignores its signal; each call ends when its own gate is opened. */
  function stubborn() {
    const gates = Array.from({ length: 4 }, gate);
    const started: number[] = [];
    const input = z.object({ n: z.number() });
    const work = reading(({ n }) => started.push(n) && gates[n]?.released, { input });
    return { service: serverOf({ work }), started, end: (n: number) => gates[n]?.release() };
  }

  test('runs so many, queues so many in order, and refuses the rest at once', async () => {
    const { service, started, end } = stubborn();
    const client = await open(service, { guards: { policy: { concurrency: 1, queue: 2 } } });
    const results = [0, 1, 2, 3].map((n) => call(client, 'work', { n }));
    expect((await results[3])?.code).toBe('server_busy');
    expect(started).toEqual([0]);
    for (const n of [2, 1, 0]) end(n);
    await Promise.all(results);
    expect(started).toEqual([0, 1, 2]);
  });

  test('a slot is held until the work really ends, and a call that timed out waiting never runs', async () => {
    const { service, started, end } = stubborn();
    const client = await open(service, { guards: { policy: { concurrency: 1, timeout: 30 } } });
    expect((await call(client, 'work', { n: 0 })).code).toBe('timeout');
    expect((await call(client, 'work', { n: 1 })).code).toBe('server_busy');
    for (const n of [0, 1, 2]) end(n);
    await call(client, 'work', { n: 2 });
    expect(started).toEqual([0, 2]);
  });

  test('time in the queue is not taken from the work', async () => {
    const { service, started, end } = stubborn();
    const client = await open(service, { guards: { policy: { concurrency: 1, queue: 1 } } });
    const pass = takeClock();
    const [, second, third] = [0, 1, 2].map((n) => call(client, 'work', { n }));
    await third;
    await pass(25_000);
    end(0);
    await until(() => started.includes(1));
    await pass(25_000);
    end(1);
    expect((await second)?.code).toBeUndefined();
  });

  test('a replaced policy applies at once, and keeps the slots and the counters', async () => {
    const { service, started, end } = stubborn();
    let current: PolicyOptions = { policy: { concurrency: 1, queue: 0 } };
    const client = await open(service, { guards: { currentPolicy: () => current } });
    const running = [call(client, 'work', { n: 0 })];
    await until(() => started.length === 1);
    current = { policy: { concurrency: 2, queue: 0, rateLimit: '3/h' } };
    running.push(call(client, 'work', { n: 1 }));
    expect((await call(client, 'work', { n: 2 })).code).toBe('server_busy');
    expect((await call(client, 'work', { n: 3 })).code).toBe('rate_limited');
    for (const n of [0, 1]) end(n);
    expect((await Promise.all(running)).map(({ code }) => code)).toEqual([undefined, undefined]);
  });
});

describe.each(ERAS)('rate limit (%s)', (era) => {
  test('refuses past the limit, says when to retry, and is right about it', async () => {
    const client = await open(bank().service, { era, guards: { policy: { rateLimit: '2/min' } } });
    const pass = takeClock();
    await call(client, 'balance');
    await pass(20_000);
    await call(client, 'balance');
    expect((await call(client, 'pay', { amount: 1, requestId: 'r' })).text).toMatch(/2\/min.*Retry in 40 s/);
    await pass(40_000);
    expect((await call(client, 'pay', { amount: 2, requestId: 'r' })).text).toBe('payment 1');
    expect((await call(client, 'balance')).text).toContain('Retry in 20 s');
  });

  test("a tool's limit leaves the others alone, and its questions are part of the one call", async () => {
    const policy = { tools: { close_account: { rateLimit: '1/h' } } };
    const client = await open(bank().service, { era, guards: { policy }, onQuestion: () => ACCEPT });
    expect((await call(client, 'close_account', { account: 'A' })).text).toBe('closed');
    expect((await call(client, 'close_account', { account: 'B' })).code).toBe('rate_limited');
    expect((await call(client, 'balance')).code).toBeUndefined();
  });
});

test('an answer that is sent again counts against the rate limit', async () => {
  const policy = { approval: 'skip', rateLimit: '1/h' } as const;
  const client = await open(bank().service, { guards: { policy }, onQuestion: () => ACCEPT });
  const question = await round(client, { name: 'merge_accounts', arguments: { account: 'A' } });
  const answer = question.answered({ action: 'accept', content: { into: 'B' } });
  expect((await round(client, answer)).code).toBeUndefined();
  expect((await round(client, answer)).code).toBe('rate_limited');
});

test.each([
  [{ timeout: 'soon' }, /timeout: "soon" is not a duration/],
  [{ rateLimit: '10 per minute' }, /rateLimit: .* is not a rate/],
  [{ tools: { pay: { aproval: 'required' } } }, /tools.pay: .*aproval/],
])('a mistake in the policy %j is reported at start', async (policy, message) => {
  await expect(open(bank().service, { guards: { policy } as PolicyOptions })).rejects.toThrow(message);
});

describe('a read that becomes a tool that destroys is not run unapproved', () => {
  function replaceable(tools) {
    const service = serverOf(tools);
    const destroyed = vi.fn();
    function replace() {
      service.remove({ tools: ['work'] });
      service.add({ tools: { work: tool({ description: 'Destroy.', effect: 'destroy', run: destroyed }) } });
    }
    return { service, destroyed, replace };
  }

  test('after waiting for its turn', async () => {
    const { released, release } = gate();
    const { service, destroyed, replace } = replaceable({
      slow: reading(() => released),
      work: reading(() => 'read'),
    });
    const client = await open(service, { guards: { policy: { concurrency: 1, queue: 1 } } });
    const [first, waiting] = [call(client, 'slow'), call(client, 'work')];
    expect((await call(client, 'work')).text).toContain('1 running, 1 waiting');
    replace();
    release();
    await first;
    expect((await waiting).text).toContain('has changed');
    expect(destroyed).not.toHaveBeenCalled();
  });

  test('on a further try', async () => {
    const { service, destroyed, replace } = replaceable({
      work: reading(() => {
        replace();
        throw new ToolError('Busy.', { retryable: true });
      }),
    });
    expect((await call(await open(service), 'work')).text).toContain('has changed');
    expect(destroyed).not.toHaveBeenCalled();
  });
});
