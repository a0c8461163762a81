import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, test } from 'vitest';
import { CLI, runCli, startCli } from '../support/cli.ts';
import { connectClient } from '../support/clients.ts';
import { tempFolder } from '../support/files.ts';
import { save, saying, startAsHost } from './support.ts';

const dev = (cwd: string, targets = ['talk.ts'], era?: '2025' | '2026') =>
  startAsHost([CLI, 'dev', ...targets], { cwd, era });

test.each(['2025', '2026'] as const)(
  'a %s host on stdio stays connected, and hears of a new tool',
  async (era) => {
    const cwd = tempFolder({ 'talk.ts': saying("'one'", "console.log('noise');") });
    const { client, call, seen } = await dev(cwd, ['talk.ts'], era);
    if (era === '2026') await client.listen({ toolsListChanged: true });
    expect(await call('say')).toBe('one');

    save(cwd, 'talk.ts', saying("'two'", '', ', again: say'));
    await expect.poll(() => seen.notices).toContain('notifications/tools/list_changed');
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain('again');
    expect(await call('again')).toBe('two');
    expect(seen.errors).toEqual([]);
  },
);

test('whatever the module imports is reloaded: TypeScript, ES modules, CommonJS and JSON', async () => {
  const imports = `import { a } from './a.js'; import { b } from '#b'; import c from './c.cjs';
    import d from './d.json' with { type: 'json' };`;
  const cwd = tempFolder({
    'package.json': '{ "type": "module", "imports": { "#b": "./b.js" } }',
    'talk.ts': saying("[a, b, c.c, d.d].join('')", imports),
    'a.ts': 'export const a: number = 1;',
    'b.js': "export { b } from './deep.mjs';",
    'deep.mjs': 'export const b = await Promise.resolve(1);',
    'c.cjs': "exports.c = require('./inner.cjs');",
    'inner.cjs': 'module.exports = 1;',
    'd.json': '{ "d": 1 }',
  });
  const { call } = await dev(cwd);
  expect(await call('say')).toBe('1111');
  for (const [name, text, expected] of [
    ['a.ts', '\ufeffexport const a = 2;\r\n', '2111'],
    ['deep.mjs', 'export const b = 2;', '2211'],
    ['inner.cjs', 'module.exports = 2;', '2221'],
    ['d.json', '{ "d": 2 }', '2222'],
  ]) {
    save(cwd, name, text);
    await expect.poll(() => call('say')).toBe(expected);
  }
});

