import { server } from 'mcpwright';
import manifest from '../package.json' with { type: 'json' };
import { summarize } from './prompts/summarize.ts';
import { note } from './resources/note.ts';
import { search_notes } from './tools/search-notes.ts';

export default server({
  name: '{{NAME}}',
  version: manifest.version,
  tools: { search_notes },
  resources: { note },
  prompts: { summarize },
});
