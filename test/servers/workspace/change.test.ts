import {
  chmodSync,
  existsSync,
  linkSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  watch,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { aroundTool } from '../../../src/core/around.ts';
import { workspace } from '../../../src/servers/workspace/index.ts';
import { tempFolder } from '../../support/files.ts';
import { isWindows, openWorkspace, startWorkspace, talkTo } from './support.ts';

describe('edit_file', () => {
  test('says when other hard links keep the old content', async () => {
    const { ok, text, root } = await openWorkspace({ a: 'old' });
    linkSync(join(root, 'a'), join(root, 'b'));
    expect(await ok('edit_file', { path: 'a', oldText: 'old', newText: 'new' })).toContain('hard links');
    expect([text('a'), text('b')]).toEqual(['new', 'old']);
  });

  test('returns a diff, takes $& literally, and writes nothing in a dry run', async () => {
    const { ok, text } = await openWorkspace({ 'a.txt': '1\n2\n3\n4\n5\nprice\n7\n' });
    const edit = { path: 'a.txt', oldText: 'price', newText: "$& $1 $$ $'" };
    expect(await ok('edit_file', { ...edit, dryRun: true })).toContain(
      "@@ -3,5 +3,5 @@\n 3\n 4\n 5\n-price\n+$& $1 $$ $'\n 7",
    );
    expect(text('a.txt')).toContain('price');
    expect(await ok('edit_file', edit)).toContain('-price');
    expect(text('a.txt')).toBe("1\n2\n3\n4\n5\n$& $1 $$ $'\n7\n");
  });

  test('refuses text that is empty, absent or there twice, with the count', async () => {
    const { ok, refused, text } = await openWorkspace({ a: 'x = 1\nx = 1\n\taaa\n' });
    const edit = (oldText) => refused('edit_file', { path: 'a', oldText, newText: 'y' });
    expect(await edit('')).toContain('empty');
    expect(await edit('x = 1')).toContain('matches 2 times');
    expect(await edit('aa')).toContain('matches 2 times');
    expect(await edit('    aaa')).toMatch(/matches 0 times.*other spaces/);
    await ok('edit_file', { path: 'a', oldText: 'x', newText: 'xx', replaceAll: true });
    expect(text('a')).toBe('xx = 1\nxx = 1\n\taaa\n');
  });

  test('keeps every byte outside the edit, in any encoding and with any line endings', async () => {
    const { ok, root, bytes } = await openWorkspace();
    const piece = fc
      .array(fc.constantFrom('a', ' ', '中', '文', '$&', '\\', '\n', '\r\n', '\r.'), { maxLength: 12 })
      .map((all) => all.join(''));
    const format = fc.constantFrom(
      ['utf-8', false],
      ['utf-8', true],
      ['utf-16le', true],
      ['utf-16be', true],
      ['gbk', false],
    );
    const property = fc.asyncProperty(
      piece,
      piece,
      piece,
      format,
      async (before, old, after, [encoding, addBOM]) => {
        const file = (middle) => iconv.encode(`${before}${middle}${after}`, encoding, { addBOM });
        writeFileSync(join(root, 'f'), file(`<${old}>`));
        const oldText = `<${old.replaceAll('\r\n', '\n')}>`;
        await ok('edit_file', { path: 'f', oldText, newText: '新$&', ...(!addBOM && { encoding }) });
        expect(bytes('f')).toEqual(file('新$&'));
      },
    );
    await fc.assert(property, { seed: 4, numRuns: 120 });
  });

  test.each(['utf-8', 'gb18030'])('keeps every byte of a large %s file', async (encoding) => {
    const file = (word) => iconv.encode(`${'😀中\r\n'.repeat(90_000)}${word}\r\n`, encoding);
    const { ok, bytes } = await openWorkspace({ f: file('old') });
    expect(await ok('edit_file', { path: 'f', oldText: '中\nold', newText: '中\nnew', encoding })).toContain(
      '@@ -89998,4 +89998,4 @@',
    );
    expect(bytes('f').equals(file('new'))).toBe(true);
  });

  test('gives new lines the ending of the line they are in', async () => {
    const { ok, text } = await openWorkspace({ mixed: 'a\r\nb\nc\r\nd\n' });
    await ok('edit_file', { path: 'mixed', oldText: 'a\nb\nc\nd', newText: 'a\nb\nc1\nc2\nd' });
    expect(text('mixed')).toBe('a\r\nb\nc1\r\nc2\r\nd\n');
  });

  test('keeps the bare carriage returns of an old Mac file, which read and search point out', async () => {
    const { ok, text } = await openWorkspace({ mac: 'a\rb\rc\r' });
    await ok('edit_file', { path: 'mac', oldText: 'a\nb', newText: 'a\nb1\nb2' });
    expect(text('mac')).toBe('a\rb1\rb2\rc\r');
    await ok('write_file', { path: 'mac', content: 'x\ny\n' });
    expect(text('mac')).toBe('x\ry\r');
    expect(await ok('read_file', { path: 'mac' })).toContain('carriage return');
    expect(await ok('search_files', { pattern: 'y' })).toContain('carriage return');
  });

  test('refuses to damage a GBK or binary file', async () => {
    const gbk = iconv.encode('名字 = 1\n', 'gbk');
    const { refused, bytes } = await openWorkspace({ gbk, bin: Buffer.from([49, 0, 2]) });
    const edit = { path: 'gbk', oldText: '1', newText: '😀' };
    expect(await refused('edit_file', edit)).toContain('gb18030');
    expect(await refused('write_file', { path: 'gbk', content: 'x' })).toContain('gb18030');
    expect(await refused('edit_file', { ...edit, encoding: 'gbk' })).toContain('no character "😀"');
    expect(await refused('edit_file', { ...edit, path: 'bin' })).toContain('binary');
    expect(bytes('gbk')).toEqual(gbk);
  });

  test('keeps all of 20 edits made at once by two processes', async () => {
    const lines = (word) => Array.from({ length: 20 }, (_, n) => `${word} ${n};\n`);
    const root = tempFolder({ f: lines('old').join('') });
    const servers = await Promise.all([startWorkspace(root), startWorkspace(root)]);
    const edits = lines('old').map((oldText, n) =>
      servers[n % 2].client.callTool({
        name: 'edit_file',
        arguments: { path: 'f', oldText, newText: lines('new')[n] },
      }),
    );
    expect((await Promise.all(edits)).filter(({ isError }) => isError)).toEqual([]);
    expect(readFileSync(join(root, 'f'), 'utf8')).toBe(lines('new').join(''));
  });
});

describe('write_file', () => {
  test('makes parent folders, and keeps the encoding and line endings of a file that is there', async () => {
    const utf16 = (text) => iconv.encode(text, 'utf-16le', { addBOM: true });
    const { ok, refused, text, bytes } = await openWorkspace({ 'win.txt': utf16('旧\r\n') });
    await ok('write_file', { path: 'a/b/c.txt', content: 'one\r\ntwo\n' });
    expect(text('a/b/c.txt')).toBe('one\r\ntwo\n');
    await ok('write_file', { path: 'win.txt', content: '新\n的\n' });
    expect(bytes('win.txt')).toEqual(utf16('新\r\n的\r\n'));
    expect(await refused('write_file', { path: 'win.txt/x', content: '' })).toContain(
      'is a file, not a folder',
    );
  });

  test.skipIf(isWindows)('keeps the mode, writes through a link, and respects a read-only file', async () => {
    const { ok, refused, root, text } = await openWorkspace({ 'run.sh': 'old', locked: 'old' });
    chmodSync(join(root, 'run.sh'), 0o751);
    chmodSync(join(root, 'locked'), 0o444);
    symlinkSync('run.sh', join(root, 'link'));
    await ok('write_file', { path: 'link', content: 'new' });
    expect([text('run.sh'), statSync(join(root, 'run.sh')).mode & 0o777]).toEqual(['new', 0o751]);
    expect(await refused('write_file', { path: 'locked', content: 'new' })).toContain('read-only');
  });

  test.each([
    ['creating', undefined],
    ['overwriting', 'old\n'],
  ])('killed while %s leaves the old file or the new', async (_, old) => {
    const root = tempFolder(old ? { f: old } : {});
    const { client, pid } = await startWorkspace(root);
    const content = 'a new line\n'.repeat(600_000);
    const watcher = watch(root).once('change', () => process.kill(pid, 'SIGKILL'));
    await client.callTool({ name: 'write_file', arguments: { path: 'f', content } }).catch(() => {});
    watcher.close();
    const left = existsSync(join(root, 'f')) ? readFileSync(join(root, 'f'), 'utf8') : undefined;
    expect(left === old || left === content).toBe(true);

    const next = await openWorkspace({}, { root });
    await next.ok('write_file', { path: 'f', content: 'again' });
    expect(readdirSync(root)).toEqual(['f']);
  });
});

describe('undo', () => {
  test('takes back a write, an edit, a move and a delete in turn, also after a restart', async () => {
    const first = await openWorkspace({ 'src/a.txt': 'one\r\n', 'src/deep/b.bin': Buffer.from([0, 255]) });
    await first.ok('write_file', { path: 'new/dir/c.txt', content: 'c' });
    await first.ok('edit_file', { path: 'src/a.txt', oldText: 'one', newText: 'two' });
    await first.ok('move_file', { source: 'src', destination: 'lib/code' });
    expect(await first.refused('delete_file', { path: 'lib' })).toContain('recursive');
    await first.ok('delete_file', { path: 'lib', recursive: true });
    expect(readdirSync(first.root)).toEqual(['new']);
    expect(first.questions).toEqual([]);

    const { ok, refused, root, text, bytes } = await openWorkspace({}, { root: first.root });
    for (let step = 0; step < 4; step++) await ok('undo');
    expect(readdirSync(root)).toEqual(['src']);
    expect([text('src/a.txt'), ...bytes('src/deep/b.bin')]).toEqual(['one\r\n', 0, 255]);
    expect(await refused('undo')).toContain('no change');
  });

  test.skipIf(!existsSync('/dev/shm'))(
    'brings back a deleted folder from a journal on another disk',
    async () => {
      const data = mkdtempSync('/dev/shm/mcpwright-');
      vi.stubEnv('MCPWRIGHT_HOME', data);
      onTestFinished(() => {
        vi.unstubAllEnvs();
        rmSync(data, { recursive: true });
      });
      const { ok, root, text } = await openWorkspace({ 'src/deep/a': 'one' });
      await ok('delete_file', { path: 'src', recursive: true });
      expect(readdirSync(root)).toEqual([]);
      await ok('undo');
      expect(text('src/deep/a')).toBe('one');
    },
  );

  test('finds a change by path or id, and can itself be undone', async () => {
    const { ok, text } = await openWorkspace({ a: 'a1', b: 'b1' });
    await ok('write_file', { path: 'a', content: 'a2' });
    await ok('write_file', { path: 'b', content: 'b2' });
    const [, id] = /Undo id: (\w+)/.exec(await ok('undo', { path: 'a' }));
    expect([text('a'), text('b')]).toEqual(['a1', 'b2']);
    await ok('undo', { id });
    expect(text('a')).toBe('a2');
  });

  test("leaves alone a file that has changed since, another caller's change, and one older than a week", async () => {
    const { ok, refused, root, text } = await openWorkspace({ a: 'one', b: 'one' });
    await ok('delete_file', { path: 'b' });
    await ok('write_file', { path: 'a', content: 'two' });
    writeFileSync(join(root, 'a'), 'own');
    expect(await refused('undo')).toContain('has changed since');
    expect(text('a')).toBe('own');
    expect(
      await (await openWorkspace({}, { root, caller: 'other' })).refused('undo', { path: 'b' }),
    ).toContain('no change');
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 7.1 * 86_400_000 });
    onTestFinished(() => void vi.useRealTimers());
    expect(await refused('undo', { path: 'b' })).toContain('no change');
  });

  test('move_file never overwrites, and the root cannot go', async () => {
    const { refused, text } = await openWorkspace({ a: 'a', 'dir/b': 'b' });
    expect(await refused('move_file', { source: 'a', destination: 'dir/b' })).toContain('already exists');
    expect(await refused('move_file', { source: 'dir', destination: 'dir/in' })).toContain('into itself');
    expect(await refused('delete_file', { path: '.', recursive: true })).toContain('root');
    expect([text('a'), text('dir/b')]).toEqual(['a', 'b']);
  });
});

describe('a change that cannot be journaled', () => {
  const big = 'x'.repeat(2_000_000);
  const settings = { journalMiB: 1 };

  test('needs approval', async () => {
    const wary = await openWorkspace({ big }, { settings });
    await wary.refused('delete_file', { path: 'big' });
    expect(wary.questions).toEqual([expect.stringContaining('cannot be undone')]);
    const willing = await openWorkspace({}, { root: wary.root, settings, approves: true });
    expect(await willing.ok('delete_file', { path: 'big' })).toContain('cannot be undone');
    expect(readdirSync(wary.root)).toEqual([]);
  });

  test('is not made if it became one only after the check', async () => {
    const root = tempFolder({ f: 'small' });
    const growsMeanwhile = aroundTool((_call, next) => {
      writeFileSync(join(root, 'f'), big);
      return next();
    });
    const { refused, text, questions } = await talkTo(growsMeanwhile(workspace({ root, ...settings })), root);
    expect(await refused('delete_file', { path: 'f' })).toContain('now needs approval');
    expect([text('f').length, questions]).toEqual([big.length, []]);
  });
});
