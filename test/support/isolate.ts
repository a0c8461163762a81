import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

// No test touches the data or the keys of the person who runs it.
const home = mkdtempSync(join(tmpdir(), 'mcpwright-home-'));
process.env.MCPWRIGHT_HOME = home;
for (const name of ['MCPWRIGHT_API_KEY', 'WORKSPACE', 'PORT']) delete process.env[name];
afterAll(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
