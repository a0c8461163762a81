import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { getMcpConfigForManifest } from '@anthropic-ai/mcpb';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { fromRoot, tempFolder } from '../support/files.ts';
import { saying, startAsHost } from './support.ts';

const mcpb = (...args: string[]) =>
  spawnSync(process.execPath, [fromRoot('node_modules/@anthropic-ai/mcpb/dist/cli/cli.js'), ...args]).status;
const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), 'utf8'));
const SECRET = 'only-on-this-machine-42';

const SHOP = {
  'package.json': JSON.stringify({
    name: '@acme/shop',
    version: '1.2.3',
    description: 'A long description. '.repeat(10),
    author: 'Acme <shop@acme.example>',
    repository: 'git+https://github.com/acme/shop.git',
    scripts: { postinstall: 'exit 1' },
  }),
  '.env': `SHOP_API_KEY=${SECRET}`,
  '.env.example':
    '\ufeff# Your key.\r\nSHOP_API_KEY=an-example\r\n\r\n# 货币\r\nCURRENCY="CNY"\r\n# REGION=eu\r\n',
  'data/prices.csv': 'tea,3',
  'data/server.key': SECRET,
  'node_modules/plain/package.json': '{ "name": "plain", "license": "ISC" }',
  'node_modules/plain/index.js': "exports.sep = require('path').posix.sep;",
  'src/tools/prices.ts': `import { readFileSync } from 'node:fs';
    export const prices = readFileSync(new URL('prices.csv', new URL('../../data/', import.meta.url)), 'utf8');`,
  'src/server.ts': `import { server, tool } from 'mcpwright';
    import { sep } from 'plain';
    import { prices } from './tools/prices.ts';
    console.log('Noise at load');
    if (!process.env.SHOP_API_KEY) throw new Error('Set SHOP_API_KEY.');
    const visit = tool({ description: 'Visit.', effect: 'write', async run(_, ctx) {
      const visits = await ctx.state.update('visits', (count = 0) => count + 1);
      return [prices, process.env.CURRENCY, process.env.REGION ?? 'anywhere', visits].join(sep);
    } });
    export default server({ name: 'shop', tools: { visit } });`,
};

test('a release passes the official validator, and runs as Claude Desktop starts it once the project is gone', async () => {
  const cwd = tempFolder(SHOP);
  const out = tempFolder();
  const packed = await runCli(['pack', '--out', out], { cwd });
  expect(packed.code, packed.stderr).toBe(0);
  expect(packed.stderr).toContain('server.key is not packed');
  expect(readdirSync(out)).toEqual(['acme-shop-1.2.3.mcpb', 'acme-shop-1.2.3.tgz', 'server.json']);
  rmSync(cwd, { recursive: true });

  const registry = readJson(out, 'server.json');
  expect(registry).toMatchObject({
    name: 'io.github.acme/shop',
    packages: [{ identifier: '@acme/shop', version: '1.2.3' }],
  });
  expect(registry.description.length).toBeLessThanOrEqual(100);
  expect(registry.packages[0].environmentVariables).toEqual([
    { name: 'SHOP_API_KEY', description: 'Your key.', isRequired: true, isSecret: true },
    { name: 'CURRENCY', description: '货币', isRequired: false, isSecret: false, default: 'CNY' },
    { name: 'REGION', description: 'REGION', isRequired: false, isSecret: false },
  ]);

  const extensionPath = join(out, 'extension');
  expect(mcpb('unpack', join(out, 'acme-shop-1.2.3.mcpb'), extensionPath)).toBe(0);
  expect(mcpb('validate', join(extensionPath, 'manifest.json'))).toBe(0);
  expect(readJson(extensionPath, 'package.json')).toMatchObject({ mcpName: registry.name });
  expect(readJson(extensionPath, 'package.json')).not.toHaveProperty('scripts');
  const drivers = readdirSync(join(extensionPath, 'server/node_modules/@photostructure/sqlite/prebuilds'));
  expect(drivers).toEqual(expect.arrayContaining(['darwin-arm64', 'darwin-x64', 'linux-x64', 'win32-x64']));
  expect(readFileSync(join(extensionPath, 'server/THIRD-PARTY-LICENSES.txt'), 'utf8')).toMatch(
    /# plain.*# zod/s,
  );
  const files = readdirSync(extensionPath, { recursive: true, withFileTypes: true }).filter((each) =>
    each.isFile(),
  );
  const holds = (text: string) =>
    files.filter((each) => readFileSync(join(each.parentPath, each.name)).includes(text));
  expect([...holds(SECRET), ...holds(cwd), ...holds(fromRoot(''))]).toEqual([]);

  const manifest = readJson(extensionPath, 'manifest.json');
  const userConfig = { SHOP_API_KEY: 'theirs' };
  const config = await getMcpConfigForManifest({
    manifest,
    extensionPath,
    userConfig,
    systemDirs: {},
    pathSeparator: '/',
  });
  const { call, seen } = await startAsHost(config?.args ?? [], { cwd: out, env: config?.env });
  expect(await call('visit')).toBe('tea,3/CNY/anywhere/1');
  expect(await call('visit')).toBe('tea,3/CNY/anywhere/2');
  expect(seen.errors).toEqual([]);
  expect(seen.stderr).toContain('Noise at load');
});

