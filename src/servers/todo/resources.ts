import { type ResourceDefinition, resource } from '../../author/index.ts';
import type { Filter } from './filter.ts';
import { fit } from './fit.ts';
import type { TodoList } from './list.ts';
import type { Lists } from './lists.ts';
import { PRIORITIES, type ShownTodo } from './model.ts';

const MAX_TODOS = 200;
const MAX_CHARACTERS = 60_000;

function cappedNote(shown: number, total: number): string | undefined {
  return shown < total
    ? `Only ${shown} of ${total} are shown. Use list_todos or search_todos for the rest.`
    : undefined;
}

async function capped(list: TodoList, filter: Filter): Promise<object> {
  const { todos: found, total } = await list.page(filter, MAX_TODOS);
  const todos = fit(found, MAX_CHARACTERS, (todo) => list.dates.show(todo));
  return { total, note: cappedNote(todos.length, total), todos };
}

async function checklist(list: TodoList): Promise<string> {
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

async function stats(list: TodoList): Promise<object> {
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

async function completedThisWeek(list: TodoList): Promise<object> {
  const week = list.dates.calendar.period('week');
  const found = await capped(list, { completed: true, within: { completed: list.dates.range(week) } });
  return { from: week.first.toString(), to: week.last.toString(), timezone: list.dates.zone, ...found };
}

export function resources(lists: Lists): Record<string, ResourceDefinition> {
  function view(
    uri: string,
    description: string,
    read: (list: TodoList) => Promise<unknown>,
    mimeType = 'application/json',
  ): ResourceDefinition {
    return resource({
      uri,
      description,
      mimeType,
      read: async (_variables, { caller }) => read(await lists.of(caller)),
      watch: (_variables, watch) => lists.watch(watch),
    });
  }

  return {
    all_todos: view('todos://all', 'Every todo, with all its fields.', (list) => capped(list, {})),
    todo_list: view('todo://list', 'The todos as a checklist, open ones first.', checklist, 'text/plain'),
    todo_stats: view('todos://stats', 'Totals, the completion rate and counts by priority.', stats),
    completed_this_week: view(
      'todo://resources/completed_this_week',
      'Todos completed since Monday.',
      completedThisWeek,
    ),
  };
}
