import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { createRedactor } from '../../src/guards/redaction/redactor.ts';
import { resolveTargets } from '../../src/toolchain/targets.ts';
import { withLocalKey } from '../../src/toolchain/third-party.ts';
import { shopFolder } from '../cli/shop.ts';
import { runCli, serveHttp } from '../support/cli.ts';
import { tempFolder } from '../support/files.ts';
import { EVERYTHING } from '../support/official-servers.ts';

const everything = { command: process.execPath, args: [EVERYTHING] };

async function listed(args, options) {
  const { stdout, stderr, code } = await runCli(['list', '--json', ...args], options);
  const catalog = JSON.parse(stdout);
  return { ...catalog, names: catalog.tools.map((tool) => tool.name), stderr, code };
}
const withConfig = (config, files = {}) => ({
  cwd: shopFolder({ 'mcp.json': JSON.stringify(config), ...files }),
});

describe('targets', () => {
  it('are the default toolchain when none is named', async () => {
    const { names } = await listed([], { cwd: tempFolder({ 'notes.txt': '' }) });
    expect(names).toEqual(
      expect.arrayContaining(['read_file', 'create_todo', 'get_weather', 'get_current_time']),
    );
  });

  it('leave out workspace and git where there is no safe root, and say why', async () => {
    const home = tempFolder();
    const { names, stderr } = await listed([], { cwd: home, env: { HOME: home, USERPROFILE: home } });
    expect(names).toContain('create_todo');
    expect(names).not.toContain('read_file');
    expect(stderr).toMatch(/Starting without workspace.*--root/);
  });

  it('do not go on without a root that was asked for', async () => {
    expect((await runCli(['list', '--root', 'missing'])).code).toBe(2);
  });

  it('get prefixes when there are several, except the default built-ins', async () => {
    const { names } = await listed(['shop.ts', 'weather', '--', process.execPath, EVERYTHING], {
      cwd: shopFolder(),
    });
    expect(names).toEqual(
      expect.arrayContaining(['shop_check_stock', 'get_weather', 'server-everything_echo']),
    );
  });

  it.each([
    [{ targets: ['https://mcp.context7.com/mcp'] }, 'context7'],
    [{ targets: [], command: ['npx', '-y', '@scope/server-memory@1.2.3'] }, 'server-memory'],
    [{ targets: [], command: ['uv', 'run', 'tickets/main.py'] }, 'tickets'],
  ])('%j is named %s', async (request, name) => {
    expect((await resolveTargets(request)).entries).toMatchObject([{ name, prefix: '' }]);
  });

  it.each([
    [{ targets: ['localhost:3000/mcp'] }, 'http://'],
    [{ targets: ['server.py'] }, '-- python server.py'],
    [{ targets: [homedir()] }, '--root'],
    [{ targets: [], command: [] }, 'No command follows'],
    [{ targets: ['todo'], profile: 'dev' }, 'no profile "dev"'],
    [{ targets: ['https://a.example/mcp', 'https://b.example/mcp'], headers: { A: 'b' } }, 'exactly one URL'],
    [{ targets: ['https://a.example/1', 'https://a.example/2'] }, 'Two servers are named "a"'],
  ])('%j is explained', async (request, message) => {
    await expect(resolveTargets(request)).rejects.toMatchObject({
      explanation: expect.stringContaining(message),
    });
  });
});

