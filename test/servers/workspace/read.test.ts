import { appendFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { has, isWindows, openWorkspace, privateKey } from './support.ts';

const numbered = (count, ending = '\n') =>
  Array.from({ length: count }, (_, n) => `第${n + 1}行${ending}`).join('');
const withoutNote = (page) => page.replace(/\n\[[^\n]*\]$/, '');

/** Follows the notes to the end of a file. */
async function readAll(ok, args) {
  const pages: string[] = [];
  for (let next = {}; next; ) {
    const page = await ok('read_file', { ...args, ...next });
    const [, offset, column = 0] = /pass offset (-?\d+)(?: and column (\d+))?\.\]$/.exec(page) ?? [];
    pages.push(withoutNote(page));
    next = offset && { offset: Number(offset), column: Number(column) };
  }
  return pages;
}

describe('read_file', () => {
  test('gives a short file as it is, and says when one is empty', async () => {
    const { ok } = await openWorkspace({ 'src/你好.py': 'print("你好")\n', empty: '' });
    expect(await ok('read_file', { path: 'src/你好.py' })).toBe('print("你好")\n');
    expect(await ok('read_file', { path: 'src\\你好.py' })).toBe('print("你好")\n');
    expect(await ok('read_file', { path: 'empty' })).toBe('[The file is empty.]');
  });

  test.each(['utf-8', 'utf-16le', 'utf-16be'])(
    'pages through %s with a BOM, and reaches its tail',
    async (encoding) => {
      // In UTF-16 these characters hold the bytes of a newline at an odd place.
      const text = `\u0a05\u4e00\u0a05\u4e0a\n${numbered(30_000, '\r\n')}`;
      const { ok, refused } = await openWorkspace({ log: iconv.encode(text, encoding, { addBOM: true }) });
      expect((await readAll(ok, { path: 'log', limit: 100_000 })).join('')).toBe(text);
      expect(withoutNote(await ok('read_file', { path: 'log', offset: 20_001, limit: 1 }))).toBe(
        '第20000行\r\n',
      );
      expect(withoutNote(await ok('read_file', { path: 'log', offset: -2 }))).toBe(
        '第29999行\r\n第30000行\r\n',
      );
      expect((await readAll(ok, { path: 'log', offset: -30_005, limit: 100_000 })).join('')).toBe(text);
      expect(await refused('read_file', { path: 'log', offset: 30_002 })).toContain('only 30001 lines');
    },
  );

  test('gives a line longer than a page in parts', async () => {
    const text = `first\n${JSON.stringify(Array.from({ length: 20_000 }, (_, n) => `值😀${n}`))}\nlast`;
    const { ok } = await openWorkspace({ 'data.json': text });
    const pages = await readAll(ok, { path: 'data.json' });
    expect(pages.length).toBeGreaterThan(5);
    expect(pages.join('')).toBe(text);
  });

  test('reads the first page and the tail of a 500 MB file without loading it', async () => {
    const { ok, root } = await openWorkspace({ 'big.log': numbered(20_000) });
    truncateSync(join(root, 'big.log'), 500_000_000);
    appendFileSync(join(root, 'big.log'), '\nthe end\n');
    const before = process.resourceUsage().maxRSS;
    expect(await ok('read_file', { path: 'big.log' })).toMatch(/^第1行\n.*第2000行\n\n.*offset 2001\.\]$/s);
    expect(await ok('read_file', { path: 'big.log', offset: -1 })).toMatch(/^the end\n/);
    expect(process.resourceUsage().maxRSS - before).toBeLessThan(100_000);
  });

  test('names the cause for GBK text, and reads it once told', async () => {
    const { ok, refused } = await openWorkspace({
      'gbk.txt': iconv.encode('你好，世界\n', 'gbk'),
      'plain.txt': 'text',
    });
    expect(await refused('read_file', { path: 'gbk.txt' })).toMatch(/not valid UTF-8.*"encoding".*gb18030/);
    expect(await ok('read_file', { path: 'gbk.txt', encoding: 'GB18030' })).toBe('你好，世界\n');
    for (const encoding of ['klingon', 'base64', 'hex', 'utf-16le']) {
      expect(await refused('read_file', { path: 'plain.txt', encoding })).toContain('not an encoding');
    }
  });

  test('gives images as images and other binaries as base64', async () => {
    const png = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');
    const zip = Buffer.from('504b03040000ff', 'hex');
    const { call } = await openWorkspace({ 'logo.dat': png, 'a.zip': zip });
    expect((await call('read_file', { path: 'logo.dat' })).content).toEqual([
      { type: 'image', mimeType: 'image/png', data: png.toString('base64') },
    ]);
    expect((await call('read_file', { path: 'a.zip' })).content[1].resource).toEqual({
      uri: 'file://workspace/a.zip',
      mimeType: 'application/zip',
      blob: zip.toString('base64'),
    });
  });

  test('says what to do about a typo and a folder', async () => {
    const { refused } = await openWorkspace({ 'src/main.py': '' });
    expect(await refused('read_file', { path: 'src/mian.py' })).toContain('Did you mean "main.py"?');
    expect(await refused('read_file', { path: 'src' })).toContain('list_directory');
  });

  test.skipIf(isWindows)('does not wait on a pipe', async () => {
    const { refused, root } = await openWorkspace();
    has('mkfifo', join(root, 'pipe'));
    expect(await refused('read_file', { path: 'pipe' })).toContain('not a file');
  });
});

