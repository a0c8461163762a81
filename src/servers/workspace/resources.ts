import { type Completer, type ResourceDefinition, resource } from '../../author/index.ts';
import type { Site } from '../project/site.ts';
import { FILE_TEMPLATE, TREE_URI } from './uri.ts';

const browse = () => import('./browse.ts');

export function pathCompleter(site: Site): Completer {
  return async (typed, { signal }) => (await browse()).completePath(await site.project(), typed, signal);
}

export function resources(site: Site): Record<string, ResourceDefinition> {
  return {
    tree: resource({
      uri: TREE_URI,
      description: 'The top four levels of the workspace, without ignored files.',
      mimeType: 'text/plain',
      read: async (_, { signal }) =>
        (await (await import('./tree.ts')).tree(await site.project(), signal)).text,
      watch: async (_, subscription) => (await browse()).watchTree(await site.project(), subscription),
    }),
    file: resource({
      uri: FILE_TEMPLATE,
      description: 'A file in the workspace.',
      read: async ({ path }) => (await import('./read.ts')).readResource(await site.project(), path),
      list: async ({ signal }, cursor) =>
        (await browse()).listResources(await site.project(), cursor, signal),
      complete: { path: pathCompleter(site) },
      watch: async ({ path }, subscription) =>
        (await browse()).watchFile(await site.project(), path, subscription),
    }),
  };
}