describe("a third party's server", () => {
  it('has key=value read by its own schema, and a mistyped key refused', async () => {
    const command = ['--', process.execPath, EVERYTHING];
    expect((await runCli(['call', 'get-sum', 'a=1', 'b=2', ...command])).stdout).toContain('3');
    const mistyped = await runCli(['call', 'echo', 'mesage=hi', ...command]);
    expect(mistyped).toMatchObject({ code: 2, stderr: expect.stringContaining('Did you mean "message"?') });
  });

  it('gives exit code 3 when it cannot start', async () => {
    const command = ['--', process.execPath, '-e', 'console.error("no licence"); process.exit(1)'];
    for (const words of [['list'], ['call', 'any'], ['read', 'a://b'], ['prompt', 'any']]) {
      const ran = await runCli([...words, ...command]);
      expect(ran).toMatchObject({ code: 3, stderr: expect.stringContaining('no licence') });
    }
  });

  it('on this machine is reached with the kept key, unless a header says otherwise', async () => {
    const { url } = await serveHttp(['shop.ts'], { cwd: shopFolder() });
    const call = ['call', 'check_stock', 'product=green tea', '--on', url];
    expect((await runCli(call)).stdout).toBe('{"units":12}\n');
    expect((await runCli([...call, '--header', 'authorization: Bearer wrong'])).code).toBe(3);
  });

  it('gets the local key only at a loopback address', () => {
    vi.stubEnv('MCPWRIGHT_API_KEY', 'the-local-key');
    onTestFinished(() => void vi.unstubAllEnvs());
    const keyFor = (url) =>
      withLocalKey({ kind: 'url', url, headers: {} }, createRedactor()).headers.Authorization;
    expect(['http://localhost:1/', 'http://[::1]/'].map(keyFor)).toEqual(
      Array(2).fill('Bearer the-local-key'),
    );
    const others = ['https://example.com/', 'http://127.0.0.1.example.com/', 'http://localhost@example.com/'];
    expect(others.map(keyFor)).toEqual(Array(3).fill(undefined));
  });
});

