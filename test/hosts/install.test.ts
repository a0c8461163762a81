import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, parse } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, test } from 'vitest';
import { checkFile } from '../../src/doctor/host.ts';
import { ConfigFile } from '../../src/hosts/config-file.ts';
import { findHost, HOST_NAMES } from '../../src/hosts/hosts.ts';
import { addEntry, entryFor, findInstalled } from '../../src/hosts/install.ts';
import { locationOf } from '../../src/hosts/locations.ts';
import { doctor } from '../doctor/report.ts';
import { CLI, runCli, serveHttp } from '../support/cli.ts';
import { fromRoot, tempFolder } from '../support/files.ts';
import { newUser, put, SERVER, server } from './home.ts';

type User = ReturnType<typeof newUser>;

/** Starts an entry as a host from the dock would: in the root folder, with nothing on its PATH. */
async function toolsOf(
  { home }: User,
  { command, args, env }: { command: string; args: string[]; env?: object },
) {
  const client = new Client({ name: 'host', version: '1' });
  const environment = { HOME: home, USERPROFILE: home, PATH: home, ...env };
  await client.connect(
    new StdioClientTransport({ command, args, env: environment, cwd: parse(home).root, stderr: 'ignore' }),
  );
  const { tools } = await client.listTools().finally(() => client.close());
  return tools.map(({ name }) => name);
}

