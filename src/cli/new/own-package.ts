import { createRequire } from 'node:module';
import { dirname } from 'node:path';

/** Where this copy of mcpwright is: in some node_modules, or a checkout. */
export const OWN_FOLDER: string = dirname(createRequire(import.meta.url).resolve('mcpwright/package.json'));
