import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, parse } from 'node:path';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { isWindowsAlias } from '../../../src/servers/project/real-path.ts';
import { textOf } from '../../../src/testing/index.ts';
import { runCli } from '../../support/cli.ts';
import { tempFolder } from '../../support/files.ts';
import { isWindows, openWorkspace } from './support.ts';

afterEach(() => void vi.unstubAllEnvs());

describe('the root', () => {
  test('is never the home folder or / unless it is named', async () => {
    const home = tempFolder({ 'note.txt': 'mine' });
    const env = { HOME: home, USERPROFILE: home };
    const read = ['call', 'read_file', 'path=note.txt', '--on', 'workspace'];
    const [atHome, atTop, named] = await Promise.all([
      runCli(read, { cwd: home, env }),
      runCli(read, { cwd: parse(home).root, env }),
      runCli([...read, '--root', home], { env }),
    ]);
    expect(atHome).toMatchObject({ code: 2, stderr: expect.stringMatching(/home folder.*--root/s) });
    expect(atTop).toMatchObject({ code: 2, stderr: expect.stringContaining('top of the file system') });
    expect(named.stdout).toContain('mine');
  });

  test.skipIf(isWindows)(
    'is the ceiling for any path, whatever links there are and whatever the client offers',
    async () => {
      const top = tempFolder({ 'root/dir/file': 'inside', 'root-2/file': 'OUTSIDE', file: 'OUTSIDE' });
      const root = join(top, 'root');
      const links = {
        up: '..',
        out: '../file',
        dangling: '../made',
        loop: 'loop',
        'dir/back': '..',
        abs: join(top, 'root-2'),
      };
      for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));
      const { call, ok, refused } = await openWorkspace({}, { root, roots: [pathToFileURL(top).href] });
      expect(await ok('read_file', { path: join(root, 'dir/back/dir/file') })).toBe('inside');
      expect(await refused('read_file', { path: 'out' })).toContain('outside the workspace');

      const part = fc.constantFrom(
        '..',
        '.',
        '',
        'dir',
        'file',
        'root',
        'root-2',
        'back',
        '%2e%2e',
        '\0',
        ...Object.keys(links),
      );
      const path = fc
        .tuple(
          fc.constantFrom('', `${top}/`, `${root}/`),
          fc.array(part, { minLength: 1, maxLength: 4 }),
          fc.constantFrom('/', '\\'),
        )
        .map(([start, parts, slash]) => start + parts.join(slash));
      const property = fc.asyncProperty(path, async (given) => {
        const results = [
          await call('read_file', { path: given }),
          await call('write_file', { path: given, content: 'written' }),
          await call('move_file', { source: 'dir/file', destination: given }),
        ];
        expect(results.map(textOf).join()).not.toMatch(/OUTSIDE|unexpected error/);
        expect([readdirSync(top), readdirSync(join(top, 'root-2'))]).toEqual([
          ['file', 'root', 'root-2'],
          ['file'],
        ]);
        for (const file of ['file', 'root-2/file'])
          expect(readFileSync(join(top, file), 'utf8')).toBe('OUTSIDE');
        if (!results[2].isError) await ok('undo');
      });
      await fc.assert(property, { seed: 4, numRuns: 200 });
      expect(await ok('search_files', { pattern: 'OUTSIDE' })).toContain('No matches');
      await ok('delete_file', { path: 'out' });
      expect(existsSync(join(top, 'file'))).toBe(true);
    },
  );

  test('knows the names that Windows takes for something else', () => {
    expect(
      ['.env.', '.env ', '.env::$DATA', 'a/NUL', 'com1.txt', '.git./config'].filter(
        (path) => !isWindowsAlias(path),
      ),
    ).toEqual([]);
    expect(['console.ts', 'src/.env.example', '文档/说明 1.md'].filter(isWindowsAlias)).toEqual([]);
  });
});

