import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { exportTodos, importTodos } from '../../../src/servers/todo/files/interchange.ts';
import { TodoList } from '../../../src/servers/todo/list.ts';
import { createStore } from '../../../src/store/store.ts';
import { runCli } from '../../support/cli.ts';
import { fromRoot, tempFolder } from '../../support/files.ts';
import { useTodo } from './support.ts';

const sample = (name: string) => readFileSync(fromRoot(`test/servers/todo/samples/${name}`), 'utf8');

function newStore() {
  const store = createStore({ location: ':memory:' });
  onTestFinished(() => store.close());
  return store;
}
const newList = (store = newStore(), caller = 'local') => TodoList.open(store, caller, 'Asia/Shanghai');

test('the command line gives back a todo.txt saved on Windows, and never overwrites a file', async () => {
  const cwd = tempFolder({
    'TODO.TXT': `\ufeff${sample('todo.txt').replaceAll('\n', '\r\n\r\n')}`,
    'gbk.txt': Uint8Array.of(0xbf, 0xaa),
  });
  const run = (...args: string[]) => runCli(['todo', ...args], { cwd, env: { MCPWRIGHT_HOME: cwd } });
  expect((await run('import', 'TODO.TXT')).stdout).toBe('Imported 7 todos.\n');
  expect(await run('import', 'gbk.txt')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('not UTF-8'),
  });
  await run('export', 'out.txt');
  expect(readFileSync(join(cwd, 'out.txt'), 'utf8')).toBe(sample('todo.txt'));
  expect(await run('export', 'TODO.TXT')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('never overwrites'),
  });
});

test('a todos.json comes back with its ids and its unknown fields', async () => {
  const list = await newList();
  await importTodos(list, sample('todos.json'), 'json');
  expect(JSON.parse(await exportTodos(list, 'json'))).toEqual(JSON.parse(sample('todos.json')));
});

test('0 is no date, eight digits are a day, and tags can be one text', async () => {
  const list = await newList();
  await importTodos(list, '[{"title":"a","completedAt":0,"due":20270131,"tags":"家、 work,"}]', 'json');
  expect(JSON.parse(await exportTodos(list, 'json'))).toMatchObject([
    { completed: false, due: '2027-01-31', tags: ['家', 'work'] },
  ]);
});

test('no file and no export adds duplicates, even after edits', async () => {
  const store = newStore();
  const list = await newList(store);
  const { call } = await useTodo({ store });
  const files: [string, 'txt' | 'json'][] = [
    [sample('todo.txt'), 'txt'],
    [sample('todos.json'), 'json'],
  ];
  for (const file of files) await importTodos(list, ...file);
  await call('create_todo', { title: 'Made here', due: 'tomorrow 3pm' });
  for (const format of ['txt', 'json'] as const) files.push([await exportTodos(list, format), format]);
  for (const id of ['1', '8', '10'])
    await call('update_todo', { id, title: `Renamed ${id}`, completed: true });
  await call('delete_todo', { id: '2' });
  const before = await exportTodos(list, 'json');

  for (const file of [...files, [before, 'json'] as const]) {
    expect(await importTodos(list, file[0], file[1])).toMatchObject({
      added: 0,
      completed: 0,
      differing: [],
    });
  }
  expect(await exportTodos(list, 'json')).toBe(before);
});

test('what was changed in the file is completed or reported, and look-alikes are added', async () => {
  const list = await newList();
  await importTodos(list, '2027-01-01 Report\nWater', 'txt');
  expect(await importTodos(list, 'x 2027-01-02 2027-01-01 Report\nx 2027-01-02 Water', 'txt')).toMatchObject({
    added: 1,
    completed: 1,
  });
  const standUp = (id: string, hour: number, title = 'Stand-up') =>
    JSON.stringify([{ id, title, createdAt: `2027-01-05T0${hour}:00:00Z` }]);
  await importTodos(list, standUp('a', 1), 'json');
  expect((await importTodos(list, standUp('b', 2), 'json')).added).toBe(1);
  expect(await importTodos(list, standUp('a', 1, 'Edited'), 'json')).toMatchObject({
    added: 0,
    differing: [{ line: 1, id: '4' }],
  });
});

