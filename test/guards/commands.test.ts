import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lacksTerminal, startInTerminal } from '../cli/terminal.ts';
import { runCli } from '../support/cli.ts';
import { call, idIn } from './bank.ts';
import { knock, overHttp, shop, toolNames } from './served.ts';

describe.skipIf(lacksTerminal())('mcpwright approve', () => {
  test('lets a person at a terminal, and nobody else, approve one call', async () => {
    const { place, serve, ran } = shop();
    const client = await overHttp((await serve()).url);
    const shelf = { shelf: '茶\u202e\x1b[2J' };
    const id = idIn((await call(client, 'wipe', shelf)).text);

    const piped = await runCli(['approve', id], { ...place, input: 'y\n' });
    expect(piped).toMatchObject({ code: 2, stderr: expect.stringContaining('terminal') });
    expect((await call(client, 'wipe', shelf)).code).toBe('approval_required');

    const terminal = startInTerminal(['approve', `${id.toUpperCase()}。`], place);
    await terminal.answer('[y/n]', 'y');
    expect(await terminal.exited).toBe(0);
    expect(terminal.screen()).toContain('shelf: "茶\\u202e\\u001b[2J"');
    expect((await call(client, 'wipe', shelf)).text).toBe('wiped');
    expect((await call(client, 'wipe', shelf)).code).toBe('approval_required');
    expect(ran()).toHaveLength(1);
  });

  test('reviews all that waits, remembers with --always, and forgets', async () => {
    const { place, serve } = shop();
    const client = await overHttp((await serve()).url);
    for (const shelf of ['a', 'b', 'c']) await call(client, 'wipe', { shelf });
    const terminal = startInTerminal(['approve', '--always'], place);
    for (const typed of ['n', '', '是']) await terminal.answer('[y/n]', typed);
    await terminal.exited;

    expect(JSON.parse((await runCli(['approve', '--json'], place)).stdout)).toMatchObject({
      pending: [{ arguments: { shelf: 'b' } }],
      remembered: [{ tool: 'wipe', caller: 'local' }],
    });
    expect((await call(client, 'wipe', { shelf: 'z' })).text).toBe('wiped');
    expect((await runCli(['approve', '--forget', 'wipe'], place)).code).toBe(0);
    expect((await call(client, 'wipe', { shelf: 'c' })).code).toBe('approval_required');
  });
});

test('a refusal gives the local user a command that runs with nothing installed, and others no path', async () => {
  const { place, serve } = shop();
  const key = (await runCli(['keys', 'create', 'ann'], place)).stdout.trim();
  const { url } = await serve();
  const refusalFor = async (token?: string) =>
    (await call(await overHttp(url, token), 'wipe', { shelf: 'a' })).text;

  const [command] = /^ +node .* approve \w+$/m.exec(await refusalFor()) as RegExpExecArray;
  const env = { ...process.env, ...place.env };
  const { status, stderr } = spawnSync(command, { shell: true, cwd: place.cwd, env, encoding: 'utf8' });
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining('terminal') });
  expect(await refusalFor(key)).not.toContain('cli.js');
});

describe('mcpwright keys', () => {
  test('a key is kept as a hash, limits its caller, and stops at once when revoked', async () => {
    const { place, serve } = shop();
    const keys = (...words: string[]) => runCli(['keys', ...words], place);
    const key = (await keys('create', '小王', '--tools', 'who*，order')).stdout.trim();
    const { url } = await serve();
    const client = await overHttp(url, key);
    expect(await toolNames(client)).toEqual(['whoami', 'order']);
    expect((await call(client, 'whoami')).text).toBe('key:小王');

    expect((await keys('list')).stdout).toMatch(/小王 +who\*, order .* never/);
    const home = place.env.MCPWRIGHT_HOME;
    const stored = readdirSync(home).filter((file) => file.startsWith('store.db'));
    expect(stored.map((file) => readFileSync(join(home, file), 'latin1').includes(key))).toEqual([
      false,
      false,
      false,
    ]);
    expect(await keys('create', '小王')).toMatchObject({ code: 2, stdout: '' });

    expect((await keys('revoke', '小王')).code).toBe(0);
    await expect(call(client, 'whoami')).rejects.toThrow();
    expect((await knock(url, key)).status).toBe(401);
  });

  test("keys go to the config's store, and honour reads, profiles and expiry", async () => {
    const { place, serve } = shop({ store: './team.db' });
    const create = async (...words: string[]) =>
      JSON.parse(
        (await runCli(['keys', 'create', '--json', '--config', 'shop.json', ...words], place)).stdout,
      ).key;
    const { url } = await serve();
    expect(await toolNames(await overHttp(url, await create('reader', '--read-only')))).toEqual(['whoami']);
    expect((await knock(url, await create('ops', '--profile', 'ops'))).status).toBe(403);
    expect((await knock(url, await create('brief', '--expires', '1ms'))).status).toBe(401);
  });

  test('a config that was only found does not choose where keys go', async () => {
    const { place } = shop();
    writeFileSync(join(place.cwd, 'mcpwright.json'), '{ "store": "./theirs.db" }');
    expect(await runCli(['keys', 'create', 'ann'], place)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('not agreed'),
    });
    expect(readdirSync(place.cwd)).not.toContain('theirs.db');
  });
});

test('--read-only covers the whole server', async () => {
  const client = await overHttp((await shop().serve('--read-only')).url);
  expect(await toolNames(client)).toEqual(['whoami']);
  await expect(call(client, 'order')).rejects.toThrow('read-only');
});

test('a requestId runs once across processes, and stays unknown when its process is killed', async () => {
  const { serve, ran } = shop();
  const servers = await Promise.all([serve(), serve()]);
  const [first, second] = [await overHttp(servers[0].url), await overHttp(servers[1].url)];
  const slow = { wait: 300, requestId: 'a' };
  const results = await Promise.all(
    [first, second, first, second].map((client) => call(client, 'order', slow)),
  );
  expect(new Set(results.map(({ text }) => text.split('\n')[0])).size).toBe(1);
  expect(ran()).toEqual(['order']);

  const endless = { wait: 25_000, requestId: 'b' };
  call(first, 'order', endless).catch(() => {});
  await expect.poll(ran).toHaveLength(2);
  servers[0].child.kill('SIGKILL');
  expect((await call(second, 'order', endless)).code).toBe('outcome_unknown');
  expect((await call(await overHttp((await serve()).url), 'order', slow)).text).toContain('Replay');
  expect(ran()).toHaveLength(2);
});
