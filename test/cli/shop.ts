import { readFileSync } from 'node:fs';
import { fromRoot, tempFolder } from '../support/files.ts';

/** A folder with a lone shop.ts in it: no package.json and nothing installed. */
export const shopFolder = (files: Record<string, string> = {}) =>
  tempFolder({ 'shop.ts': readFileSync(fromRoot('test/cli/fixtures/shop.ts')), ...files });