test.each([
  ['txt', 'Fine\n\nPay due:2027-02-30', /Line 3: .*no day 30/],
  ['txt', 'Fine\nPay due:01/02/2027', /Line 2: .*ambiguous/],
  ['txt', 'Fine\nPay due:tomorrow', /Line 2: .*not a date with a year/],
  ['txt', 'Fine\nx 2027-01-01', /Line 2: title: is empty/],
  ['json', '[{"title":"Fine"},\n{"title":"a","priority":"urgent"}]', /Line 2: priority/],
  ['json', '{"n":[1],"todos":[{"title":"Fine"},\n7]}', /Line 2: A todo is an object/],
  [
    'json',
    '[{"title":"Fine"},\n{"title":"a","createdAt":"2027-02-30T00:00:00.000Z"}]',
    /Line 2: .*no day 30/,
  ],
  ['json', '[{"title":"Fine"},\n{"title":"a","id":9007199254740993}]', /Line 2: .*rounded/],
  ['json', '[{"title":"Fine"}\n{"title":"a"}]', /Line 2: .*comma expected/],
  ['json', '```json\n[]\n```', /Line 1: This is a Markdown code fence/],
  ['json', '[{"title":"Fine"},\n{"title":"a","due":46418}]', /Line 2: .*46418/],
  ['json', '{"todos":{"a":[{"title":"a"}]}}', /must be an array/],
  ['json', '{"todos":[{"title":"a",},\n[]],"n":[{}]}', /Line 2: A todo is an object/],
  ['json', `[${'0,'.repeat(200_001)}`, /can have 200000 todos/],
  ['json', '', /The file is empty/],
  ['json', '['.repeat(200), /Line 1: .*nested/],
] as const)('a mistake in %s is named, and nothing is imported (%#)', async (format, text, message) => {
  const list = await newList();
  await expect(importTodos(list, text, format)).rejects.toThrow(message);
  expect(await exportTodos(list, 'txt')).toBe('');
});

test('any todo is one line of todo.txt that reads back as the same todo', async () => {
  const store = newStore();
  const pieces =
    'x|X|(A)|2027-01-01|1/2/2027| | | |\n|\r|\t|\u3000|\u0085|+|@|a|会|😀|%|%20|:|due:|pri:B|desc:|esc:url|created:2027-01-01'.split(
      '|',
    );
  const text = fc
    .string({ unit: fc.constantFrom(...pieces), minLength: 1, maxLength: 5 })
    .map((each) => each.trim() || 'x');
  const day = fc.constantFrom(undefined, '2027-01-02');
  const todo = fc.record({
    title: text,
    description: fc.oneof(fc.constant(''), text),
    tags: fc.uniqueArray(text, { maxLength: 2 }),
    priority: fc.constantFrom('low', 'medium', 'high'),
    completed: fc.boolean(),
    createdAt: day,
    due: fc.constantFrom(undefined, '2027-03-01', '2027-03-01T15:00:00.25+08:00'),
  });
  const todos = fc.sample(todo, { seed: 1, numRuns: 3000 });
  const [first, second] = [await newList(store, 'first'), await newList(store, 'second')];
  await importTodos(first, JSON.stringify(todos), 'json');
  await importTodos(second, await exportTodos(first, 'txt'), 'txt');
  const back = JSON.parse(await exportTodos(second, 'json'));
  expect(back).toHaveLength(todos.length);
  for (const [index, each] of todos.entries()) {
    expect({ ...back[index], tags: back[index].tags.toSorted() }).toEqual({
      ...each,
      id: String(index + 1),
      tags: each.tags.toSorted(),
    });
  }
});
