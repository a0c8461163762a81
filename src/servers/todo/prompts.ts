import { type PromptDefinition, prompt, z } from '../../author/index.ts';
import type { Lists } from './lists.ts';

const briefs = () => import('./briefs.ts');

export function prompts(lists: Lists): Record<string, PromptDefinition> {
  const daily_review = prompt({
    description: 'Review the day: what was done, what is late, and what comes next.',
    run: async (_args, { caller }) => (await briefs()).dailyReview(await lists.of(caller)),
  });

  const prioritize = prompt({
    description: 'Put the open todos in the order in which to do them.',
    run: async (_args, { caller }) => (await briefs()).prioritize(await lists.of(caller)),
  });

  const summarize_todos = prompt({
    description: 'Summarize all todos, those of one date, or a list that you paste.',
    input: z.object({
      date: z.string().max(100).optional().describe('Such as "2027-01-31", "yesterday" or "上周".'),
      todos: z.string().max(100_000).optional().describe('Todos to summarize in place of the stored ones.'),
    }),
    complete: { date: ['today', 'yesterday', 'tomorrow', 'this week', 'last week', 'this month'] },
    run: async ({ date, todos }, { caller }) =>
      (await briefs()).summarize(await lists.of(caller), date, todos),
  });

  return { daily_review, prioritize, summarize_todos };
}
