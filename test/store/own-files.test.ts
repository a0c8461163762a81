import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lacksSandbox, openWorkspace } from '../servers/workspace/support.ts';
import { tempFolder } from '../support/files.ts';

function openAroundStore() {
  const root = tempFolder({ 'notes.txt': 'open' });
  const places = { store: join(root, 'team.db'), logFile: join(root, 'server.log') };
  return openWorkspace({}, { root, approves: true, ...places });
}

test('a store or a log inside the workspace is neither read nor written by its tools', async () => {
  const { refused } = await openAroundStore();
  for (const path of ['team.db', 'team.db-wal', 'server.log']) {
    expect(await refused('write_file', { path, content: 'x' })).toContain('is protected');
    expect(await refused('read_file', { path })).toContain('is protected');
  }
});

test.skipIf(lacksSandbox())('nor by its commands', async () => {
  const { call, text } = await openAroundStore();
  const command =
    'cat notes.txt team.db team.db-wal > seen.txt; echo scribble >> team.db; echo scribble >> server.log';
  await call('run_command', { command });
  expect(text('seen.txt')).toBe('open');
  expect(text('team.db') + text('server.log')).not.toContain('scribble');
});
