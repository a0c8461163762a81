// A list as its read tools and its resources give it.
import type { Filter } from './filter.ts';
import { fit } from './fit.ts';
import type { TodoList } from './list.ts';
import { PRIORITIES, type ShownTodo } from './model.ts';

const MAX_PAGE_CHARACTERS = 40_000;
const MAX_TODOS = 200;
const MAX_CHARACTERS = 60_000;

export async function readPage(
  list: TodoList,
  filter: Filter,
  limit: number,
  cursor = '',
): Promise<{ todos: ShownTodo[]; total?: number; nextCursor?: string }> {
  const afterId = Number(cursor.replace('after-', ''));
  const found = await list.page(filter, limit + 1, afterId);
  const todos = fit(found.todos.slice(0, limit), MAX_PAGE_CHARACTERS, (todo) => list.dates.show(todo));
  return {
    todos,
    total: afterId ? undefined : found.total,
    nextCursor: found.todos.length > todos.length ? `after-${todos.at(-1)?.id}` : undefined,
  };
}

function cappedNote(shown: number, total: number): string | undefined {
  return shown < total
    ? `Only ${shown} of ${total} are shown. Use list_todos or search_todos for the rest.`
    : undefined;
}

export async function capped(list: TodoList, filter: Filter = {}): Promise<object> {
  const { todos: found, total } = await list.page(filter, MAX_TODOS);
  const todos = fit(found, MAX_CHARACTERS, (todo) => list.dates.show(todo));
  return { total, note: cappedNote(todos.length, total), todos };
}

export async function checklist(list: TodoList): Promise<string> {
  const open = await list.mostUrgent({ completed: false }, MAX_TODOS);
  const done = await list.page({ completed: true }, MAX_TODOS - open.todos.length);
  const todos = fit([...open.todos, ...done.todos], MAX_CHARACTERS, (todo) =>
    list.dates.show({ ...todo, description: '' }),
  );
  const note = cappedNote(todos.length, open.total + done.total);
  return [`Todos: ${open.total} open, ${done.total} done`, ...todos.map(checklistLine), note]
    .filter(Boolean)
    .join('\n');
}

function checklistLine({ id, title, completed, priority, due, overdue, tags }: ShownTodo): string {
  const details = [
    priority,
    due && `due ${due}`,
    overdue && 'overdue',
    tags.length && `tags: ${tags.join(', ')}`,
  ];
  return `[${completed ? 'x' : ' '}] #${id} ${title} (${details.filter(Boolean).join('; ')})`.replace(
    /[\s\p{Cc}]+/gu,
    ' ',
  );
}

export async function stats(list: TodoList): Promise<object> {
  const byPriority: Record<string, number> = {};
  for (const priority of PRIORITIES) byPriority[priority] = await list.count({ priority });
  const total = Object.values(byPriority).reduce((sum, count) => sum + count);
  const completed = await list.count({ completed: true });
  const overdue = await list.count({ overdue: true });
  return {
    total,
    completed,
    pending: total - completed,
    overdue,
    completionRate: `${total ? Math.round((completed / total) * 1000) / 10 : 0}%`,
    byPriority,
  };
}

export async function completedThisWeek(list: TodoList): Promise<object> {
  const week = list.dates.calendar.period('week');
  const found = await capped(list, { completed: true, within: { completed: list.dates.range(week) } });
  return { from: week.first.toString(), to: week.last.toString(), timezone: list.dates.zone, ...found };
}