test('the default toolchain is installed with its targets and root named, and works', async () => {
  const user = newUser();
  user.write('claude-desktop', { theirs: server() });
  const before = user.read('claude-desktop');
  const first = await user.run(['install', 'claude-desktop']);
  expect(first.stdout).toMatch(/Added "mcpwright".*offers \d+ tools.*Backup: .*Quit Claude Desktop/s);
  const entry = user.servers('claude-desktop').mcpwright;
  expect(entry.args.slice(0, 3)).toEqual([CLI, 'serve', 'workspace']);
  expect(entry.args.slice(-2)).toEqual(['--root', user.cwd]);
  expect(await toolsOf(user, entry)).toEqual(expect.arrayContaining(['read_file', 'get_current_time']));
  const report = await doctor(user, ['--host', 'claude-desktop']);
  expect([report.said('mcpwright'), report.said(), report.code]).toEqual(['', '', 0]);

  const files = () => readdirSync(dirname(user.fileOf('claude-desktop')));
  const afterFirst = files();
  expect((await user.run(['install', 'claude-desktop', '--no-check'])).stdout).toContain('Already installed');
  expect(files()).toEqual(afterFirst);
  expect((await user.run(['uninstall', 'claude-desktop'])).stdout).toContain('Removed "mcpwright"');
  expect(user.read('claude-desktop')).toBe(before);
  expect(await user.run(['uninstall', 'claude-desktop'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Nothing was changed'),
  });
});

test.each(HOST_NAMES)('%s gets an entry that it can read, and loses it again', (name) => {
  const user = newUser();
  const host = findHost(name);
  const open = () => new ConfigFile(locationOf(host, 'user', user.machine));
  const serve = { args: ['time'], env: {}, fromShell: [], notes: [] };
  const added = open();
  addEntry(added, 'time', entryFor(host, 'user', [process.execPath, CLI], serve).entry);
  added.save();
  expect(checkFile(host, open())).toEqual([]);
  expect(user.servers(name).time).toMatchObject({ command: process.execPath, args: [CLI, 'serve', 'time'] });
  const found = findInstalled(host, [open()], undefined);
  found.file.set([found.name], undefined);
  found.file.save();
  expect(user.servers(name)).toEqual({});
});

test.each([
  ['claude-code', { env: { SHOP_TOKEN: '${SHOP_TOKEN}', REGION: 'cn' } }],
  ['vscode', { env: { SHOP_TOKEN: '${env:SHOP_TOKEN}' } }],
  ['codex', { env_vars: ['SHOP_TOKEN', 'DB_LOGIN'] }],
  ['zed', { env: expect.not.objectContaining({ SHOP_TOKEN: expect.anything() }) }],
])("a secret stays out of a project's file for %s", async (host, expected) => {
  const user = newUser();
  const variables = ['-e', 'SHOP_TOKEN=swordfish', '-e', 'REGION=cn', '-e', 'DB_LOGIN'];
  const { stdout } = await user.run(
    ['install', host, 'time', '--scope', 'project', '--no-check', ...variables],
    { DB_LOGIN: 'swordfish' },
  );
  expect(user.servers(host, 'project').time).toMatchObject(expected);
  expect(user.read(host, 'project') + stdout).not.toContain('swordfish');
  expect(stdout).toContain('SHOP_TOKEN is a secret');
});

test("a project's server.ts is named after its package", async () => {
  const user = newUser({ 'package.json': '{ "name": "@acme/notes" }', 'src/server.ts': '' });
  await user.run(['install', 'cursor', 'src/server.ts', '--no-check']);
  expect(Object.keys(user.servers('cursor'))).toEqual(['notes']);
});

test('a command gets full paths and its variables, and secrets leave its arguments and headers', async () => {
  const user = newUser({ 'shop.mjs': `import '${pathToFileURL(SERVER)}';` });
  await user.run(['install', 'cursor', '--', 'node', 'shop.mjs']);
  expect(user.servers('cursor').shop.args.slice(-1)).toEqual([join(user.cwd, 'shop.mjs')]);
  expect(await toolsOf(user, user.servers('cursor').shop)).toEqual(['look', 'wipe']);

  put(join(user.cwd, 'data', 'a.mjs'), "import '../shop.mjs';");
  await user.run([
    'install',
    'cursor',
    '--name',
    'here',
    '--',
    'node',
    '-e',
    "import(require('url').pathToFileURL(process.argv[1] + '/a.mjs'))",
    'data',
  ]);
  expect(await toolsOf(user, user.servers('cursor').here)).toEqual(['look', 'wipe']);

  const command = ['node', 'shop.mjs', 'needs=SHOP_REGION', '--token', 'swordfish'];
  await user.run(['install', 'claude-code', '--scope', 'project', '-e', 'SHOP_REGION=cn', '--', ...command]);
  const { url } = await serveHttp(['time'], { env: { ...user.env, MCPWRIGHT_API_KEY: 'swordfish' } });
  await user.run([
    'install',
    'claude-code',
    url,
    '--name',
    'far',
    '--scope',
    'project',
    '-H',
    'Authorization: Bearer swordfish',
  ]);
  const { shop, far } = user.servers('claude-code', 'project');
  expect(
    [shop, far].map(({ args }) => readFileSync(args[2], 'utf8')) + user.read('claude-code', 'project'),
  ).not.toContain('swordfish');
  expect(await toolsOf(user, { ...shop, env: { ...shop.env, SHOP_SECRET: 'swordfish' } })).toEqual([
    'look',
    'wipe',
  ]);
  const [variable = ''] = Object.keys(far.env);
  expect(await toolsOf(user, { ...far, env: { ...far.env, [variable]: 'swordfish' } })).toContain(
    'get_current_time',
  );
});

test('a config keeps its own root and gets the variables that it reads; a found one needs agreement', async () => {
  const mcpServers = {
    files: { builtin: 'workspace', root: 'docs' },
    shop: { ...server('needs=A_TOKEN'), env: { A_TOKEN: '${A_TOKEN}' } },
  };
  const user = newUser({ 'mcpwright.json': JSON.stringify({ mcpServers }), 'docs/a.md': '' });
  const env = { A_TOKEN: 'swordfish' };
  expect((await user.run(['install', 'cursor'], env)).stderr).toContain('you have not agreed');
  expect((await user.run(['install', 'cursor', 'mcpwright.json'])).stderr).toContain('A_TOKEN is not set');
  await user.run(['install', 'cursor', 'mcpwright.json'], env);
  expect(user.servers('cursor').mcpwright).toMatchObject({
    args: [CLI, 'serve', join(user.cwd, 'mcpwright.json')],
    env: { A_TOKEN: '${env:A_TOKEN}' },
  });
});

test("somebody else's entry is neither replaced nor removed unasked, and additions to ours stay", async () => {
  const user = newUser();
  user.write('cursor', { time: server() });
  const before = user.read('cursor');
  const install = (...args: string[]) => user.run(['install', 'cursor', '--no-check', ...args]);
  expect(await install('time')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/json:3:5: There is already.*--force/s),
  });
  expect(await user.run(['uninstall', 'cursor', 'time'])).toMatchObject({ code: 2 });
  expect(user.read('cursor')).toBe(before);
  expect((await install('time', '--force')).stdout).toContain('Replaced');

  user.write(
    'cursor',
    user.read('cursor').replace('"env": {', '// mine\n"timeout": 5, "env": { "TZ": "UTC",'),
  );
  expect((await install('time', '--read-only')).stdout).toContain('Updated');
  expect(user.servers('cursor').time).toMatchObject({
    timeout: 5,
    env: { TZ: 'UTC' },
    args: expect.arrayContaining(['--read-only']),
  });
  expect(user.read('cursor')).toContain('// mine');
  expect((await install('todo', '--name', 'time')).stderr).toContain('serves other targets');
  await install('todo');
  expect((await user.run(['uninstall', 'cursor'])).stderr).toContain('has several');
});