test('built-ins can be bundled, with the programs that they run', async () => {
  const cwd = tempFolder({
    'files.ts': `import { workspace } from 'mcpwright/servers';
      export default workspace({ root: process.cwd() });`,
  });
  const { code, stderr } = await runCli(['pack', 'files.ts', '--bundle-only'], { cwd });
  expect(code, stderr).toBe(0);
  expect(stderr).toMatch(/runs on .* only, because of @vscode\/ripgrep/);
  const { call } = await startAsHost([join(cwd, 'dist/index.mjs')], {
    cwd: tempFolder({ 'a.txt': 'needle' }),
  });
  expect(await call('search_files', { pattern: 'needle' })).toContain('a.txt');
});

test('a package that reads its own files is found out, and carried whole with --external', async () => {
  const cwd = tempFolder({
    'talk.ts': saying('word', "import word from 'reader';"),
    'node_modules/reader/package.json': '{ "name": "reader", "dependencies": { "a": "1", "b": "2" } }',
    'node_modules/reader/index.js':
      "module.exports = require('fs').readFileSync(__dirname + '/word.txt') + require('a') + require('b');",
    'node_modules/reader/word.txt': 'word',
    'node_modules/reader/node_modules/b/package.json': '{ "name": "b" }',
    'node_modules/reader/node_modules/b/index.js': "module.exports = ' b2';",
    'node_modules/a/package.json': '{ "name": "a", "dependencies": { "b": "1" } }',
    'node_modules/a/index.js': "module.exports = require('b');",
    'node_modules/b/package.json': '{ "name": "b" }',
    'node_modules/b/index.js': "module.exports = ' b1';",
  });
  const failed = await runCli(['pack', 'talk.ts'], { cwd });
  expect(failed.code).toBe(1);
  expect(failed.stderr).toMatch(/does not start outside the project.*word\.txt.*--external/s);
  expect(existsSync(join(cwd, 'release'))).toBe(false);

  const out = join(tempFolder(), 'bundle');
  await runCli(['pack', 'talk.ts', '--bundle-only', '--out', out, '--external', 'reader'], { cwd });
  expect(await (await startAsHost([join(out, 'index.mjs')], { cwd: out })).call('say')).toBe('word b1 b2');
});

test('import() of CommonJS and any locale of zod work as they do before packing', async () => {
  const cwd = tempFolder({
    'node_modules/old/package.json': '{ "name": "old" }',
    'node_modules/old/index.js': "exports.__esModule = true; exports.word = 'named';",
    'late.js': "export default 'late'; // A real \ufffd is UTF-8 too.",
    'talk.js': `import { server, tool, z } from 'mcpwright';
      z.config(z.locales.de());
      const say = tool({ description: 'Say.', effect: 'read', async run() {
        const old = await import('old');
        const absent = await import('not-installed').catch(() => 'absent');
        const { message } = z.string().safeParse(1).error.issues[0];
        return [old.word, old.default.word, (await import('./late.js')).default, absent, message].join();
      } });
      export default server({ name: 'talk', tools: { say } });`,
  });
  const out = tempFolder();
  const { code, stderr } = await runCli(['pack', 'talk.js', '--bundle-only', '--out', out], { cwd });
  expect(code, stderr).toBe(0);
  const { call } = await startAsHost([join(out, 'index.mjs')], { cwd: out });
  expect(await call('say')).toMatch(/^named,named,late,absent,Ungültige Eingabe/);
});

test('what was packed is not taken for a module or a config', async () => {
  const cwd = tempFolder({ 'talk.ts': saying("'hi'"), 'talk.mcpb': 'PK\0' });
  await runCli(['pack', 'talk.ts', '--bundle-only'], { cwd });
  expect(await runCli(['list', 'dist/index.mjs'], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`-- node ${join('dist', 'index.mjs')}`),
  });
  expect((await runCli(['list', 'talk.mcpb'], { cwd })).stderr).toContain('Open it with Claude Desktop');
  expect((await runCli(['doctor', 'dist/index.mjs'], { cwd })).code).toBe(0);
});

test.each([
  ['a key in the code', { 'talk.ts': saying(`'ghp_${'a1B2'.repeat(9)}'`) }, 'talk.ts:3:'],
  [
    'a value from .env',
    { 'talk.ts': saying(`'${SECRET}'`), '.env': `DB_PASSWORD=${SECRET}` },
    'The value of DB_PASSWORD',
  ],
  [
    'a file of credentials',
    { 'talk.ts': saying('c', "import c from './credentials.json';"), 'credentials.json': '{}' },
    'credentials.json may hold',
  ],
  ['a syntax error', { 'talk.ts': '\nconst = 1;' }, 'talk.ts:2:7'],
  ['a module without a server', { 'talk.ts': 'export const a = 1;' }, 'default'],
  ['a folder of other files', { 'talk.ts': saying("''"), 'dist/mine.txt': '' }, 'would be emptied'],
])('%s stops the packing', async (_, files, expected) => {
  const cwd = tempFolder(files);
  const before = readdirSync(cwd, { recursive: true });
  const { code, stderr } = await runCli(['pack', 'talk.ts', '--bundle-only'], { cwd });
  expect(stderr).toContain(expected);
  expect(code).toBe(2);
  expect(readdirSync(cwd, { recursive: true })).toEqual(before);
});

test("the author's own server.json is not overwritten", async () => {
  const cwd = tempFolder({ 'talk.ts': saying("''"), 'server.json': 'Mine.' });
  expect((await runCli(['pack', 'talk.ts', '--out', '.'], { cwd })).code).toBe(2);
  expect(readFileSync(join(cwd, 'server.json'), 'utf8')).toBe('Mine.');
});
