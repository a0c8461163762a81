import { expect, test } from 'vitest';
import { setClock, titles, useTodo } from './support.ts';

// In Shanghai it is Wednesday 6 January, 07:30; in UTC it is still Tuesday.
const NOW = '2027-01-05T23:30:00Z';

test('a due date in words is kept, and one that is unclear adds nothing', async () => {
  setClock(NOW);
  const { call, refusal } = await useTodo();
  expect(await refusal('create_todo', { title: 'a', due: '明天3点' })).toContain('ambiguous');
  for (const due of ['明天下午3点', 'next Friday']) await call('create_todo', { title: 'a', due });
  expect((await call('list_todos')).todos).toMatchObject([
    { due: '2027-01-07T15:00:00+08:00' },
    { due: '2027-01-15' },
  ]);
});

test('"none" is no date', async () => {
  const { call } = await useTodo();
  expect(await call('create_todo', { title: 'a', due: 'None' })).not.toHaveProperty('due');
});

test('on the eve of daylight saving, a day is not 24 hours', async () => {
  setClock('2027-03-13T23:30:00-05:00');
  const { call } = await useTodo({ timezone: 'America/New_York' });
  const create = (due: string) => call('create_todo', { title: due, due });
  expect((await create('tomorrow 9am')).due).toBe('2027-03-14T09:00:00-04:00');
  expect((await create('in 24 hours')).due).toBe('2027-03-15T00:30:00-04:00');
  expect((await create('in 1 day')).dueReadAs).toBe('Sunday 2027-03-14, with no time of day');
  expect((await create('明天凌晨2点半')).dueReadAs).toContain('02:30 on 2027-03-14 does not exist');
  expect((await create('2027-11-07 01:30')).dueReadAs).toContain('happens twice');
  expect(titles(await call('list_todos', { due_by: 'tomorrow' }))).toEqual([
    'tomorrow 9am',
    'in 1 day',
    '明天凌晨2点半',
  ]);
});

test('a day stays that day in every zone, and is not late until it is over', async () => {
  setClock(NOW);
  const { call } = await useTodo();
  for (const due of ['yesterday', 'today', 'today 7am', 'today 9am', 'next Monday']) {
    await call('create_todo', { title: due, due });
  }
  await call('create_todo', { title: 'undated' });
  const list = async (filter: object) => titles(await call('list_todos', filter));
  expect(await list({ overdue: true })).toEqual(['yesterday', 'today 7am']);
  expect(await list({ overdue: false })).toEqual(['today', 'today 9am', 'next Monday', 'undated']);
  expect(await list({ due_from: 'today', due_by: 'today' })).toEqual(['today', 'today 7am', 'today 9am']);
  expect(await list({ due_from: '下周', due_by: '下周' })).toEqual(['next Monday']);
  const { todos } = await call('list_todos', { timezone: 'America/Los_Angeles' });
  expect([todos[1].due, todos[2].due]).toEqual(['2027-01-06', '2027-01-05T15:00:00-08:00']);
});
