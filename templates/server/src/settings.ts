import { existsSync, readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { z } from 'mcpwright';

// Declare each of these in .env.example too.
const schema = z.object({
  NOTES_MAX_RESULTS: z.coerce.number().int().positive().default(10),
});

const file = new URL('../.env', import.meta.url);
const saved = existsSync(file) ? parseEnv(new TextDecoder().decode(readFileSync(file))) : {};
const given = Object.entries({ ...saved, ...process.env }).filter(([, value]) => value !== '');

const parsed = schema.safeParse(Object.fromEntries(given));
if (!parsed.success) throw new Error(`Check the environment or .env:\n${z.prettifyError(parsed.error)}`);

export const settings = parsed.data;
