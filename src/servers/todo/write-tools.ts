import { type ToolDefinition, ToolError, tool, z } from '../../author/index.ts';
import { zoneName } from '../time/zones.ts';
import type { Lists } from './lists.ts';
import { fields, shownTodo, type Todo, tagList } from './model.ts';

// Models often send an id that is all digits as a number.
const id = z.preprocess((given) => (typeof given === 'number' ? String(given) : given), z.string().max(40));
export const timezone = zoneName.optional().describe("The user's IANA zone, if it is not the server's.");

const due = z.string().trim().max(100);
const DUE = 'ISO, or the user\'s own words: "2027-01-31", "next Friday", "明天下午3点".';
const withReading = shownTodo.extend({ dueReadAs: z.string().optional() });
const justId = z.object({ id });
const writes = { effect: 'write', openWorld: false } as const;

function isDate(due: string | undefined): due is string {
  return !/^(|none|null|never|no (due )?date|无|無|没有)$/i.test(due ?? '');
}

function completion(todo: Todo, completed: boolean): Partial<Todo> {
  return completed === todo.completed ? {} : { completed, completedAt: completed ? Date.now() : undefined };
}

export function writeTools(lists: Lists): Record<string, ToolDefinition> {
  const create_todo = tool({
    description: 'Add a todo. The reply has its id, and says how the due date was read.',
    ...writes,
    input: z.object({
      title: fields.title,
      description: fields.description.optional(),
      priority: fields.priority.default('medium'),
      tags: tagList.optional(),
      due: due.optional().describe(DUE),
      timezone,
    }),
    output: withReading,
    async run({ title, description = '', priority, tags = [], due, timezone }, { caller }) {
      const list = await lists.of(caller, timezone);
      const read = isDate(due) ? list.dates.readDue(due) : undefined;
      const content = { title, description, priority, tags, due: read?.due };
      const todo = await list.create({ ...content, completed: false, createdAt: Date.now(), extra: {} });
      return { ...list.dates.show(todo), dueReadAs: read?.readAs };
    },
  });

  const update_todo = tool({
    description: 'Change a todo. Fields that are left out stay as they are.',
    ...writes,
    input: z.object({
      id,
      title: fields.title.optional(),
      description: fields.description.optional(),
      priority: fields.priority.optional(),
      tags: tagList.optional().describe('Replaces all of its tags.'),
      due: due.optional().describe(`${DUE} "none" removes it.`),
      completed: z.boolean().optional(),
      timezone,
    }),
    output: withReading,
    async run({ id, due, completed, timezone, ...texts }, { caller }) {
      if (due === undefined && completed === undefined && Object.keys(texts).length === 0) {
        throw new ToolError('Nothing to change was given.', {
          code: 'invalid_arguments',
          hint: 'Give a title, description, priority, tags, due or completed. To remove a due date, give due: "none".',
        });
      }
      const list = await lists.of(caller, timezone);
      const read = isDate(due) ? list.dates.readDue(due) : undefined;
      const todo = await list.change(id, (old) => ({
        ...texts,
        ...(due !== undefined && { due: read?.due }),
        ...completion(old, completed ?? old.completed),
      }));
      return { ...list.dates.show(todo), dueReadAs: read?.readAs };
    },
  });

  function byId(
    description: string,
    edit: (todo: Todo) => Partial<Todo>,
    { idempotent = true, evenDeleted = false } = {},
  ): ToolDefinition {
    return tool({
      description,
      ...writes,
      idempotent,
      input: justId,
      output: shownTodo,
      async run({ id }, { caller }) {
        const list = await lists.of(caller);
        return list.dates.show(await list.change(id, edit, { evenDeleted }));
      },
    });
  }

  return {
    create_todo,
    update_todo,
    complete_todo: byId('Mark a todo as done.', (todo) => completion(todo, true)),
    toggle_todo: byId(
      'Mark an open todo as done, or reopen a done one.',
      (todo) => completion(todo, !todo.completed),
      {
        idempotent: false,
      },
    ),
    delete_todo: byId('Delete a todo. restore_todo brings it back.', () => ({ deleted: true }), {
      evenDeleted: true,
    }),
    restore_todo: byId(
      'Bring back a deleted todo. list_todos with deleted: true shows them.',
      () => ({ deleted: false }),
      {
        evenDeleted: true,
      },
    ),
  };
}
