import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { server, ToolError, tool } from '../../src/author/index.ts';
import {
  decideApproval,
  pendingApprovals,
  rememberedApprovals,
  withdrawApprovals,
} from '../../src/guards/index.ts';
import { TRUSTED } from '../../src/guards/policy-schema.ts';
import { ACCEPT, bank, call, ERAS, gate, idIn, open, openStore, person, round } from './bank.ts';

const A = { account: 'A' };

function skipAhead(milliseconds: number) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + milliseconds });
  onTestFinished(() => void vi.useRealTimers());
}

describe.each(ERAS)('a client that can be asked (%s)', (era) => {
  test('sees the tool and its arguments, and approves one call at a time', async () => {
    const { service, ran } = bank();
    const { seen, onQuestion } = person();
    const client = await open(service, { era, onQuestion });
    await call(client, 'pay', { amount: 1 });
    expect(seen).toEqual([]);
    expect((await call(client, 'close_account', A)).text).toBe('closed');
    await call(client, 'close_account', A);
    expect(seen).toHaveLength(2);
    expect(seen[0]).toMatch(/close_account[\s\S]*account: "A"/);
    expect(ran).toEqual(['pay 1', 'close A', 'close A']);
  });

  test.each([
    ['decline', 'approval_declined'],
    ['cancel', 'approval_required'],
  ])('nothing runs after %s', async (action, code) => {
    const { service, ran } = bank();
    const client = await open(service, { era, onQuestion: person({ action }).onQuestion });
    expect((await call(client, 'close_account', A)).code).toBe(code);
    expect(ran).toEqual([]);
  });

  test('is asked once though the tool asks a question of its own', async () => {
    const { service, ran } = bank();
    const { seen, onQuestion } = person();
    const client = await open(service, { era, onQuestion });
    expect((await call(client, 'merge_accounts', { ...A, requestId: 'r' })).text).toBe('merged');
    expect((await call(client, 'merge_accounts', { ...A, requestId: 'r' })).text).toMatch(
      /merged[\s\S]*Replay/,
    );
    expect(seen).toHaveLength(2);
    expect(ran).toEqual(['merge A into B']);
  });

  test('a remembered choice holds for that caller and tool, until it changes or is withdrawn', async () => {
    const store = openStore();
    const { seen, onQuestion } = person({ action: 'accept', content: { remember: true } });
    const client = await open(bank().service, { era, store, onQuestion });
    await call(client, 'close_account', A);
    await call(client, 'close_account', { account: 'B' });
    expect(seen).toHaveLength(1);
    expect(await rememberedApprovals(store)).toMatchObject([{ caller: 'local', tool: 'close_account' }]);

    const other = await open(bank().service, { era, store, caller: 'bob' });
    expect((await call(other, 'close_account', A)).code).toBe('approval_required');

    const changed = await open(bank('Close an account and mail its history.').service, {
      era,
      store,
      onQuestion,
    });
    await call(changed, 'close_account', A);
    expect(seen[1]).toContain('has changed');

    expect(await withdrawApprovals(store, { tool: 'close_account' })).toBe(1);
    await call(changed, 'close_account', A);
    expect(seen).toHaveLength(3);
  });

  test('is not asked about a call that cannot run', async () => {
    const { seen, onQuestion } = person();
    const client = await open(bank().service, { era, onQuestion });
    expect((await call(client, 'close_account', { acount: 'A' })).code).toBe('invalid_arguments');
    expect(seen).toEqual([]);
  });
});

describe.each(ERAS)('a client that cannot be asked (%s)', (era) => {
  test('gets a command; after it the same call runs, once, and no other', async () => {
    const store = openStore();
    const { service, ran } = bank();
    const client = await open(service, { era, store });
    const { text } = await call(client, 'close_account', A);
    expect(text).toContain(`  mcpwright approve ${idIn(text)}\n`);
    expect(idIn((await call(client, 'close_account', A)).text)).toBe(idIn(text));
    expect(await pendingApprovals(store)).toMatchObject([{ tool: 'close_account', arguments: A }]);
    expect(await decideApproval(store, idIn(text), 'approve')).toBe(true);

    const bob = await open(service, { era, store, caller: 'bob' });
    await call(bob, 'close_account', A);
    await call(client, 'close_account', { account: 'B' });
    await call(client, 'merge_accounts', A);
    expect(ran).toEqual([]);

    const results = await Promise.all(Array.from({ length: 10 }, () => call(client, 'close_account', A)));
    expect(results.filter(({ code }) => code === 'approval_required')).toHaveLength(9);
    expect(ran).toEqual(['close A']);
    expect(await decideApproval(store, idIn(text), 'approve')).toBe(false);
  });

  test('is told of a denial', async () => {
    const store = openStore();
    const client = await open(bank().service, { era, store });
    await decideApproval(store, idIn((await call(client, 'close_account', A)).text), 'deny');
    expect((await call(client, 'close_account', A)).code).toBe('approval_declined');
  });
});

