import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ConfigFile } from '../../src/hosts/config-file.ts';
import { findHost } from '../../src/hosts/hosts.ts';
import { json } from '../../src/hosts/json.ts';
import { locationOf, logFolderOf } from '../../src/hosts/locations.ts';
import { toml } from '../../src/hosts/toml.ts';
import { tempFolder } from '../support/files.ts';
import { put } from './home.ts';

const MACHINES = [
  { platform: 'darwin', home: '/made-up/li', cwd: '/p', env: {} },
  { platform: 'linux', home: '/made-up/li', cwd: '/p', env: {} },
  { platform: 'win32', home: 'Q:\\李', cwd: 'Q:\\p', env: { APPDATA: 'Q:\\Roaming' } },
] as const;
const SUPPORT = '~/Library/Application Support';
const DESKTOP = 'Claude/claude_desktop_config.json';
const everywhere = (path: string) => [path, path, path];

test.each([
  ['claude-desktop', [`${SUPPORT}/${DESKTOP}`, `~/.config/${DESKTOP}`, `Q:/Roaming/${DESKTOP}`], undefined],
  ['claude-code', everywhere('~/.claude.json'), '.mcp.json'],
  ['cursor', everywhere('~/.cursor/mcp.json'), '.cursor/mcp.json'],
  [
    'vscode',
    [SUPPORT, '~/.config', 'Q:/Roaming'].map((folder) => `${folder}/Code/User/mcp.json`),
    '.vscode/mcp.json',
  ],
  ['windsurf', everywhere('~/.codeium/windsurf/mcp_config.json'), undefined],
  ['codex', everywhere('~/.codex/config.toml'), '.codex/config.toml'],
  ['gemini', everywhere('~/.gemini/settings.json'), '.gemini/settings.json'],
  [
    'zed',
    ['~/.config', '~/.config', 'Q:/Roaming'].map((folder) => `${folder}/zed/settings.json`),
    '.zed/settings.json',
  ],
])('the files of %s are found on macOS, Linux and Windows', (name, user, project) => {
  for (const [index, machine] of MACHINES.entries()) {
    const spell = (path = '') => path.replace('~', machine.home).replaceAll('/', index === 2 ? '\\' : '/');
    const fileAt = (scope: 'user' | 'project') => locationOf(findHost(name), scope, machine).file;
    expect(fileAt('user')).toBe(spell(user[index]));
    if (project) expect(fileAt('project')).toBe(spell(`${machine.cwd}/${project}`));
    else expect(() => fileAt('project')).toThrow('has no config for a single project');
  }
});

test('variables move the files, and logs are found', () => {
  const env = { CODEX_HOME: '/made-up/codex', XDG_CONFIG_HOME: '/made-up/xdg' };
  expect(locationOf(findHost('codex'), 'user', { ...MACHINES[1], env }).file).toBe(
    '/made-up/codex/config.toml',
  );
  expect(locationOf(findHost('VS Code'), 'user', { ...MACHINES[1], env }).file).toBe(
    '/made-up/xdg/Code/User/mcp.json',
  );
  expect(logFolderOf(findHost('claude-desktop'), MACHINES[0])).toBe('/made-up/li/Library/Logs/Claude');
  expect(logFolderOf(findHost('claude-desktop'), MACHINES[2])).toBe('Q:\\Roaming\\Claude\\logs');
});

test("Claude Desktop's packaged copy of its file and logs comes first", () => {
  const packaged = 'Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming';
  const LOCALAPPDATA = tempFolder({
    [`${packaged}/${DESKTOP}`]: '{}',
    [`${packaged}/Claude/logs/mcp.log`]: '',
  });
  const machine = { ...MACHINES[process.platform === 'win32' ? 2 : 1], env: { LOCALAPPDATA } };
  expect(locationOf(findHost('claude-desktop'), 'user', machine).file).toBe(
    join(LOCALAPPDATA, packaged, DESKTOP),
  );
  expect(logFolderOf(findHost('claude-desktop'), machine)).toBe(join(LOCALAPPDATA, packaged, 'Claude/logs'));
});

const ENTRY = { command: 'C:\\Program Files\\节点\\node.exe', args: ['a "b"'], env: { 'A B': '1' } };
const open = (file: string) =>
  new ConfigFile({ scope: 'user', file, path: [file.endsWith('.toml') ? 'mcp_servers' : 'mcpServers'] });

