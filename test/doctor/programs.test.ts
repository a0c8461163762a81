import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { newUser, put, SERVER, server } from '../hosts/home.ts';
import { startCli } from '../support/cli.ts';
import { EVERYTHING, FILESYSTEM } from '../support/official-servers.ts';
import { doctor } from './report.ts';

const node = (...args: string[]) => ({ command: process.execPath, args });
const tools = (...list: object[]) => server(`tools=${JSON.stringify(list)}`);
const lineOf = (text: string) =>
  readFileSync(SERVER, 'utf8')
    .split('\n')
    .findIndex((line) => line.includes(text)) + 1;
const isAlive = (pid: string) => {
  try {
    process.kill(Number(pid), 0);
    // In a container, nobody may be there to reap an orphan.
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
};

function examine(servers: object, files = {}, args: string[] = [], env = {}) {
  const user = newUser({ 'mcp.json': JSON.stringify({ mcpServers: servers }), ...files });
  return doctor(user, ['mcp.json', ...args], env);
}

test('healthy servers get a clean report, and no tool is called', async () => {
  const user = newUser();
  const record = join(user.cwd, 'methods');
  const mcpServers = {
    everything: node(EVERYTHING),
    files: node(FILESYSTEM, '.'),
    own: server(`record=${record}`),
    stock: { module: 'stock.mjs' },
    db: { builtin: 'database', url: 'sqlite:./shop.db' },
    ...Object.fromEntries(
      ['workspace', 'todo', 'weather', 'time', 'system'].map((name) => [name, { builtin: name }]),
    ),
  };
  put(join(user.cwd, 'shop.db'), '');
  put(join(user.cwd, 'mcp.json'), JSON.stringify({ mcpServers }));
  put(
    join(user.cwd, 'stock.mjs'),
    `import { server, tool } from 'mcpwright';
    console.log('mcpwright keeps this off stdout');
    export default server({ name: 's', tools: { count: tool({ description: 'Counts.', effect: 'read', run: () => '1' }) } });`,
  );
  const report = await doctor(user, ['mcp.json']);
  for (const name of [undefined, ...Object.keys(mcpServers)]) expect(report.said(name), name).toBe('');
  expect(report.servers.filter(({ tools, tokens }) => !tools || !tokens).map(({ name }) => name)).toEqual([
    'system',
  ]);
  expect(report.code).toBe(0);
  expect(readFileSync(record, 'utf8')).toBe('initialize\nnotifications/initialized\ntools/list\n');
});

test('a server that cannot start gets its cause and its fix', async () => {
  const report = await examine(
    {
      absent: { command: 'no-such-program' },
      joined: { command: 'node server.js' },
      missing: node('nowhere.js'),
      tilde: node('~/server.js'),
      folder: { ...server(), cwd: 'nowhere' },
      unbuilt: node('app/dist/index.js'),
      uninstalled: node('imports.mjs'),
      typeless: node('typeless/index.js'),
      commonjs: node('old/index.js'),
      future: node('future/index.js'),
      keyless: server('needs=SHOP_API_KEY'),
      unset: { ...server(), env: { A: '${NOT_SET_ANYWHERE}' } },
      crash: { ...server('crash'), env: { DB_PASSWORD: 'hunter2hunter2' } },
      silent: node('-e', '0'),
      broken: { module: 'broken.ts' },
    },
    {
      'app/package.json': '{}',
      'typeless/package.json': '{}',
      'typeless/index.js': `import '${pathToFileURL(SERVER)}';`,
      'imports.mjs': "import 'left-pad-2';",
      'old/package.json': '{ "type": "commonjs" }',
      'old/index.js': "import 'node:fs';",
      'future/package.json': '{ "engines": { "node": ">=99" } }',
      'future/index.js': 'Array.fromTheFuture();',
      'broken.ts': '\nconst a = ;',
    },
    [],
    { SHOP_API_KEY: 'only-in-the-shell' },
  );
  expect(report.said('absent')).toMatch(/^error process command-not-found/);
  expect(report.said('joined')).toMatch(/command-not-found.*the rest as "args"/);
  expect(report.said('missing')).toMatch(/missing-path.*nowhere\.js/);
  expect(report.said('tilde')).toMatch(/relative-path.*expand the ~/);
  expect(report.said('folder')).toMatch(/missing-path.*working folder/);
  expect(report.said('unbuilt')).toMatch(/not-built.*"npm install" and "npm run build" in .*app/);
  expect(report.said('uninstalled')).toMatch(/missing-module.*"left-pad-2".*npm install/);
  expect(report.said('commonjs')).toMatch(/module-type.*"type": "module"/);
  expect(report.said('typeless')).toMatch(/^warning process module-type/);
  expect(report.said('future')).toMatch(/error process old-node.*asks for >=99/);
  expect(report.said('keyless')).toMatch(/missing-variable.*SHOP_API_KEY\. Your shell has it/);
  expect(report.said('unset')).toMatch(/missing-variable: mcp.json:1:\d+: NOT_SET_ANYWHERE is not set/);
  expect(report.said('crash')).toMatch(/process early-exit.*code 3.*The database refused/);
  expect(report.said('silent')).toMatch(/early-exit.*code 0.*printed nothing/);
  expect(report.said('broken')).toMatch(/broken\.ts:2:\d+: This does not compile/);
  expect(report.stdout).not.toContain('hunter2');
  expect(report.code).toBe(1);
});

test('noise on stdout is traced to its line, and faults of the protocol are named', async () => {
  const faults = ['noise', 'glued', 'raw', 'modern', 'nameless', 'no-list', 'version=1.0', 'cursor=again'];
  const report = await examine(
    Object.fromEntries(faults.map((fault) => [fault.split('=')[0], server(fault)])),
  );
  expect(report.said('noise')).toMatch(/^error protocol stdout-noise.*console\.error.*Server started$/);
  expect(report.said('noise')).toContain(`server.mjs:${lineOf("has('noise')")}.`);
  expect(report.said('glued')).toContain(`server.mjs:${lineOf("has('glued')")}. With no newline`);
  expect(report.said('raw')).toContain(`server.mjs:${lineOf("has('raw')")}.`);
  expect(report.said('modern')).toMatch(/protocol-mismatch: It speaks only 2026-07-28/);
  expect(report.said('version')).toMatch(/protocol-mismatch.*"1\.0"/);
  expect(report.said('nameless')).toMatch(/bad-reply.*serverInfo/);
  expect(report.said('no-list')).toMatch(/bad-reply: Its tools\/list failed: Method not found/);
  expect(report.said('cursor')).toMatch(
    /^error protocol bad-reply: Its tools\/list does not come to an end[^\n]*$/,
  );
});

test('servers that hang, dawdle or linger are named, and every process is ended', async () => {
  const user = newUser();
  const pids = join(user.cwd, 'pids');
  const hanging = {
    mute: server('mute', 'stubborn', 'linger', `pids=${pids}`),
    http: server('http'),
    pretty: server('pretty'),
    unended: server('no-newline'),
  };
  const [hung, late] = await Promise.all([
    examine(hanging, {}, ['--timeout', '6s']),
    examine({ slow: server('slow'), linger: server('linger', `pids=${pids}`) }, {}, ['--strict']),
  ]);
  expect(hung.said('mute')).toMatch(/protocol no-answer: It gave no answer to initialize within 6 s/);
  expect(hung.said('http')).toMatch(/wrong-transport.*seems to serve HTTP/);
  expect(hung.said('pretty')).toMatch(/not one to a line/);
  expect(hung.said('unended')).toMatch(/Its reply has no newline/);
  expect(late.of('slow')).toMatchObject([{ level: 'warning', code: 'slow-start' }]);
  expect(late.said('linger')).toMatch(/^warning process outlives-stdin/);
  expect(late.code).toBe(1);
  const started = readFileSync(pids, 'utf8').trim().split('\n');
  expect(started).toHaveLength(4);
  await expect.poll(() => started.filter(isAlive)).toEqual([]);
});

test.skipIf(process.platform === 'win32')('Ctrl-C leaves no server behind', async () => {
  const user = newUser({ pids: '' });
  const started = () => readFileSync(join(user.cwd, 'pids'), 'utf8').split('\n').filter(Boolean);
  const { child, exited } = startCli(
    ['doctor', '--', process.execPath, SERVER, 'mute', 'linger', 'stubborn', 'pids=pids'],
    user,
  );
  await expect.poll(started).toHaveLength(2);
  child.kill('SIGINT');
  await exited;
  await expect.poll(() => started().filter(isAlive)).toEqual([]);
});

test('tools that a host would reject are named', async () => {
  const schema = (inputSchema: object) =>
    tools({ name: 'a', inputSchema: { type: 'object', ...inputSchema } });
  const report = await examine({
    names: tools(
      { name: 'files.read' },
      { name: '查询' },
      { name: 'x'.repeat(65) },
      { name: 'twice' },
      { name: 'twice' },
    ),
    untyped: tools({ name: 'a', inputSchema: {} }),
    union: schema({ anyOf: [{ required: ['a'] }] }),
    invalid: schema({ properties: { when: { type: 'date' } } }),
    dangling: schema({ properties: { who: { $ref: '#/$defs/User' } } }),
    list: schema({ properties: { tags: { type: 'array' } } }),
    keywords: schema({ properties: { type: { type: 'string' }, required: { type: 'boolean' } } }),
    mute: tools({ name: 'a', description: '' }),
    costly: server('many=120'),
    one: { ...tools({ name: 'search' }), prefix: '' },
    two: { ...tools({ name: 'search' }), prefix: '' },
  });
  expect(report.said('names')).toMatch(
    /tool-name.*"files\.read", "查询", "x{65}".*\n.*listed twice: "twice"/,
  );
  expect(report.said('untyped')).toMatch(/error tools tool-schema.*inputSchema\.type/);
  expect(report.said('union')).toMatch(/tool-schema.*"a" \(anyOf\)/);
  expect(report.said('invalid')).toContain('when: there is no type "date"');
  expect(report.said('dangling')).toContain('#/$defs/User leads nowhere');
  expect(report.said('list')).toMatch(/^warning tools tool-schema.*tags/);
  expect(report.said('keywords')).toBe('');
  expect(report.said('mute')).toMatch(/^warning tools description/);
  expect(report.said('costly')).toMatch(/token-cost: Its list costs about \d+ tokens/);
  expect(report.said()).toMatch(/^error tools name-clash.*"search" \(one, two\)[^\n]*$/);
});

test('the report reads well, and a warning alone is no failure', async () => {
  const user = newUser({
    'package.json': '{}',
    'mcp.json': '{\n "mcpServers": {\n "a": {} "b": {} } }',
    'mcpwright.json': '{"mcpServers":{}}',
  });
  const many = await user.run(['doctor', '--', process.execPath, SERVER, 'many=99']);
  expect(many.stdout).toMatch(/101 tools, about \d+ tokens; 2025-11-25/);
  expect(many.stdout).toMatch(
    /warning \[tools: tool-count\] There are 101 tools; Windsurf takes 100\.\n {2}Fix: /,
  );
  expect(many.code).toBe(0);
  expect((await doctor(user, ['mcp.json'])).said()).toMatch(
    /broken-config: mcp.json:3:10: A comma is missing/,
  );
  expect((await doctor(user, [SERVER])).servers).toMatchObject([{ tools: 2 }]);
  expect((await doctor(user, ['dist/server.js'])).said()).toMatch(/not-built/);
  expect(await user.run(['doctor'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('not agreed'),
  });
});
