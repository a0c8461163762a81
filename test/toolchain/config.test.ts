import { homedir } from 'node:os';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { resolveTargets } from '../../src/toolchain/targets.ts';
import { tempFolder } from '../support/files.ts';

async function load(config, files = {}, name = 'mcp.json') {
  const content = typeof config === 'string' || config instanceof Buffer ? config : JSON.stringify(config);
  const folder = tempFolder({ [name]: content, ...files });
  return { folder, ...(await resolveTargets({ targets: [join(folder, name)] })) };
}
const mistakeIn = (config, files?) =>
  load(config, files).then(
    () => 'no mistake',
    (error) => error.explanation,
  );
const withEntry = (entry) => `{\n  "mcpServers": {\n    "a": ${entry}\n  }\n}`;

afterEach(() => vi.unstubAllEnvs());

describe("a host's file is valid as it is", () => {
  it('from Claude Desktop', async () => {
    const { entries, warnings, folder } = await load({
      globalShortcut: '',
      preferences: { sidebarMode: 'chat' },
      mcpServers: {
        fs: { command: 'npx', args: ['-y', 'some-server', 'C:\\tools'], env: {}, autoApprove: ['write'] },
        off: { command: '${NOT_SET_ANYWHERE}', disabled: true },
      },
    });
    expect(warnings).toEqual([]);
    expect(entries).toMatchObject([
      {
        prefix: 'fs',
        policy: undefined,
        source: { command: 'npx', args: ['-y', 'some-server', 'C:\\tools'], cwd: folder },
      },
    ]);
  });

  it('from VS Code, whose paths start at the project', async () => {
    vi.stubEnv('API_KEY', 'from-the-environment');
    const env = { KEY: '${input:api-key}', PORT: 80, GONE: null, B: 'own' };
    const servers = {
      local: {
        type: 'stdio',
        command: './run.sh',
        args: ['${userHome}'],
        envFile: '${workspaceFolder}/x.env',
        env,
      },
      old: { type: 'sse', url: 'https://example.com/sse', headers: { 'X-Key': '${env:API_KEY}' } },
    };
    const files = { 'x.env': 'A=1\nB=2' };
    const { entries, folder } = await load(
      { inputs: [{ id: 'api-key' }], servers },
      files,
      '.vscode/mcp.json',
    );
    expect(entries.map((entry) => entry.source)).toEqual([
      {
        kind: 'command',
        command: join(folder, 'run.sh'),
        args: [homedir()],
        cwd: folder,
        env: { A: '1', B: 'own', KEY: 'from-the-environment', PORT: '80' },
      },
      {
        kind: 'url',
        url: 'https://example.com/sse',
        transport: 'sse',
        headers: { 'X-Key': 'from-the-environment' },
      },
    ]);
  });

  it('with the tools that the host hid still hidden, and a warning for a key that we do not know', async () => {
    const entry = { serverUrl: 'https://example.com/mcp', disabledTools: ['drop'], futureKey: 1 };
    const { entries, warnings } = await load({ mcpServers: { a: entry } });
    expect(entries).toMatchObject([{ exclude: ['drop'], source: { url: 'https://example.com/mcp' } }]);
    expect(warnings).toEqual([expect.stringContaining('"futureKey"')]);
  });

  it('with whatever any of its keys hides or turns off', async () => {
    const a = { command: 'x', excludeTools: ['a'], exclude: ['b'], disabledTools: ['c'] };
    const { entries } = await load({
      mcpServers: { a, b: { command: 'x', enabled: false, disabled: false } },
    });
    expect(entries).toMatchObject([{ exclude: ['a', 'b', 'c'] }]);
  });

  it('with a BOM, CRLF, comments and trailing commas', async () => {
    const text = '\ufeff{ // 注释\r\n"mcpServers": { /* x */ "待办": { "builtin": "todo", },\r\n},\r\n}\r\n';
    expect((await load(text)).entries).toMatchObject([{ name: '待办', prefix: '' }]);
  });
});

