// Builds the package for `npm ci`, `npm pack` and an install from git. npm also runs this for `npx mcpwright`
// in a clone, where a silent rebuild would take half a minute.
import { existsSync } from 'node:fs';

const isBuilt = existsSync(new URL('../dist/types', import.meta.url));
if (process.env.npm_command !== 'exec' || !isBuilt) {
  await import('./bundle.mjs');
  await import('./declarations.mjs');
}