test.each([
  [
    'a.json',
    '\ufeff// top\r\n{\r\n\t"mcpServers": {\r\n\t\t"a": {"command": "x"} // mine, }\r\n\t\t// last\r\n\t},\r\n\t"z": 1e3\r\n}',
  ],
  ['a.json', '{\n    "mcpServers": {\n        "a": {} /* x */ ,\n    },\n}\n'],
  ['a.json', '{\n  "mcpServers": {}\n}\n'],
  ['a.json', '{"mcpServers":{"a":{}},"n":12345678901234567890}'],
  [
    'a.toml',
    '\ufeff# top\r\nmodel = "x" # why\r\n\r\n[mcp_servers.a] # mine\r\ncommand = \'C:\\x\'\r\n# last\r\n',
  ],
  ['a.toml', 'note = """\n[mcp_servers.ours]\n"""\n[mcp_servers]\na = { command = "x" }\n'],
])('adding a server to %s and removing it gives back every byte', (name, text) => {
  const file = put(join(tempFolder(), name), text);
  const added = open(file);
  added.set(['ours'], ENTRY);
  expect(readFileSync(added.save() as string, 'utf8')).toBe(text);
  const between = readFileSync(file, 'utf8');
  expect(/(?<!\r)\n/.test(between)).toBe(/(?<!\r)\n/.test(text));
  const removed = open(file);
  expect(removed.servers.ours).toEqual(ENTRY);
  removed.set(['ours'], undefined);
  removed.save();
  expect(readFileSync(file, 'utf8')).toBe(text);
});

test("a new entry takes the file's indentation, and removing one keeps the comments around it", () => {
  expect(json.set('{\n\t"a": 1 // one\n}', ['s', 'b'], [2])).toBe(
    '{\n\t"a": 1, // one\n\t"s": {\n\t\t"b": [\n\t\t\t2\n\t\t]\n\t}\n}',
  );
  expect(json.remove('{\n  // on a\n  "a": 1,\n  // on b\n  "b": 2\n}', ['a'])).toBe(
    '{\n  // on a\n  // on b\n  "b": 2\n}',
  );
  const text = '[s.a]\nx = 1 # one\n\n[s.a.env]\nK = "v"\n\n# on b\n[s.b]\nx = 2\n';
  expect(toml.set(text, ['s', 'a', 'env'], { K: 'w' })).toBe(
    '[s.a]\nx = 1 # one\nenv = { K = "w" }\n\n# on b\n[s.b]\nx = 2\n',
  );
  expect(toml.remove(text, ['s', 'a'])).toBe(' # one\n\n# on b\n[s.b]\nx = 2\n');
});

test('any text is written so that it reads back the same', () => {
  const text = fc.string({ unit: 'binary' }).filter((each) => each !== '__proto__');
  fc.assert(
    fc.property(text, fc.array(text), fc.constantFrom(json, toml), (name, args, format) => {
      expect(format.parse(format.set('', ['s', name], { args }))).toEqual({ s: { [name]: { args } } });
    }),
    { seed: 7, numRuns: 200 },
  );
});

test('a file that cannot be edited safely, or has changed meanwhile, is left alone', () => {
  const folder = tempFolder({ 'a.toml': 'mcp_servers = { a = { command = "x" } }', 'a.json': '{}' });
  expect(() => open(join(folder, 'a.toml')).set(['ours'], ENTRY)).toThrow('left alone');
  const file = open(join(folder, 'a.json'));
  file.set(['ours'], ENTRY);
  put(join(folder, 'a.json'), '{ "theirs": 1 }');
  expect(() => file.save()).toThrow('changed by another program');
});

test.skipIf(process.platform === 'win32')('links and modes are kept, and a new file is private', () => {
  const folder = tempFolder({ 'dotfiles/old.json': '// empty' });
  chmodSync(join(folder, 'dotfiles/old.json'), 0o664);
  for (const [name, mode] of [
    ['old.json', 0o664],
    ['new.json', 0o600],
  ] as const) {
    symlinkSync(`dotfiles/${name}`, join(folder, name));
    const file = open(join(folder, name));
    file.set(['ours'], ENTRY);
    file.save();
    expect(lstatSync(join(folder, name)).isSymbolicLink()).toBe(true);
    expect(statSync(join(folder, name)).mode & 0o777).toBe(mode);
    expect(open(join(folder, 'dotfiles', name)).servers).toEqual({ ours: ENTRY });
  }
});
