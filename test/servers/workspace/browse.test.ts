import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { globFilter } from '../../../src/servers/workspace/glob.ts';
import { textOf } from '../../../src/testing/index.ts';
import { openWorkspace } from './support.ts';

const project = {
  '.gitignore': 'dist/\n*.gen.py\n',
  'src/main.py': 'import os\n# TODO (a.b)\nprint("你好")\n',
  'src/Util.PY': 'todo\r\n',
  'src/api.gen.py': 'TODO',
  'dist/out.py': 'TODO',
  'docs/-notes.md': '--todo axb',
  'app/(shop)/[id]/+page.ts': 'page',
};

describe('search_files', () => {
  test('is literal, ignores case and honours .gitignore, also with a file pattern', async () => {
    const { ok } = await openWorkspace(project);
    expect(await ok('search_files', { pattern: 'todo', file_pattern: '*.py' })).toBe(
      'src/Util.PY:1:todo\nsrc/main.py:2:# TODO (a.b)',
    );
    expect(await ok('search_files', { pattern: 'a.b' })).toBe('src/main.py:2:# TODO (a.b)');
    expect(await ok('search_files', { pattern: '--todo' })).toBe('docs/-notes.md:1:--todo axb');
  });

  test('takes regular expressions, case, context and an encoding', async () => {
    const { ok, refused } = await openWorkspace({ ...project, gbk: iconv.encode('name = 世界', 'gbk') });
    expect(
      await ok('search_files', { pattern: 'TOD[O]', regex: true, caseSensitive: true, context: 1 }),
    ).toBe('src/main.py-1-import os\nsrc/main.py:2:# TODO (a.b)\nsrc/main.py-3-print("你好")');
    expect(await refused('search_files', { pattern: '(', regex: true })).toContain('unclosed group');
    expect(await ok('search_files', { pattern: 'name' })).toContain('not UTF-8');
    expect(await ok('search_files', { pattern: '世界' })).toContain('gb18030');
  });

  test('says which files it cannot match when encodings are mixed', async () => {
    const { ok } = await openWorkspace({ gbk: iconv.encode('a = 世界', 'gbk'), utf: 'b = 世界', plain: 'c' });
    const lines = async (args) => (await ok('search_files', args)).split('\n');
    const [asUtf8, asGbk] = [
      /^\[.*again with the "encoding" gb18030/,
      /^\[.*UTF-8 files is missed or garbled/,
    ];
    for (const args of [{ pattern: '世界' }, { pattern: '\\p{Han}{2}$', regex: true }])
      expect(await lines(args)).toEqual(['utf:1:b = 世界', expect.stringMatching(asUtf8)]);
    const encoding = 'gb18030';
    expect(await lines({ pattern: '世界', encoding })).toEqual([
      'gbk:1:a = 世界',
      expect.stringMatching(asGbk),
    ]);
    expect((await lines({ pattern: 'b =', encoding })).at(-1)).toMatch(asGbk);
    expect(await lines({ pattern: 'c', encoding })).toEqual(['plain:1:c']);
  });

  test('says when it is cut, and shows the match in a long line', async () => {
    const { ok } = await openWorkspace({
      many: 'hit\n'.repeat(5000),
      min: `${'字 '.repeat(50_000)}needle ${'x '.repeat(50_000)}`,
    });
    expect((await ok('search_files', { pattern: 'hit' })).split('\n').slice(99)).toEqual([
      'many:100:hit',
      expect.stringContaining('[Cut:'),
    ]);
    expect(await ok('search_files', { pattern: 'needle' })).toMatch(/^min:1:….{100,200}needle.{100,200}…$/);
  });

  test('does not gather a whole dump of private keys in order to mask them', async () => {
    const line = `-----BEGIN PRIVATE KEY----- ${'x'.repeat(1000)}\n`;
    const { ok, refused } = await openWorkspace({ dump: `needle\n${line.repeat(17_000)}`, a: 'needle' });
    expect(await refused('search_files', { pattern: 'needle' })).toContain('file_pattern');
    expect(await ok('search_files', { pattern: 'needle', file_pattern: '!dump' })).toBe('a:1:needle');
  });
});

describe('find_files and list_directory', () => {
  test('find by glob or by a part of the name, in pages', async () => {
    const { ok } = await openWorkspace(project);
    const find = (pattern, more?) => ok('find_files', { pattern, ...more });
    for (const pattern of ['*.py', '**/*.py', 'src/*.py', './src/', '*.{py,rb}', '*.{py}', 'src\\*.py'])
      expect(await find(pattern)).toBe('src/Util.PY\nsrc/main.py');
    expect(await find('main')).toBe('src/main.py');
    for (const pattern of ['app/(shop)/[id]/+*', '**/\\[id\\]/*'])
      expect(await find(pattern)).toBe('app/(shop)/[id]/+page.ts');
    expect(await find('*.py', { limit: 1 })).toBe(
      'src/Util.PY\n[Cut: files 1-1 of 2. For more, pass offset 1.]',
    );
    expect(await find('*.py', { offset: 1, path: 'src' })).toBe('src/main.py');
  });

  test("take the root's path off the front of a glob, and nowhere else", async () => {
    const { ok, root } = await openWorkspace({ 'a.ts': '', '{{name}}/b.ts': '' });
    expect(await ok('find_files', { pattern: join(root.toUpperCase(), '*.ts') })).toBe('a.ts');
    expect(await ok('find_files', { pattern: '{{name}}/*' })).toBe('{{name}}/b.ts');
    expect(globFilter('src/app/*.ts', '.', '/app').matches('src/app/page.ts')).toBe(true);
  });

  test('find a name that is typed in full-width letters', async () => {
    const { ok } = await openWorkspace({ 'ＲＥＡＤＭＥ.md': '', other: '' });
    expect(await ok('find_files', { pattern: 'readme' })).toBe('ＲＥＡＤＭＥ.md');
  });

  test('list a folder with sizes, and mark what is protected', async () => {
    const { ok } = await openWorkspace({ 'z/a': '', b: '12', '.env': 'hush' });
    expect(await ok('list_directory')).toBe('z/\n.env (protected)\nb (2 bytes)');
  });

  test('an NFD name asked for in NFC is found by every tool', async () => {
    const path = 'résumé/한글.txt';
    const { ok, root } = await openWorkspace({ [path.normalize('NFD')]: 'one' });
    await ok('write_file', { path, content: 'two' });
    expect(await ok('read_file', { path })).toBe('two');
    expect(readdirSync(root, { recursive: true })).toHaveLength(2);
    for (const pattern of ['한글', 'résumé/*.txt'])
      expect((await ok('find_files', { pattern })).normalize()).toBe(path);
    expect(
      (await ok('search_files', { pattern: 'two', file_pattern: '한글.*', path: 'résumé' })).normalize(),
    ).toBe(`${path}:1:two`);
  });
});

describe('resources', () => {
  test('the tree has four levels, without what is generated or ignored', async () => {
    const files = [
      'a/b/c/d/e.txt',
      'a/x.py',
      'a/__pycache__/x.pyc',
      'node_modules/m/i.js',
      '.git/HEAD',
      'dist/out.js',
      '.env',
    ];
    const { client, root } = await openWorkspace({
      ...Object.fromEntries(files.map((path) => [path, ''])),
      '.gitignore': 'dist',
    });
    mkdirSync(join(root, 'empty'));
    const lines = textOf(await client.readResource({ uri: 'workspace://tree' })).split('\n');
    expect(lines.slice(1)).toEqual([
      '  a/',
      '    b/',
      '      c/',
      '        d/',
      '    x.py',
      '  empty/',
      '  .gitignore',
    ]);
  });

  test('files have MIME types, and are listed in pages and completed', async () => {
    const many = Object.fromEntries(Array.from({ length: 1100 }, (_, n) => [`z/${n}.txt`, '']));
    const { client } = await openWorkspace({
      ...many,
      'src/a #1 100%.ts': 'let a',
      'a.png': Buffer.from([0, 1]),
    });
    const first = await client.request({ method: 'resources/list', params: {} });
    const second = await client.request({ method: 'resources/list', params: { cursor: first.nextCursor } });
    expect([first.resources.length, second.resources.length, second.nextCursor]).toEqual([
      1001,
      102,
      undefined,
    ]);
    const read = async ({ uri }) => (await client.readResource({ uri })).contents[0];
    expect(await read(first.resources[1])).toMatchObject({ mimeType: 'image/png', blob: 'AAE=' });
    expect(await read(first.resources[2])).toMatchObject({ mimeType: 'text/x-typescript', text: 'let a' });
    await expect(read({ uri: 'file://workspace/nothing' })).rejects.toThrow('nothing');
    const ref = { type: 'ref/resource', uri: 'file://workspace/{path}' };
    expect(
      (await client.complete({ ref, argument: { name: 'path', value: 'SRC/' } })).completion.values,
    ).toEqual(['src/a #1 100%.ts']);
  });

  test("subscribers hear of another program's changes", async () => {
    const { client, root } = await openWorkspace({ 'src/a.txt': '' }, { era: '2025' });
    const heard = new Set();
    client.setNotificationHandler(
      'notifications/resources/updated',
      ({ params }) => void heard.add(params.uri),
    );
    const uris = ['file://workspace/src/a.txt', 'workspace://tree'];
    for (const uri of uris) await client.subscribeResource({ uri });
    let round = 0;
    const changeAndListen = () => {
      writeFileSync(join(root, 'src/a.txt'), String(++round));
      writeFileSync(join(root, `src/${round}.txt`), '');
      return [...heard].sort();
    };
    await expect.poll(changeAndListen).toEqual(uris);
  });
});

test('prompts embed the file', async () => {
  const { client } = await openWorkspace(project);
  const get = (name, more?) => client.getPrompt({ name, arguments: { file_path: 'src/main.py', ...more } });
  const review = await get('code_review', { focus: 'security' });
  expect(review.messages[0].content.text).toContain('injection');
  expect(review.messages[1].content.resource).toEqual({
    uri: 'file://workspace/src/main.py',
    mimeType: 'text/x-python',
    text: project['src/main.py'],
  });
  expect(textOf(await get('explain_code'))).toContain('print("你好")');
  expect(textOf(await get('generate_tests', { test_framework: 'pytest' }))).toContain('with pytest');
  await expect(get('code_review', { focus: 'speed' })).rejects.toThrow('readability');
  await expect(get('explain_code', { file_path: 'src/mian.py' })).rejects.toThrow('main.py');
});
