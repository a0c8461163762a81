import childProcess from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { beforeEach, inject, vi } from 'vitest';

/** These read or spoil the SQLite file itself. */
const SQLITE_ONLY = [
  /is refused and left as it is/,
  /keep no token in the store/,
  /key is kept as a hash/,
  /store cannot keep the rest/,
];

beforeEach(({ task, skip }) => {
  if (!inject('postgres') || SQLITE_ONLY.some((name) => name.test(task.name))) skip();
});

/** Each SQLite file stands for a schema, so that those who share the one share the other. */
function urlFor(file = join(process.env.MCPWRIGHT_HOME as string, 'store.db')) {
  const name = createHash('sha1').update(file === ':memory:' ? randomUUID() : file);
  return `${inject('postgres')}?schema=s${name.digest('hex').slice(0, 20)}`;
}

vi.mock('../../../src/store/store.ts', async (original) => {
  const real = await original<typeof import('../../../src/store/store.ts')>();
  return {
    ...real,
    createStore: (options?) => real.createStore({ ...options, location: urlFor(options?.location) }),
  };
});

// Patched in place, so that the processes that libraries start get it too.
const { spawn } = childProcess;
vi.spyOn(childProcess, 'spawn').mockImplementation((program, args, options) => {
  const env = options?.env ?? process.env;
  const MCPWRIGHT_STORE = env.MCPWRIGHT_HOME && urlFor(join(env.MCPWRIGHT_HOME, 'store.db'));
  return spawn(program, args, { ...options, env: { ...env, MCPWRIGHT_STORE } });
});
syncBuiltinESMExports();
