import { ToolError, tool, z } from 'mcpwright';
import { notes } from '../notes.ts';
import { settings } from '../settings.ts';

export const search_notes = tool({
  description: 'Find the notes that contain a word or a phrase.',
  // 'write' for a tool that changes something; 'destroy' for one that needs the user's approval.
  effect: 'read',
  input: z.object({ query: z.string().min(1).describe('What to look for, such as "tea"') }),
  output: z.object({ notes: z.array(z.object({ name: z.string(), text: z.string() })) }),
  run({ query }) {
    const found = [...notes]
      .filter(([, text]) => text.toLowerCase().includes(query.toLowerCase()))
      .map(([name, text]) => ({ name, text }));
    // The model reads a ToolError. Any other exception goes to the log.
    if (found.length === 0) throw new ToolError(`No note has "${query}".`, { hint: 'Try a shorter word.' });
    return { notes: found.slice(0, settings.NOTES_MAX_RESULTS) };
  },
});
