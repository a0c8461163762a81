import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { prompt, resource, server, tool } from '../../src/author/index.ts';
import type { Access } from '../../src/core/service.ts';
import { textOf } from '../../src/testing/index.ts';
import { bank, call, ERAS, open } from './bank.ts';

function notes() {
  const read = tool({ description: 'Read.', effect: 'read', run: () => 'read' });
  return server({
    name: 'notes',
    tools: { notes_list: read, notes_diary: read },
    resources: {
      diary: resource({ uri: 'notes://diary', read: () => 'Dear diary' }),
      note: resource({ uri: 'notes://note/{id}', read: () => 'A note', complete: { id: ['plans'] } }),
    },
    prompts: {
      review: prompt({
        description: 'Review.',
        input: z.object({ day: z.enum(['monday']) }),
        run: () => 'Review',
      }),
    },
  });
}

const as = (access: Access) => ({ caller: { id: 'ann', access } });
const names = async (client) => (await client.listTools()).tools.map(({ name }) => name);

describe.each(ERAS)('a restricted caller (%s)', (era) => {
  test.each([
    ['patterns', as({ tools: ['bal*', 'pay'] }), ['balance', 'pay']],
    ['reads', as({ readOnly: true }), ['balance']],
    ['reads among its patterns', as({ tools: ['*a*'], readOnly: true }), ['balance']],
    ['one tool, and reads of the rest', as({ tools: ['pay'], readTools: ['*'] }), ['balance', 'pay']],
    ['nothing', as({ tools: [] }), []],
    ['a read-only server', { guards: { readOnly: true, approveAll: true } }, ['balance']],
  ])('limited to %s sees and runs only that', async (_limit, options, allowed) => {
    const { service, ran } = bank();
    const client = await open(service, { era, guards: { approveAll: true }, ...options });
    expect(await names(client)).toEqual(allowed);
    for (const [name, given] of Object.entries({
      balance: {},
      pay: { amount: 1 },
      close_account: { account: 'A' },
    })) {
      if (allowed.includes(name)) expect((await call(client, name, given)).code).toBeUndefined();
      else await expect(call(client, name, given)).rejects.toThrow('not permitted');
    }
    expect(ran).toEqual(allowed.includes('pay') ? ['pay 1'] : []);
  });

  test('learns nothing of other tools from its mistakes', async () => {
    const client = await open(bank().service, { era, ...as({ readOnly: true }) });
    const refusal = (name: string) =>
      call(client, name).catch(({ message, data }) => JSON.stringify([message, data]).replace(name, 'NAME'));
    expect(await refusal('close_acount')).toBe(await refusal('close_account'));
    expect(await refusal('close_acount')).not.toContain('close');
    expect(await refusal('balanse')).toContain('Did you mean \\"balance\\"');
  });

  test.each([
    [['notes_*'], true],
    [['notes_list'], false],
  ])('with %j, has resources, prompts and completions: %s', async (tools, isAllowed) => {
    const client = await open(notes(), { era, ...as({ tools }) });
    const listed = [
      (await client.listResources()).resources,
      (await client.listResourceTemplates()).resourceTemplates,
      (await client.listPrompts()).prompts,
    ];
    expect(listed.map(({ length }) => length)).toEqual(isAllowed ? [1, 1, 1] : [0, 0, 0]);
    const completing = (ref, name: string) =>
      client.complete({ ref, argument: { name, value: '' } }).then(({ completion }) => completion.values[0]);
    const uses = await Promise.allSettled([
      client.readResource({ uri: 'notes://diary' }).then(textOf),
      client.getPrompt({ name: 'review', arguments: { day: 'monday' } }).then(textOf),
      completing({ type: 'ref/resource', uri: 'notes://note/{id}' }, 'id'),
      completing({ type: 'ref/prompt', name: 'review' }, 'day'),
    ]);
    expect(uses.map((use) => (use.status === 'fulfilled' ? use.value : use.reason.message))).toEqual(
      isAllowed
        ? ['Dear diary', 'Review', 'plans', 'monday']
        : Array(4).fill(expect.stringContaining('not permitted')),
    );
  });
});

test.each([
  [['notes_*'], ['notes://diary']],
  [['notes_list'], []],
])('a caller with %j hears of changes to %j', async (tools, expected) => {
  const service = notes();
  const client = await open(service, { era: '2025', ...as({ tools }) });
  const heard: string[] = [];
  client.setNotificationHandler(
    'notifications/resources/updated',
    ({ params }) => void heard.push(params.uri),
  );
  await client.subscribeResource({ uri: 'notes://diary' });
  service.changed('notes://diary');
  if (expected.length > 0) await expect.poll(() => heard).toEqual(expected);
  for (const _ of [1, 2, 3]) await client.listTools().then(() => new Promise(setImmediate));
  expect(heard).toEqual(expected);
});
