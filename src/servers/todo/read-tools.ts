import { type ToolDefinition, tool, z } from '../../author/index.ts';
import type { Filter } from './filter.ts';
import type { Lists } from './lists.ts';
import { fields, shownTodo } from './model.ts';
import { timezone } from './write-tools.ts';

const views = () => import('./views.ts');

const paging = {
  limit: z.int().min(1).max(200).default(50),
  cursor: z
    .string()
    .regex(/^(after-\d{1,9})?$/, 'is not valid. List again without a cursor')
    .optional()
    .describe('nextCursor of the page before, with the same filters.'),
};

const page = z.object({
  todos: z.array(shownTodo),
  total: z.number().optional().describe('All matches. On the first page only.'),
  nextCursor: z.string().optional(),
});

export function readTools(lists: Lists): Record<string, ToolDefinition> {
  const date = z.string().trim().max(100).optional();

  const list_todos = tool({
    description:
      'List todos, oldest first. Filters combine. Dates are ISO or words, such as "today" or "下周".',
    effect: 'read',
    openWorld: false,
    input: z.object({
      completed: z.boolean().optional(),
      priority: fields.priority.optional(),
      tag: fields.tag.optional(),
      due_from: date.describe('Due on or after this.'),
      due_by: date.describe('Due on or before this.'),
      overdue: z.boolean().optional().describe('Open and past its due date.'),
      deleted: z.boolean().optional().describe('List deleted todos instead.'),
      timezone,
      ...paging,
    }),
    output: page.extend({ dueReadAs: z.string().optional() }),
    async run({ due_from, due_by, overdue, timezone, limit, cursor, ...plain }, { caller }) {
      const list = await lists.of(caller, timezone);
      const from = due_from ? list.dates.readEdge(due_from, 'from') : undefined;
      const by = due_by ? list.dates.readEdge(due_by, 'to') : undefined;
      const filter: Filter = { ...plain, overdue, within: { due: { from: from?.edge, to: by?.edge } } };
      const readAs = [from && `from ${from.readAs}`, by && `by ${by.readAs}`].filter(Boolean).join(', ');
      return {
        ...(await (await views()).readPage(list, filter, limit, cursor)),
        dueReadAs: readAs || undefined,
      };
    },
  });

  const search_todos = tool({
    description:
      'Find todos that have every word of the query in their title, description or tags. Ignores case.',
    effect: 'read',
    openWorld: false,
    input: z.object({ query: fields.query, completed: z.boolean().optional(), ...paging }),
    output: page,
    run: async ({ limit, cursor, ...filter }, { caller }) =>
      (await views()).readPage(await lists.of(caller), filter, limit, cursor),
  });

  return { list_todos, search_todos };
}