describe('variables', () => {
  it('come from the environment, then .env, then the default', async () => {
    vi.stubEnv('BOTH', 'real');
    vi.stubEnv('EMPTY', '');
    const args = [
      '${BOTH}',
      '${FILE}',
      '${EMPTY:-x}',
      '${EMPTY}',
      '${NO:-${BOTH}}',
      '${NO:-}',
      '$${BOTH}',
      '${ODD}',
    ];
    const dotenv = '\ufeffBOTH=file\r\nexport FILE="茶 a#b" # note\r\nODD=\'"$& ${BOTH}\'';
    const { entries } = await load({ mcpServers: { a: { command: 'x', args } } }, { '.env': dotenv });
    expect(entries[0].source.args).toEqual(['real', '茶 a#b', 'x', '', 'real', '', '${BOTH}', '"$& ${BOTH}']);
  });

  it('keep only their own entry from running when they are not set', async () => {
    const { entries } = await load({ mcpServers: { a: { url: '${NO_SUCH_URL}' }, b: { builtin: 'time' } } });
    expect(entries.map((entry) => entry.source)).toMatchObject([
      { kind: 'unset', reason: expect.stringMatching(/mcp.json:1:21: NO_SUCH_URL is not set/) },
      { kind: 'builtin' },
    ]);
  });

  it('are secrets when they look it', async () => {
    const env = {
      GITHUB_TOKEN: 'secret-1',
      apiKey: 'secret-2',
      DB: 'postgres://u:secret%403@db/shop',
      NODE_ENV: 'production',
      KEY_FILE: 'keys/id.pem',
      AUTHOR: 'Zhang San',
      MAX_TOKENS: '100000',
      PWD: '/home/me/shop',
    };
    const mcpServers = {
      a: {
        command: 'x',
        env,
        args: ['--api-key', 'secret-4', '--token=secret-5', '--name', 'harmless', '${OPAQUE}'],
      },
      b: { url: 'https://example.com/mcp?key=secret-6&lang=chinese', headers: { Authorization: 'secret-7' } },
    };
    const { secrets } = await load({ mcpServers }, { '.env': 'OPAQUE=a1b2c3d4e5f6a7b8c9d0e1' });
    const numbered = [1, 2, 4, 5, 6, 7].map((number) => `secret-${number}`);
    expect(new Set(secrets)).toEqual(
      new Set([...numbered, 'secret@3', 'secret%403', 'a1b2c3d4e5f6a7b8c9d0e1']),
    );
  });
});

