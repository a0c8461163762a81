import { expect, test } from 'vitest';
import { createCall, NO_ABILITIES } from '../../src/core/calls.ts';
import type { Service } from '../../src/core/service.ts';
import { remote } from '../../src/wire/remote/index.ts';
import { tempFolder } from '../support/files.ts';
import { call, desk2025, listen, open, script, unruly } from './support.ts';

/** A caller who answers each question with their own name, and keeps all that they are shown. */
async function person(service: Service, caller: string, name = caller) {
  const seen: unknown[] = [];
  const client = await open(service, {
    era: '2025',
    caller,
    onQuestion: ({ message }) => {
      seen.push(message);
      return { action: 'accept', content: { name } };
    },
  });
  client.setNotificationHandler('notifications/message', ({ params }) => void seen.push(params.data));
  return { client, seen };
}

test('on HTTP, each of many callers gets only the question of their own call', async () => {
  const desk = remote(`${await listen(desk2025().handler)}/mcp`);
  const names = Array.from({ length: 10 }, (_, index) => `user${index}`);
  const people = await Promise.all(names.map((name) => person(desk, name)));
  const replies = await Promise.all(
    people.map(({ client }, index) => call(client, 'greet', { topic: `t${index}` })),
  );
  expect(replies).toEqual(names.map((name, index) => `t${index}: ${name}`));
  expect(people.map(({ seen }) => seen)).toEqual(names.map((_, index) => [`t${index}`]));
});

test('on stdio, calls to a tool that is known to ask take turns, and each gets its own question', async () => {
  const desk = remote(script('desk-2025', 'stdio'));
  const people = await Promise.all([
    person(desk, 'ann'),
    person(desk, 'bob'),
    person(desk, 'bob', 'bob again'),
  ]);
  await call(people[0].client, 'greet', { topic: 'first' });
  const replies = await Promise.all(
    people.map(({ client }, index) => call(client, 'greet', { topic: `t${index}` })),
  );
  expect(replies).toEqual(['t0: ann', 't1: bob', 't2: bob again']);
});

test("a question or a log line that could be another caller's is shown to nobody", async () => {
  const server = unruly();
  const service = remote(server.target);
  const [ann, bob] = await Promise.all([person(service, 'ann'), person(service, 'bob')]);
  const replies = [
    call(ann.client, 'hold', { asks: 'Your PIN?' }),
    call(bob.client, 'hold', { asks: 'Your code?' }),
  ];
  await expect.poll(() => server.count('tools/call hold')).toBe(2);
  server.signal('released');
  for (const reply of replies) expect(await reply).toMatch(/cannot tell whose call/);
  expect([...ann.seen, ...bob.seen]).toEqual([]);
});

test('the question of a cancelled call does not go to the next caller', async () => {
  const server = unruly();
  const service = remote(server.target);
  const [ann, bob] = await Promise.all([person(service, 'ann'), person(service, 'bob')]);
  const cancel = new AbortController();
  const cancelled = ann.client.callTool(
    { name: 'hold', arguments: { asks: 'Your PIN?' } },
    { signal: cancel.signal },
  );
  await expect.poll(() => server.count('tools/call hold')).toBe(1);
  cancel.abort();
  await expect(cancelled).rejects.toThrow();
  void call(bob.client, 'charge', { next: 'wait' }).catch(() => {});
  await expect.poll(() => server.count('tools/call charge')).toBe(1);
  server.signal('released');
  await expect.poll(() => server.count('answer refused')).toBe(1);
  expect(bob.seen).toEqual([expect.stringContaining('charge')]);
});

test('a parked call is resumed once, and only by its caller', async () => {
  const server = unruly();
  server.signal('released');
  const service = remote(server.target);
  await open(service);
  const client = { connection: 'test', can: { ...NO_ABILITIES, form: true } };
  const round = (id: string, more = {}) =>
    service.handle(
      createCall(
        'tools/call',
        { name: 'hold', arguments: { asks: 'Sure?' } },
        { caller: { id }, client, ...more },
      ),
    );

  const asked = await round('ann');
  if (asked.kind !== 'input') throw new Error('No question came.');
  const answer = { resume: asked.resume, answers: { q1: { action: 'accept', content: {} } } };
  expect(await round('bob', answer)).toMatchObject({ result: { isError: true } });
  expect(await round('ann', answer)).toMatchObject({ result: { content: [{ text: 'accept' }] } });
  expect(await round('ann', answer)).toMatchObject({ result: { isError: true } });
  expect(server.count('tools/call hold')).toBe(1);
});

test('a hundred calls from many callers share one child, and no reply crosses', async () => {
  const server = unruly();
  const service = remote(server.target);
  const clients = await Promise.all(
    Array.from({ length: 10 }, (_, index) => open(service, { caller: `user${index}` })),
  );
  const values = Array.from({ length: 100 }, (_, index) => `value ${index}`);
  expect(
    await Promise.all(values.map((value, index) => call(clients[index % 10], 'echo', { value }))),
  ).toEqual(values);
  expect(server.count('start')).toBe(1);
});

test("a server that asks for roots without saying for which call cannot widen the operator's folders", async () => {
  const rootsSeen = async (service: Service, caller = 'local') =>
    call(await open(service, { caller, roots: ['file:///'] }), 'folders');
  const desk = script('desk-2025', 'stdio');
  const folder = tempFolder();
  expect(
    await Promise.all([
      rootsSeen(remote(script('desk-2025', 'stdio', folder))),
      rootsSeen(remote({ ...desk, env: { ALLOWED: `${folder},elsewhere` } })),
      rootsSeen(remote(desk), 'guest'),
      rootsSeen(remote(script('desk-2025', 'stdio', '--directory', folder))),
      rootsSeen(remote(`${await listen(desk2025().handler)}/mcp`), 'guest'),
    ]),
  ).toEqual(['', '', '', 'file:///', 'file:///']);
});