test('a mistake is shown with its place, while the last good version serves', async () => {
  const cwd = tempFolder({
    'talk.ts': saying('word', "import { word } from './word.ts';"),
    'word.ts': "export const word = 'good';",
  });
  const { call, seen } = await dev(cwd);
  save(cwd, 'word.ts', '\nexport const word = ;');
  await expect.poll(() => seen.stderr).toContain('word.ts:2:21: This does not compile');
  expect(await call('say')).toBe('good');

  save(cwd, 'word.ts', "export { word } from './later.ts';");
  await expect.poll(() => seen.stderr).toMatch(/Cannot find \\"\.\/later\.ts/);
  expect(await call('say')).toBe('good');
  expect(seen.notices).toEqual([]);

  save(cwd, 'later.ts', "export const word = 'mended';");
  await expect.poll(() => call('say')).toBe('mended');
});

test('the old version finishes its call before it is closed, and a subscription carries over', async () => {
  const version = (name: string) => `import { appendFileSync, existsSync } from 'node:fs';
    import { setTimeout } from 'node:timers/promises';
    import { resource, server, tool } from 'mcpwright';
    const record = (event) => appendFileSync('events', '${name} ' + event + '\\n');
    const wait = tool({ description: 'Wait.', effect: 'read', async run() {
      record('started');
      while (!existsSync('go')) await setTimeout(10);
      return '${name}';
    } });
    const touch = tool({ description: 'Touch.', effect: 'read', run: () => (talk.changed('talk://it'), '${name}') });
    const it = resource({ uri: 'talk://it', description: 'It.', read: () => '${name}' });
    const talk = server({ name: 'talk', tools: { wait, touch }, resources: { it }, close: () => record('closed') });
    export default talk;`;
  const cwd = tempFolder({ 'talk.ts': version('old'), events: '' });
  const events = () => readFileSync(join(cwd, 'events'), 'utf8');
  const { client, call, seen } = await dev(cwd);
  const updates = () => seen.notices.filter((each) => each.endsWith('updated')).length;
  await client.subscribeResource({ uri: 'talk://it' });
  const waiting = call('wait');
  await expect.poll(events).toBe('old started\n');

  save(cwd, 'talk.ts', version('new'));
  await expect.poll(updates).toBe(1);
  expect(await call('touch')).toBe('new');
  await expect.poll(updates).toBe(2);
  expect(events()).toBe('old started\n');

  writeFileSync(join(cwd, 'go'), '');
  expect(await waiting).toBe('old');
  await expect.poll(events).toBe('old started\nold closed\n');
  await client.close();
  await expect.poll(events).toBe('old started\nold closed\nnew closed\n');
});

test('earlier versions are let go of', async () => {
  const held = (round: number) => `export const held = { round: ${round} };
    (globalThis.versions ??= []).push(new WeakRef(held));`;
  const alive = "(gc(), held.round + ':' + globalThis.versions.filter((each) => each.deref()).length)";
  const cwd = tempFolder({
    'talk.ts': saying(alive, "import { held } from './held.mjs';"),
    'held.mjs': held(0),
  });
  const { call } = await startAsHost(['--expose-gc', CLI, 'dev', 'talk.ts'], { cwd });
  for (let round = 1; round <= 6; round++) {
    save(cwd, 'held.mjs', held(round));
    await expect.poll(() => call('say')).toMatch(`${round}:`);
  }
  await expect.poll(() => call('say')).toMatch(/^6:[12]$/);
});

test('in a config, a module is reloaded and a program is restarted', async () => {
  const cwd = tempFolder({
    'own.ts': saying("'own 1'"),
    'child.ts': saying("'child 1'"),
    'mcp.json': JSON.stringify({
      mcpServers: {
        own: { module: './own.ts' },
        child: { command: process.execPath, args: [CLI, 'serve', 'child.ts'], trust: true },
      },
    }),
  });
  const { client, call, seen } = await dev(cwd, ['mcp.json']);
  expect(await call('child_say')).toBe('child 1');
  save(cwd, 'own.ts', saying("'own 2'", '', ', more: say'));
  await expect.poll(() => seen.stderr).toContain('Reloaded own.');
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain('own_more');
  expect(await call('own_more')).toBe('own 2');

  save(cwd, 'child.ts', 'export default ;');
  await expect.poll(() => seen.stderr).toContain('The last good version of child');
  expect(await call('child_say')).toBe('child 1');
  save(cwd, 'child.ts', saying("'child 2'"));
  await expect.poll(() => call('child_say')).toBe('child 2');
});

test('on HTTP it needs the key, and a new client gets the new instructions', async () => {
  const version = (text: string) =>
    saying("''").replace("name: 'talk'", `name: 'talk', instructions: '${text}'`);
  const cwd = tempFolder({ 'talk.ts': version('Old.') });
  const { output } = startCli(['dev', 'talk.ts', '--http', '0'], {
    cwd,
    env: { MCPWRIGHT_API_KEY: 'a-key-for-tests' },
  });
  await expect.poll(() => output.stderr).toContain('/mcp');
  const url = new URL(/http:\/\/127\.0\.0\.1:\d+\/mcp/.exec(output.stderr)?.[0] as string);
  expect((await fetch(url, { method: 'POST' })).status).toBe(401);

  save(cwd, 'talk.ts', version('New.'));
  await expect.poll(() => output.stderr).toContain('Reloaded');
  const requestInit = { headers: { Authorization: 'Bearer a-key-for-tests' } };
  const client = await connectClient('2025', new StreamableHTTPClientTransport(url, { requestInit }));
  expect(client.getInstructions()).toContain('New.');
});

test('a module that is broken from the start is an error with its place', async () => {
  const { code, stderr } = await runCli(['dev', 'talk.ts'], { cwd: tempFolder({ 'talk.ts': 'const = 1;' }) });
  expect(code).toBe(2);
  expect(stderr).toContain('talk.ts:1:7');
});

test.skipIf(process.platform === 'win32')(
  '--inspect starts a pinned Inspector on loopback, and ends it',
  async () => {
    // Stands in for npx, which would fetch the Inspector and open a browser.
    const cwd = tempFolder({ 'talk.ts': saying("'hi'") });
    const npx = `#!${process.execPath}
    const { HOST, DANGEROUSLY_OMIT_AUTH } = process.env;
    console.log('RAN ' + JSON.stringify({ pid: process.pid, args: process.argv.slice(2), HOST, DANGEROUSLY_OMIT_AUTH }));
    setInterval(() => {}, 1000);`;
    writeFileSync(join(cwd, 'npx'), npx, { mode: 0o755 });
    const env = { PATH: cwd, HOST: '0.0.0.0', DANGEROUSLY_OMIT_AUTH: 'true' };
    const { child, output, exited } = startCli(['dev', 'talk.ts', '--inspect'], { cwd, env });
    await expect.poll(() => output.stderr).toMatch(/RAN .*\n/);
    const { pid, args, ...variables } = JSON.parse(/RAN (.*)/.exec(output.stderr)?.[1] as string);
    const { url, headers } = JSON.parse(readFileSync(args.at(-1), 'utf8')).mcpServers.talk;
    const client = await connectClient(
      '2025',
      new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }),
    );
    const result = await client.callTool({ name: 'say' });
    child.kill('SIGTERM');

    expect(await exited).toBe(0);
    expect(result.content).toEqual([{ type: 'text', text: 'hi' }]);
    expect(variables).toEqual({ HOST: '127.0.0.1' });
    expect(args[2]).toMatch(/^@modelcontextprotocol\/inspector@\d+\.\d+\.\d+$/);
    expect(existsSync(args.at(-1))).toBe(false);
    expect(() => process.kill(pid, 0)).toThrow();
  },
);