describe('a config', () => {
  it('shapes the names and the tools of each entry', async () => {
    const tools = { clear_shelf: { description: 'Tidy up.', effect: 'write' } };
    const mcpServers = {
      east: { module: './shop.ts', include: ['c*'], exclude: ['check_*'], tools },
      west: { module: './shop.ts', prefix: '', include: ['echo'] },
      forecast: { builtin: 'weather', include: ['get_weather'] },
    };
    const catalog = await listed(['mcp.json'], withConfig({ mcpServers }));
    expect(catalog.names).toEqual(['east_clear_shelf', 'echo', 'get_weather']);
    expect(catalog.tools[0]).toMatchObject({
      description: 'Tidy up.',
      annotations: { destructiveHint: false },
    });
  });

  it('with tool search on still shows a person every tool, and runs a search', async () => {
    const toolSearch = { enabled: true, pinned: ['shop_echo'] };
    const options = withConfig({ mcpServers: { shop: { module: 'shop.ts' } }, toolSearch });
    const { url } = await serveHttp(['mcp.json'], options);
    const { names } = await listed([url], options);
    expect(names).toEqual(expect.arrayContaining(['shop_echo', 'search_tools']));
    expect(names).not.toContain('shop_brew');
    expect((await listed(['mcp.json'], options)).names).toContain('shop_brew');
    const found = await runCli(['call', 'search_tools', 'query=stock', '--on', 'mcp.json'], options);
    expect(found.stdout).toContain('shop_check_stock');
  });

  it('trusts only the entry that says so, and starts only the chosen profile', async () => {
    const mcpServers = {
      a: { module: 'shop.ts', trust: true },
      b: { module: 'shop.ts' },
      c: { module: 'bad.ts' },
    };
    const options = withConfig({ mcpServers, profiles: { good: ['a', 'b'] } }, { 'bad.ts': 'throw 1' });
    const call = (name) => runCli(['call', name, '--on', 'mcp.json', '--profile', 'good'], options);
    expect((await call('a_clear_shelf')).code).toBe(0);
    expect((await call('b_clear_shelf')).stderr).toContain('approv');
  });

  it("gives a child its own env and not the .env, and masks the secret in the child's reply", async () => {
    const mcpServers = { all: { ...everything, env: { GREETING: '${WORD}', SHOP: '${SHOP_TOKEN}' } } };
    const options = withConfig(
      { mcpServers },
      { '.env': 'WORD=hello\nSHOP_TOKEN=plain-words-here\nOTHER=private' },
    );
    const { stdout } = await runCli(['call', 'all_get-env', '--on', 'mcp.json'], options);
    expect(stdout).toMatch(/"GREETING": "hello"[\s\S]*"SHOP"/);
    expect(stdout).not.toMatch(/plain-words-here|private/);
  });

  it('lists the others when one server is down or lacks its key, and shows the state of each', async () => {
    const mcpServers = {
      shop: { module: 'shop.ts' },
      gone: { command: 'no-such-program-anywhere' },
      keyless: { ...everything, env: { KEY: '${NO_SUCH_KEY}' } },
    };
    const options = withConfig({ mcpServers });
    const { code, stdout } = await runCli(['list', 'mcp.json'], options);
    expect(code).toBe(0);
    expect(stdout).toMatch(
      /shop_check_stock[\s\S]*gone +failed[\s\S]*keyless +failed[\s\S]*NO_SUCH_KEY is not set/,
    );
    const called = await runCli(['call', 'keyless_echo', '--on', 'mcp.json'], options);
    expect(called).toMatchObject({ code: 3, stderr: expect.stringContaining('was not started') });
  });

  it('keeps a secret out of the error of a module that fails to load', async () => {
    const files = {
      'bad.mjs': 'throw new Error(`refused ${process.env.DB_PASSWORD}`)',
      '.env': 'DB_PASSWORD=plain-words',
    };
    const { stderr } = await runCli(
      ['list', 'mcp.json'],
      withConfig({ mcpServers: { a: { module: 'bad.mjs' } } }, files),
    );
    expect(stderr).toContain('refused');
    expect(stderr).not.toContain('plain-words');
  });

  it('keeps a secret of our own environment out of it too', async () => {
    const cwd = tempFolder({ 'bad.mjs': 'throw new Error(`refused ${process.env.DB_PASSWORD}`)' });
    const { stderr } = await runCli(['list', 'bad.mjs'], { cwd, env: { DB_PASSWORD: 'plain-words' } });
    expect(stderr).toContain('refused [masked secret');
  });

  it('lines up Chinese names in the table of servers', async () => {
    const mcpServers = { 本地时间: { builtin: 'time' }, host: { builtin: 'system' } };
    const { stdout } = await runCli(['list', 'mcp.json'], withConfig({ mcpServers }));
    expect(stdout).toMatch(/^本地时间 {2}running.*\nhost {6}running/m);
  });

  it('lists from the cache without starting a child', async () => {
    const script = `import { appendFileSync } from 'node:fs'; appendFileSync('starts', 'x');
      await import(${JSON.stringify(pathToFileURL(EVERYTHING))});`;
    const options = withConfig(
      { mcpServers: { all: { command: process.execPath, args: ['all.mjs'] } } },
      { 'all.mjs': script },
    );
    await listed(['mcp.json'], options);
    const starts = readFileSync(join(options.cwd, 'starts'), 'utf8');
    expect((await listed(['mcp.json'], options)).names).toContain('all_echo');
    expect(readFileSync(join(options.cwd, 'starts'), 'utf8')).toBe(starts);
  });

  it.each([
    [
      { w: { builtin: 'weather', provder: 'x' } },
      /mcp.json:1:\d+: Unknown key "provder".\nDid you mean "provider"/,
    ],
    [{ w: { builtin: 'weather', provider: 'x' } }, /mcp.json:1:41: provider: .*open-meteo/],
    [{ a: { builtin: 'weather' }, b: { builtin: 'weather' } }, /"a" and "b" both have/],
    [{ a: { url: '${NO_SUCH_URL}' } }, /NO_SUCH_URL is not set/],
  ])('with %j stops serve at once', async (mcpServers, message) => {
    const { code, stderr } = await runCli(['serve', 'mcp.json'], withConfig({ mcpServers }));
    expect(code).toBe(2);
    expect(stderr).toMatch(message);
  });
});
