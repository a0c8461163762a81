import { resource } from 'mcpwright';
import { namesStartingWith, notes } from '../notes.ts';

export const note = resource({
  uri: 'notes://{name}',
  description: 'One note.',
  read: ({ name }) => notes.get(name),
  list: () => [...notes.keys()].map((name) => ({ uri: `notes://${name}`, name })),
  complete: { name: namesStartingWith },
});
