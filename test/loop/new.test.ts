import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { packageNameFrom } from '../../src/cli/new/names.ts';
import { lacksTerminal, startInTerminal } from '../cli/terminal.ts';
import { runCli } from '../support/cli.ts';
import { fromRoot, tempFolder } from '../support/files.ts';

const packageIn = (folder: string) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
const VENDORED = `file:vendor/mcpwright-${manifest.version}.tgz`;

test('a new project has a server that answers, and its own copy of this mcpwright', async () => {
  const cwd = tempFolder({ 'My Notes/LICENSE': 'Mine.', 'My Notes/.env': '\ufeffNOTES_MAX_RESULTS=1\r\n' });
  const project = join(cwd, 'My Notes');
  const made = await runCli(
    ['new', 'My Notes', '--yes', '--no-install', '--description', '<b>"笔记"</b> $&'],
    { cwd },
  );
  expect(made.code).toBe(0);
  expect(made.stdout).toMatch(/cd ['"]My Notes['"]\n {2}npm install/);
  expect(readdirSync(project)).toEqual(
    expect.arrayContaining(['.gitignore', '.env.example', 'LICENSE', 'test']),
  );
  expect(readFileSync(join(project, 'README.md'), 'utf8')).toContain('# my-notes\n\n\\<b\\>"笔记"');
  expect(packageIn(project)).toMatchObject({
    description: '<b>"笔记"</b> $&',
    devDependencies: { mcpwright: VENDORED },
  });
  expect(existsSync(join(project, VENDORED.slice('file:'.length)))).toBe(true);

  const args = ['call', 'search_notes', 'query=minutes', '--on', 'src/server.ts', '--json'];
  expect(JSON.parse((await runCli(args, { cwd: project })).stdout).structuredContent.notes).toHaveLength(1);
  const misset = await runCli(args, { cwd: project, env: { NOTES_MAX_RESULTS: 'many' } });
  expect(misset.stderr).toContain('NOTES_MAX_RESULTS');
});

test('no file is overwritten, and none is added beside one that is in the way', async () => {
  const cwd = tempFolder({ 'README.md': 'Mine.', src: 'A file.' });
  const { code, stderr } = await runCli(['new', '.', '--yes', '--no-install'], { cwd });
  expect(code).toBe(2);
  expect(stderr).toContain('already has README.md, src.');
  expect(readdirSync(cwd)).toEqual(['README.md', 'src']);
  expect(readFileSync(join(cwd, 'README.md'), 'utf8')).toBe('Mine.');
});

test.each([
  [`https://registry.example/mcpwright/-/mcpwright-${manifest.version}.tgz`, `^${manifest.version}`],
  ['git+ssh://git@git.example/a/mcpwright.git#0123abc', 'git+ssh://git@git.example/a/mcpwright.git#0123abc'],
  ['https://files.example/mcpwright.tgz', 'https://files.example/mcpwright.tgz'],
  ['git+https://a-token@git.example/a/mcpwright.git#0123abc', VENDORED],
])('a copy that came from %s gives the dependency %s', (resolved, expected) => {
  const record = { packages: { 'node_modules/mcpwright': { resolved } } };
  const cwd = tempFolder({ 'node_modules/.package-lock.json': JSON.stringify(record) });
  const copy = join(cwd, 'node_modules/mcpwright');
  mkdirSync(copy);
  for (const name of ['package.json', ...manifest.files])
    cpSync(fromRoot(name), join(copy, name), { recursive: true });
  symlinkSync(fromRoot('node_modules'), join(copy, 'node_modules'), 'junction');
  spawnSync(process.execPath, [join(copy, 'dist/cli.js'), 'new', 'notes', '--no-install'], { cwd });
  expect(packageIn(join(cwd, 'notes')).devDependencies.mcpwright).toBe(expected);
});

test.skipIf(lacksTerminal())(
  'on a terminal it asks, and asks again after a name that npm would refuse',
  async () => {
    const cwd = tempFolder();
    const { answer, waitFor, exited } = startInTerminal(['new', '笔记'], { cwd });
    await answer('Package name (mcp-server): ', 'My Notes');
    await waitFor('is not a package name');
    await answer('Package name', '@acme/notes');
    await answer('Description', '');
    await answer('npm install', '否');
    expect(await exited).toBe(0);
    expect(packageIn(join(cwd, '笔记'))).toMatchObject({
      name: '@acme/notes',
      bin: { notes: 'dist/index.mjs' },
    });
    expect(existsSync(join(cwd, '笔记/node_modules'))).toBe(false);
  },
);

test("a folder's name becomes one that npm takes", () => {
  const names = ['Café Menu', '_x_', 'http', 'mcpwright'].map(packageNameFrom);
  expect(names).toEqual(['cafe-menu', 'x', 'http-mcp', 'mcpwright-mcp']);
});
