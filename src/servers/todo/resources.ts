import { type ResourceDefinition, resource } from '../../author/index.ts';
import type { Lists } from './lists.ts';

type View = 'capped' | 'checklist' | 'stats' | 'completedThisWeek';

export function resources(lists: Lists): Record<string, ResourceDefinition> {
  function view(
    uri: string,
    description: string,
    name: View,
    mimeType = 'application/json',
  ): ResourceDefinition {
    return resource({
      uri,
      description,
      mimeType,
      read: async (_variables, { caller }) => (await import('./views.ts'))[name](await lists.of(caller)),
      watch: (_variables, watch) => lists.watch(watch),
    });
  }

  return {
    all_todos: view('todos://all', 'Every todo, with all its fields.', 'capped'),
    todo_list: view('todo://list', 'The todos as a checklist, open ones first.', 'checklist', 'text/plain'),
    todo_stats: view('todos://stats', 'Totals, the completion rate and counts by priority.', 'stats'),
    completed_this_week: view(
      'todo://resources/completed_this_week',
      'Todos completed since Monday.',
      'completedThisWeek',
    ),
  };
}