describe('protected files', () => {
  const secrets = [
    '.env',
    'api/.env.production',
    'B/.ENV',
    'id_ed25519',
    'tls/server.key',
    '.aws/config',
    '.git/config',
    '.npmrc',
  ];

  test('are neither read nor written through any tool, resource or prompt', async () => {
    const { client, ok, refused, text } = await openWorkspace({
      ...Object.fromEntries(secrets.map((path) => [path, 'hush'])),
      a: 'a',
    });
    for (const path of [...secrets, '.G\u200cIT/config']) {
      const refusals = await Promise.all([
        refused('read_file', { path }),
        refused('search_files', { pattern: 'h', path }),
        refused('write_file', { path, content: 'x' }),
        refused('edit_file', { path, oldText: 'hush', newText: 'x', dryRun: true }),
        refused('move_file', { source: path, destination: 'plain.txt' }),
        refused('move_file', { source: 'a', destination: path }),
        refused('delete_file', { path }),
        client.readResource({ uri: `file://workspace/${encodeURIComponent(path)}` }).catch(String),
        client.getPrompt({ name: 'explain_code', arguments: { file_path: path } }).catch(String),
      ]);
      for (const refusal of refusals) expect(refusal).toContain('is protected');
    }
    expect(await ok('search_files', { pattern: 'hush', file_pattern: '*' })).toContain('No matches');
    expect(await refused('delete_file', { path: 'api', recursive: true })).toContain(
      'api/.env.production is protected',
    );
    expect((await client.listResources()).resources.map(({ name }) => name)).toEqual(['tree', 'a']);
    expect(secrets.map(text)).toEqual(secrets.map(() => 'hush'));
  });

  test.skipIf(isWindows)('stay so behind a link', async () => {
    const { refused, root } = await openWorkspace({ '.env': 'hush', '.git/config': 'hush' });
    symlinkSync('.env', join(root, 'notes'));
    symlinkSync('.git', join(root, 'meta'));
    expect(await refused('read_file', { path: 'notes' })).toContain('is protected');
    expect(await refused('write_file', { path: 'meta/hooks/pre-commit', content: '' })).toContain(
      'is protected',
    );
  });

  test('do not include examples and look-alikes, and the settings have the last word', async () => {
    const plain = [
      '.env.example',
      'id_rsa.pub',
      '.env/lib/site.py',
      'credentials/form.ts',
      '.gitignore',
      'test/certs/a.pem',
    ];
    const files = Object.fromEntries([...plain, 'hr/pay.csv'].map((path) => [path, 'fine']));
    const { ok, refused } = await openWorkspace(files, {
      settings: { protect: ['hr/'], unprotect: ['test/certs/*'] },
    });
    for (const path of plain) expect(await ok('read_file', { path })).toBe('fine');
    expect(await refused('read_file', { path: 'hr/pay.csv' })).toContain('is protected');
  });

  test('include the data folder, even inside the root', async () => {
    const root = tempFolder({ 'var/data/store.db': 'hush' });
    vi.stubEnv('MCPWRIGHT_HOME', join(root, 'var/data'));
    const { ok, refused } = await openWorkspace({}, { root, settings: { unprotect: ['*'] } });
    expect(await refused('read_file', { path: 'var/data/store.db' })).toContain('is protected');
    expect(await refused('move_file', { source: 'var', destination: 'open' })).toContain('is protected');
    expect(await ok('search_files', { pattern: 'hush' })).toContain('No matches');
  });

  test('that decide what runs are read only, and loaded modules need approval', async () => {
    const host = (root) => ({
      configFiles: [join(root, 'tools.json')],
      moduleFiles: [join(root, 'lib/stock.ts')],
    });
    const files = { 'tools.json': '{}', 'lib/stock.ts': 'old', 'draft/settings.json': '{}' };
    const { ok, refused, questions, root, text } = await openWorkspace(files, { host });
    expect(await ok('read_file', { path: 'tools.json' })).toBe('{}');
    for (const path of [
      'tools.json',
      'mcpwright.json',
      '.mcp.json',
      '.cursor/mcp.json',
      '.VSCode/MCP.json',
      '.git/hooks/pre-commit',
    ]) {
      expect(await refused('write_file', { path, content: 'x' })).toContain('is protected');
    }
    expect(await refused('move_file', { source: 'draft', destination: '.claude' })).toContain('is protected');
    await refused('write_file', { path: 'lib/stock.ts', content: 'new' });
    await refused('move_file', { source: 'lib', destination: 'old' });
    expect(questions).toEqual(
      [1, 2].map(() => expect.stringContaining('lib/stock.ts is code that this toolchain loads')),
    );
    await (await openWorkspace({}, { root, host, approves: true })).ok('write_file', {
      path: 'lib/stock.ts',
      content: 'new',
    });
    expect(text('lib/stock.ts')).toBe('new');
  });
});
