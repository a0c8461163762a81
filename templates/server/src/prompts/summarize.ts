import { prompt, ToolError, z } from 'mcpwright';
import { namesStartingWith, notes } from '../notes.ts';

export const summarize = prompt({
  description: 'Summarize one note.',
  input: z.object({ name: z.string().describe("The note's name") }),
  complete: { name: namesStartingWith },
  run({ name }) {
    if (!notes.has(name)) throw new ToolError(`There is no note "${name}".`);
    return `Summarize this note in one sentence:\n\n${notes.get(name)}`;
  },
});
