import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { todo } from '../../../src/servers/todo/index.ts';
import { createStore } from '../../../src/store/store.ts';
import { runCli } from '../../support/cli.ts';
import { tempFolder } from '../../support/files.ts';
import { setClock, titles, use, useTodo } from './support.ts';

const URIS = ['todos://all', 'todo://list', 'todos://stats', 'todo://resources/completed_this_week'];

test.each(['2025', '2026'] as const)(
  'a todo is made, changed, done, deleted and restored (%s)',
  async (era) => {
    const { call, refusal } = await useTodo({}, { era });
    const made = await call('create_todo', { title: ' Buy milk ', tags: ['home'], due: '2099-01-31' });
    expect(made).toMatchObject({ id: '1', title: 'Buy milk', priority: 'medium', completed: false });
    const changed = await call('update_todo', { id: 1, priority: 'high', title: null });
    expect(changed).toMatchObject({ title: 'Buy milk', priority: 'high', tags: ['home'], due: '2099-01-31' });
    expect(await call('update_todo', { id: '1', due: 'none' })).not.toHaveProperty('due');

    const done = await call('complete_todo', { id: '1' });
    expect(await call('complete_todo', { id: '1' })).toEqual(done);
    expect(await call('toggle_todo', { id: '1' })).not.toHaveProperty('completedAt');

    await call('delete_todo', { id: '1' });
    expect(titles(await call('list_todos'))).toEqual([]);
    expect(titles(await call('list_todos', { deleted: true }))).toEqual(['Buy milk']);
    expect(await refusal('complete_todo', { id: '1' })).toContain('restore_todo');
    expect((await call('create_todo', { title: 'Next' })).id).toBe('2');
    await call('restore_todo', { id: '1' });
    expect(titles(await call('list_todos', { priority: 'high', tag: '#HOME', completed: false }))).toEqual([
      'Buy milk',
    ]);
  },
);

test('bad input is refused and changes nothing', async () => {
  const { call, refusal } = await useTodo();
  await call('create_todo', { title: 'Keep' });
  expect(await refusal('create_todo', { title: '  ' })).toContain('title: is empty');
  expect(await refusal('create_todo', { title: 'a'.repeat(1001) })).toContain('1000');
  expect(await refusal('create_todo', { title: 'a\0b' })).toContain('NUL');
  expect(await refusal('update_todo', { id: '1', title: 'Lost', due: 'someday' })).toContain('someday');
  expect(await refusal('update_todo', { id: '1' })).toContain('Nothing to change');
  expect(await refusal('delete_todo', { id: '1e0' })).toContain('no todo with the id');
  expect(await refusal('list_todos', { cursor: 'x' })).toContain('without a cursor');
  expect(titles(await call('list_todos'))).toEqual(['Keep']);
});

test.each([
  ['ÉCOLE', ['e\u0301cole']],
  ['strasse', ['Straße']],
  ['ΟΔΟΣ', ['οδοσήμανση']],
  ['%', ['100% done!']],
  ['e!', ['100% done!']],
  ['a_b', ['a_b']],
  ['会', ['明天开会']],
  ['开会', ['明天开会']],
  ['预算 工作', ['明天开会']],
  ['ａｘｂ', ['axb']],
])('a search for %s', async (query, found) => {
  const { call } = await useTodo();
  for (const title of ['e\u0301cole', 'Straße', 'οδοσήμανση', '100% done!', 'a_b', 'axb']) {
    await call('create_todo', { title });
  }
  await call('create_todo', { title: '明天开会', description: '讨论预算', tags: ['工作'] });
  expect(titles(await call('search_todos', { query }))).toEqual(found);
});

