import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** Where this copy of mcpwright is: in some node_modules, or a checkout. It throws in a packed server. */
export function ownFolder(): string {
  return dirname(createRequire(import.meta.url).resolve('mcpwright/package.json'));
}

/** The command line of this copy. */
export function ownScript(): string {
  return join(ownFolder(), 'dist', 'cli.js');
}