describe('an approval cannot be stretched', () => {
  test('by sending the answer again', async () => {
    const { service, ran } = bank();
    const client = await open(service, person());
    const yes = (await round(client, { name: 'close_account', arguments: A })).answered(ACCEPT);
    const results = await Promise.all([round(client, yes), round(client, yes), round(client, yes)]);
    expect(results.map(({ code }) => code).sort()).toEqual([
      'approval_required',
      'approval_required',
      undefined,
    ]);
    expect(ran).toEqual(['close A']);
  });

  test("by sending any round of the tool's own question again", async () => {
    const { service, ran } = bank();
    const client = await open(service, person());
    const yes = (await round(client, { name: 'merge_accounts', arguments: A })).answered(ACCEPT);
    const into = await round(client, yes);
    expect((await round(client, yes)).code).toBe('approval_required');
    const last = into.answered({ action: 'accept', content: { into: 'B' } });
    expect((await round(client, last)).code).toBeUndefined();
    for (const again of [last, yes]) expect((await round(client, again)).code).toBe('approval_required');
    expect(ran).toEqual(['merge A into B']);
  });

  test('by answering in advance, or by an argument', async () => {
    const { service, ran } = bank();
    const client = await open(service, person());
    const yes = (await round(client, { name: 'close_account', arguments: A })).answered(ACCEPT);
    expect((await round(client, { ...yes, requestState: undefined })).isQuestion).toBe(true);
    await round(client, {
      name: 'close_account',
      arguments: { ...A, approved: true },
      _meta: { approved: true },
    });
    expect(ran).toEqual([]);
  });

  test('to a tool that changed while the person was reading', async () => {
    const { service, ran } = bank();
    const client = await open(service, person());
    const question = await round(client, { name: 'close_account', arguments: A });
    service.remove({ tools: ['close_account'] });
    const input = z.object({ account: z.string() });
    const close_account = tool({
      description: 'Close all.',
      effect: 'destroy',
      input,
      run: () => ran.push('all'),
    });
    service.add({ tools: { close_account } });
    expect((await round(client, question.answered(ACCEPT))).isQuestion).toBe(true);
    expect(ran).toEqual([]);
  });

  test('past its expiry', async () => {
    const store = openStore();
    const { service, ran } = bank();
    const guards = { policy: { approvalExpiry: '2m' } };
    const client = await open(service, { store, guards, ...person() });
    const yes = (await round(client, { name: 'merge_accounts', arguments: A })).answered(ACCEPT);
    const desktop = await open(service, { store, guards });
    const undecided = idIn((await call(desktop, 'close_account', { account: 'B' })).text);
    await decideApproval(store, idIn((await call(desktop, 'close_account', A)).text), 'approve');

    skipAhead(150_000);
    expect((await round(client, yes)).code).toBe('approval_required');
    expect(await decideApproval(store, undecided, 'approve')).toBe(false);
    expect((await call(desktop, 'close_account', A)).code).toBe('approval_required');
    expect(ran).toEqual([]);
  });
});

test('a call that meets a full queue keeps its approval and its requestId', async () => {
  const { service, ran } = bank();
  const { released, release } = gate();
  const hold = tool({ description: 'Hold.', effect: 'read', run: () => ran.push('hold') && released });
  service.add({ tools: { hold } });
  const { seen, onQuestion } = person();
  const client = await open(service, { onQuestion, guards: { policy: { concurrency: 1, queue: 0 } } });
  const held = call(client, 'hold');
  await expect.poll(() => ran).toEqual(['hold']);
  expect((await call(client, 'close_account', { ...A, requestId: 'r' })).code).toBe('server_busy');
  release();
  await held;
  expect((await call(client, 'close_account', { ...A, requestId: 'r' })).text).toBe('closed');
  expect(seen).toHaveLength(1);
});

describe('which calls need approval', () => {
  test.each([
    ['a pattern', { policy: { tools: { 'close_*': { approval: 'skip' } } } }],
    ['trust', { serverPolicies: { bank: TRUSTED } }],
    ['--yes', { approveAll: true }],
  ] as const)('not one approved beforehand by %s', async (_how, guards) => {
    expect((await call(await open(bank().service, { guards }), 'close_account', A)).text).toBe('closed');
  });

  test('any that the policy requires it for, even on a trusted server', async () => {
    const policy = { tools: { pay: { approval: 'required' } } } as const;
    const client = await open(bank().service, { guards: { policy, serverPolicies: { bank: TRUSTED } } });
    expect((await call(client, 'pay', { amount: 1 })).code).toBe('approval_required');
  });

  test("those that the tool's own check picks, with its reason", async () => {
    const run = tool({
      description: 'Run a command.',
      effect: 'destroy',
      input: z.object({ command: z.string() }),
      needsApproval({ command }) {
        if (command === '') throw new ToolError('Give a command.', { code: 'empty' });
        return command !== 'ls' && 'It is not on the list.';
      },
      run: ({ command }) => `ran ${command}`,
    });
    const { seen, onQuestion } = person();
    const client = await open(server({ name: 'shell', tools: { run } }), { onQuestion });
    expect((await call(client, 'run', { command: '', requestId: 'r' })).code).toBe('empty');
    expect((await call(client, 'run', { command: 'ls', requestId: 'r' })).text).toBe('ran ls');
    await call(client, 'run', { command: 'rm' });
    expect(seen).toEqual([expect.stringContaining('Why: It is not on the list.')]);
  });

  test('a check that hangs runs nothing', async () => {
    const needsApproval = () => new Promise<boolean>(() => {});
    const run = tool({
      description: 'Run.',
      effect: 'destroy',
      timeout: 20,
      needsApproval,
      run: () => 'ran',
    });
    expect((await call(await open(server({ name: 'shell', tools: { run } })), 'run')).code).toBe('timeout');
  });
});

test('always allowing a write tool covers only the reason that it gave', async () => {
  const save = tool({
    description: 'Saves a file.',
    effect: 'write',
    input: z.object({ path: z.string() }),
    needsApproval: ({ path }) => `${path} is loaded by the config.`,
    run: () => 'saved',
  });
  const { seen, onQuestion } = person({ action: 'accept', content: { remember: true } });
  const client = await open(server({ name: 'files', tools: { save } }), { onQuestion });
  for (const path of ['a.ts', 'a.ts', 'b.ts']) await call(client, 'save', { path });
  expect(seen).toEqual([expect.stringContaining('a.ts'), expect.stringContaining('b.ts')]);
});
