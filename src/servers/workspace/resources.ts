import { body, type Completer, type ResourceDefinition, resource } from '../../author/index.ts';
import { explainingFileErrors } from '../project/file-errors.ts';
import type { Project } from '../project/project.ts';
import { FILE_TEMPLATE, TREE_URI } from './uri.ts';

const browse = () => import('./browse.ts');

export function pathCompleter(project: Project): Completer {
  return async (typed, { signal }) => (await browse()).completePath(project, typed, signal);
}

export function resources(project: Project): Record<string, ResourceDefinition> {
  return {
    tree: resource({
      uri: TREE_URI,
      description: 'The top four levels of the workspace, without ignored files.',
      mimeType: 'text/plain',
      read: async (_, { signal }) => (await (await import('./listing.ts')).tree(project, signal)).text,
      watch: async (_, subscription) => (await browse()).watchTree(project, subscription),
    }),
    file: resource({
      uri: FILE_TEMPLATE,
      description: 'A file in the workspace.',
      read: ({ path }) =>
        explainingFileErrors(async () => {
          const place = await project.check(path, 'read');
          if (!place.stats) return undefined;
          const { data, mimeType } = await (await import('./read.ts')).readWhole(place);
          return body(data, mimeType);
        }),
      list: async ({ signal }, cursor) => (await browse()).listResources(project, cursor, signal),
      complete: { path: pathCompleter(project) },
      watch: async ({ path }, subscription) => (await browse()).watchFile(project, path, subscription),
    }),
  };
}
