import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const source = (path) => fileURLToPath(new URL(`src/${path}`, import.meta.url));

const project = ({ setupFiles = [], ...test }) => ({
  resolve: {
    alias: [
      { find: /^mcpwright$/, replacement: source('index.ts') },
      { find: /^mcpwright\/(guards|servers|testing)$/, replacement: source('$1/index.ts') },
    ],
  },
  test: {
    setupFiles: ['test/support/isolate.ts', ...setupFiles],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000 } },
    ...test,
  },
});

export default defineConfig({
  test: {
    globalSetup: 'test/support/build.ts',
    // The tests spend half their time waiting on child processes and timers. The cap spares the databases' memory.
    maxWorkers: Math.min(2 * availableParallelism(), 12),
    projects: [
      project({ name: 'main', include: ['test/**/*.test.ts'] }),
      // The tests that use a store again, with each store that they name kept in PostgreSQL.
      project({
        name: 'postgres',
        include: ['test/{guards,servers/todo}/*.test.ts', 'test/store/store.test.ts'],
        exclude: ['test/guards/{approval-question,jwt,redaction,redactor,telemetry}.test.ts'],
        globalSetup: 'test/store/on-postgres/server.ts',
        setupFiles: ['test/store/on-postgres/setup.ts'],
      }),
    ],
  },
});
