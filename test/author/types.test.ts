import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { fromRoot } from '../support/files.ts';

test('types are inferred from schemas and templates, and the examples compile', () => {
  const check = () =>
    execFileSync(
      process.execPath,
      [fromRoot('node_modules/typescript/bin/tsc'), '-p', fromRoot('test/fixtures/types')],
      { stdio: 'inherit' },
    );
  expect(check).not.toThrow();
}, 180_000);