test('nothing is written for a server that does not start, a broken file, or --print', async () => {
  const user = newUser({ 'broken.mjs': 'throw new Error("no database");' });
  expect(await user.run(['install', 'cursor', 'broken.mjs'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no database'),
  });
  expect(await user.run(['install', 'cursor', '--', 'node', SERVER, 'crash'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('early-exit'),
  });
  const printed = await user.run(['install', 'cursor', 'time', '--print', '--no-check']);
  expect(JSON.parse(printed.stdout).mcpServers.time.args).toEqual([CLI, 'serve', 'time']);
  expect(user.has('cursor')).toBe(false);
  expect((await user.run(['install', 'codex', 'time', '--print', '--no-check'])).stdout).toMatch(
    /^\[mcp_servers\.time\]\ncommand = /,
  );

  user.write('cursor', '{ "mcpServers"： {} }');
  expect(await user.run(['install', 'cursor', 'time'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/json:1:15: ： is full-width/),
  });
  expect(user.read('cursor')).toBe('{ "mcpServers"： {} }');
});

test('a copy that runs from the npx cache installs one that lasts until its last entry is removed', async () => {
  const user = newUser();
  const cache = join(user.home, '.npm', '_npx');
  const own = join(cache, '0123abcd', 'node_modules', 'mcpwright');
  for (const name of ['dist', 'package.json']) cpSync(fromRoot(name), join(own, name), { recursive: true });
  symlinkSync(realpathSync(fromRoot('node_modules')), join(own, 'node_modules'), 'junction');
  const options = { cwd: user.cwd, env: { ...process.env, ...user.env }, encoding: 'utf8' } as const;
  const install = (args = ['zed', 'time'], cwd = user.cwd) =>
    execFileSync(process.execPath, [join(own, 'dist/cli.js'), 'install', ...args, '--no-check'], {
      ...options,
      cwd,
    });
  install();
  expect(install()).toContain('Already installed');
  const elsewhere = tempFolder();
  install(['claude-code', 'time', '--scope', 'project'], elsewhere);
  rmSync(cache, { recursive: true });
  expect(user.read('zed')).not.toContain('_npx');
  expect(await toolsOf(user, user.servers('zed').time)).toContain('get_current_time');
  expect((await user.run(['uninstall', 'zed'])).stdout).toContain('Removed');
  expect(
    await toolsOf(user, JSON.parse(readFileSync(join(elsewhere, '.mcp.json'), 'utf8')).mcpServers.time),
  ).toContain('get_current_time');
  await runCli(['uninstall', 'claude-code'], { cwd: elsewhere, env: user.env });
  expect(readdirSync(join(user.env.MCPWRIGHT_HOME, 'copies'))).toEqual([]);
});