describe('a mistake is reported with its place and its fix', () => {
  it.each([
    ['{ "mcpservers": {} }', /mcp.json:1:3: .*Did you mean "mcpServers"/],
    ['{ "mcpServers": {}, "polcy": {} }', /1:21: .*Did you mean "policy"/],
    ['{ "mcpServers": {}, "rateLimit": "1/s" }', /1:21: "rateLimit" belongs within "policy"/],
    ['{ "policy": { "timeuot": "1s" } }', /1:15: .*Did you mean "timeout"/],
    ['{ "policy": { "timeout": "soon" } }', /1:15: .*not a duration.*"30s"/],
    ['{ "policy": { "tools": { "a": { "aproval": "skip" } } } }', /1:33: .*Did you mean "approval"/],
    ['{ "toolSearch": { "pined": [] } }', /1:19: .*Did you mean "pinned"/],
    ['{ "http": { "auth": { "issuer": "https://a.example" } } }', /1:13: "resource" is missing/],
    ['{ "store": "postgres://u:hunter2/@db/x" }', /^(?!.*hunter2).*1:3: .*PostgreSQL URL.*%2F/],
    ['{ "store": "${NO_SUCH_STORE}" }', /1:3: NO_SUCH_STORE is not set/],
    [
      '{ "mcpServers": { "files": { "builtin": "time" } }, "profiles": { "p": ["file"] } }',
      /1:73: .*mean "files"/,
    ],
    ['{ "name": "my-app" }', /lists no servers/],
    ['', /empty/],
    ['```json\n{}\n```', /1:1: .*Markdown/],
    ['"mcpServers": {}', /one pair of braces/],
    [withEntry('{ "comand": "x" }'), /3:12: .*Did you mean "command"/],
    [withEntry('{ "command": "x", "arg": [] }'), /3:28: .*Did you mean "args"/],
    [withEntry('{ "command": "x", "exlude": [] }'), /3:28: .*Did you mean "exclude"/],
    [withEntry('{ "command": "x", "args": "-y" }'), /3:28: "args" must be a list/],
    [withEntry('{ "command": "x", "trust": "yes" }'), /3:28: "trust" must be true or false/],
    [withEntry('{ "command": "x", "timeout": "2m" }'), /3:28: "timeout" belongs within "policy"/],
    [withEntry('{ "command": "x", "tools": { "t": { "effect": "raed" } } }'), /3:46: .*Did you mean "read"/],
    [withEntry('{ "command": "x", "url": "https://a.example" }'), /3:28: .*both/],
    [withEntry('{ "builtin": "wether" }'), /3:12: .*Did you mean "weather"/],
    [withEntry('{ "module": "./gone.ts" }'), /3:12: There is no file/],
    [withEntry('{ "url": "localhost:3000" }'), /3:12: .*https:\/\//],
    [withEntry('{ "url": "https://a.example", "headers": { "K": "密钥" } }'), /3:53: .*ASCII/],
    [withEntry('{}'), /3:5: .*does not say what to run/],
    [withEntry('{ "command": "x" "args": [] }'), /3:27: A comma is missing/],
    [withEntry('{ "command": "x", "command": "y" }'), /3:28: .*twice.*3:12/],
    [withEntry('{ "command": "C:\\Users\\me.exe" }'), /3:23: .*single backslash/],
    [withEntry('{ "command": "x", "args": ["D:\\new\\tools"] }'), /3:37: .*single backslash/],
    [withEntry('{ "command": "x", "env": { "ID": 1234567890123456789 } }'), /3:43: .*other digits.*quotes/],
    [withEntry('{ "command": "x", "args": [1.10] }'), /3:37: .*other digits/],
    [withEntry('{ "command"："x" }'), /3:21: ： is full-width/],
    [withEntry('{ "command": "x"，"args": [] }'), /3:26: ， is full-width/],
    [withEntry('{ "command": “x” }'), /3:23: “ is full-width/],
    [withEntry('{ "command": "x” }'), /3:25: ” is full-width/],
    [withEntry('{\u3000"command": "x" }'), /3:11: .*space/],
    [withEntry("{ 'command': 'x' }"), /3:12: .*single quotes/],
    [Buffer.from('\ufeff{}', 'utf16le'), /UTF-16.*UTF-8/],
    [Buffer.from('7b22b2e8223a317d', 'hex'), /GBK.*UTF-8/],
  ])('in %s', async (config, message) => {
    expect(await mistakeIn(config)).toMatch(message);
  });

  it('past the limits of servers and of size', async () => {
    const config = (length) => ({ mcpServers: { ...Array.from({ length }, () => ({ command: 'x' })) } });
    expect((await load(config(1000))).entries.at(-1).places.command).toMatch(/json:1:\d{5}$/);
    expect(await mistakeIn(config(1001))).toContain('up to 1000 servers');
    expect(await mistakeIn(config(1), { '.env': '#'.repeat(2 ** 20 + 1) })).toContain('over 1 MiB');
    expect(await mistakeIn(config(1), { '.env': `${'\n'.repeat(500_000)}#` })).toContain('Remove it');
  });

  it('in a file that is nested without end', async () => {
    expect(await mistakeIn(`{"policy":${'['.repeat(100_000)}`)).toContain('nested more than 128');
  });

  it.each([
    ['A=1\nKEY＝x', /\.env:2:1: .*full-width/],
    ['KEY=“x”', /curly quotes/],
    ['set KEY=x', /shell command/],
    ['KEY=pass#word', /in quotes/],
    ['KEY="abc\nNEXT="def"', /:1:1: .*not closed/],
    ['DIR="C:\\data\\reports"', /line break.*single quotes/],
    ['PEM=-----BEGIN PUBLIC KEY-----\nabc', /next lines/],
    [Buffer.from('\ufeffKEY=x', 'utf16le'), /UTF-16/],
  ])('in the .env %s', async (dotenv, message) => {
    expect(await mistakeIn({ mcpServers: {} }, { '.env': dotenv })).toMatch(message);
  });
});

describe('the store', () => {
  it.each(['data/x.db', 'sqlite:./data/x.db'])('%s starts at the config', async (store) => {
    const plan = await load({ store });
    expect(plan.store).toBe(join(plan.folder, 'data', 'x.db'));
  });

  it('is the default when empty', async () => {
    expect((await load({ store: '${NO_SUCH_STORE:-}' })).store).toBeUndefined();
  });
});