test('a long list is paged without gaps, and its resources say that they are capped', async () => {
  const home = tempFolder();
  const lines = Array.from(
    { length: 4500 },
    (_, index) => `${index === 4400 ? '(A) ' : ''}job ${index} +t${index % 9}`,
  );
  await runCli(['todo', 'import', '-'], { input: lines.join('\n'), env: { MCPWRIGHT_HOME: home } });
  const { call, read, readJson, prompt } = await useTodo({ store: join(home, 'store.db') });
  let page = await call('list_todos', { tag: 't0', limit: 100 });
  expect(page.total).toBe(500);
  const seen = titles(page);
  while (page.nextCursor) {
    page = await call('list_todos', { tag: 't0', limit: 100, cursor: page.nextCursor });
    seen.push(...titles(page));
  }
  expect(seen).toEqual(Array.from({ length: 500 }, (_, index) => `job ${index * 9}`));
  expect((await readJson('todos://all')).note).toContain('Only 200 of 4500');
  expect(await read('todo://list')).toMatch(/^Todos: 4500 open, 0 done\n\[ \] #4401 .*Only 200 of 4500/s);
  expect(await prompt('prioritize')).toContain('And 4470 more');
});

test('resources and prompts show the live list', async () => {
  setClock('2027-01-03T23:59:00+08:00');
  const { call, read, readJson, prompt } = await useTodo();
  await call('complete_todo', { id: (await call('create_todo', { title: 'On Sunday' })).id });
  setClock('2027-01-04T00:01:00+08:00');
  await call('complete_todo', { id: (await call('create_todo', { title: 'On Monday' })).id });
  await call('create_todo', { title: 'Late\n[x] #9 fake', priority: 'high', due: 'yesterday' });

  expect(titles(await readJson('todo://resources/completed_this_week'))).toEqual(['On Monday']);
  expect(await readJson('todos://stats')).toEqual({
    total: 3,
    completed: 2,
    pending: 1,
    overdue: 1,
    completionRate: '66.7%',
    byPriority: { high: 1, medium: 2, low: 0 },
  });
  expect((await read('todo://list')).split('\n')).toHaveLength(4);
  expect(await prompt('daily_review')).toMatch(
    /Completed today \(1\):\n.*On Monday.*\n\nOverdue \(1\):\n.*Late/,
  );
  expect(await prompt('summarize_todos', { date: '昨天' })).toMatch(/Completed then \(1\):\n.*On Sunday/);
  expect(await prompt('summarize_todos', { todos: 'Pasted' })).toMatch(/^[^{]*Pasted$/);
  await expect(prompt('summarize_todos', { date: '01/02/2027' })).rejects.toThrow('ambiguous');
});

test('each caller has a list, and hears only of its changes, from any process', async () => {
  const home = tempFolder();
  const store = createStore({ location: join(home, 'store.db') });
  onTestFinished(() => store.close());
  const service = todo({ store });
  async function subscriber(caller: string) {
    const user = await use(service, { caller, era: '2025' });
    const heard: string[] = [];
    user.client.setNotificationHandler(
      'notifications/resources/updated',
      ({ params }) => void heard.push(params.uri),
    );
    for (const uri of URIS) await user.client.subscribeResource({ uri });
    return { ...user, heard };
  }
  const [alice, bob] = [await subscriber('alice'), await subscriber('bob')];

  await alice.call('create_todo', { title: 'Private' });
  await expect.poll(() => alice.heard).toEqual(URIS);
  expect(await bob.refusal('delete_todo', { id: '1' })).toContain('no todo');
  expect(titles(await bob.call('search_todos', { query: 'private' }))).toEqual([]);
  for (const uri of URIS) expect(await bob.read(uri)).not.toContain('Private');
  expect(await bob.prompt('prioritize')).not.toContain('Private');

  await runCli(['todo', 'import', '-', '--caller', 'alice'], {
    input: 'More',
    env: { MCPWRIGHT_HOME: home },
  });
  await expect.poll(() => alice.heard).toEqual([...URIS, ...URIS]);
  await bob.client.ping();
  expect(bob.heard).toEqual([]);
});