describe('a private key in an ordinary file', () => {
  const { pem, lines } = privateKey();
  const files = {
    'deploy.yaml': `name: app\nkey: |\n${pem.replace(/^(?=.)/gm, '  ')}port: 80\n`,
    'Key.java': pem.replace(/.+/g, '    "$&\\n" +'),
    'account.json': JSON.stringify({ about: 'x '.repeat(17_600), key: pem }),
  };
  const expectHidden = (text) => {
    for (const line of lines) expect(text).not.toContain(line.slice(0, 20));
    for (const line of lines) expect(text).not.toContain(line.slice(-20));
  };

  test('is not handed out line by line, or from the middle of a line', async () => {
    const { ok } = await openWorkspace(files);
    for (const path of ['deploy.yaml', 'Key.java']) {
      expectHidden((await readAll(ok, { path, limit: 1 })).join(''));
      expectHidden(await ok('read_file', { path, offset: -9, limit: 3, column: 30 }));
    }
    expectHidden((await readAll(ok, { path: 'account.json' })).join(''));
    expect(await ok('read_file', { path: 'deploy.yaml', offset: -1 })).toContain('port: 80');
  });

  test('is not handed out by a search or a diff', async () => {
    const { ok } = await openWorkspace(files);
    for (const pattern of [lines[9].slice(5, 15), lines.at(-1).slice(0, 8)]) {
      const found = await ok('search_files', { pattern, context: 3 });
      expect(found).toContain('account.json:1:');
      expectHidden(found);
    }
    expectHidden(
      await ok('edit_file', { path: 'deploy.yaml', oldText: lines[9], newText: '', dryRun: true }),
    );
  });

  test('is not overwritten by its own mask', async () => {
    const { ok, refused, text } = await openWorkspace({
      ...files,
      'app.py': `TOKEN = "ghp_${'a1B2'.repeat(9)}"\n`,
    });
    for (const args of [{ path: 'deploy.yaml', offset: 9, limit: 2 }, { path: 'app.py' }]) {
      const before = text(args.path);
      const content = await ok('read_file', args);
      expect(await refused('write_file', { path: args.path, content })).toMatch(/mask/);
      expect(text(args.path)).toBe(before);
    }
    await ok('edit_file', { path: 'app.py', oldText: 'TOKEN', newText: 'GITHUB_TOKEN' });
    expect(text('app.py')).toBe(`GITHUB_TOKEN = "ghp_${'a1B2'.repeat(9)}"\n`);
  });

  test('is told from a certificate, and from code that names the markers', async () => {
    const certificate = pem.replaceAll('PRIVATE KEY', 'CERTIFICATE');
    const code =
      'const start = "-----BEGIN PRIVATE KEY-----";\nconst finish = "-----END PRIVATE KEY-----";\n';
    const { ok } = await openWorkspace({ 'ca.crt': certificate, 'pem.js': code });
    expect(await ok('read_file', { path: 'ca.crt' })).toBe(certificate);
    expect(await ok('read_file', { path: 'pem.js' })).toBe(code);
  });
});
