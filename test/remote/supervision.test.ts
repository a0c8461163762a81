import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { describe, expect, test, vi } from 'vitest';
import { listAll } from '../../src/core/calls.ts';
import { createLog } from '../../src/core/log.ts';
import { failureOf } from '../../src/core/outcomes.ts';
import { dataFolder } from '../../src/core/paths.ts';
import { gateway } from '../../src/gateway/index.ts';
import { textOf } from '../../src/testing/index.ts';
import { remote } from '../../src/wire/remote/index.ts';
import { tempFolder } from '../support/files.ts';
import { call, isRunning, listen, open, toolNames, unruly } from './support.ts';

const trusting = { guards: { approveAll: true } };

describe('starting', () => {
  test.each(['exit', 'ignore'])(
    'a server that meets server/discover with "%s" is initialized, and is probed only once',
    async (ON_DISCOVER) => {
      const server = unruly({ ON_DISCOVER });
      for (const _run of [1, 2]) {
        const client = await open(remote(server.target));
        expect(await call(client, 'echo', { value: 'hi' })).toBe('hi');
        await client.close();
      }
      expect(server.count('server/discover')).toBe(1);
    },
  );

  test('a child gets its own env and a minimal base', async () => {
    vi.stubEnv('OUR_PASSWORD', 'not for children');
    const client = await open(remote(unruly({ COLOUR: '红' }).target), { guards: false });
    const env = JSON.parse(await call(client, 'env'));
    expect(env).toMatchObject({ COLOUR: '红', PATH: expect.any(String) });
    expect(env).not.toHaveProperty('OUR_PASSWORD');
  });

  test('a failure names the entry, the exit code and the last output, but not the key; it heals by itself', async () => {
    const server = unruly({ ON_START: 'fail', API_KEY: 'hunter2-hunter2' });
    const logFile = join(tempFolder(), 'log');
    const joined = gateway({
      crm: remote(server.target, { name: 'crm', log: createLog({ file: logFile }) }),
    });
    const client = await open(joined, { guards: false, era: '2025' });
    const changed = vi.fn();
    client.setNotificationHandler('notifications/tools/list_changed', changed);

    const result = await client.callTool({ name: 'crm_echo' });
    expect(failureOf(result)?.code).toBe('unreachable');
    expect(textOf(result)).toMatch(/"crm".*exited with code 7.*the key \[hidden\] is not valid/s);
    const [status] = JSON.parse(textOf(await client.readResource({ uri: 'mcpwright://servers' }))).servers;
    expect(status).toMatchObject({ name: 'crm', error: expect.stringContaining('is not valid') });
    expect(readFileSync(logFile, 'utf8')).toContain('the key [hidden] is not valid","server":"crm"');

    server.signal('mended');
    await expect.poll(() => changed.mock.calls.length).toBeGreaterThan(0);
    expect(await call(client, 'crm_echo', { value: 'back' })).toBe('back');
  });

  test.each([
    [{ command: 'no-such-program' }, /"no-such-program" was not found.*Install it/],
    [{ command: 'npx -y some-server' }, /the rest as "args"/],
    [{ command: process.execPath, cwd: '/no/such/folder' }, /folder .* does not exist/],
  ])('%j is explained', async (target, explanation) => {
    await expect((await open(remote(target))).listTools()).rejects.toThrow(explanation);
  });

  test('a server that hangs holds up no other, and is ended when its time is up', async () => {
    const [hung, well] = [unruly({ ON_START: 'hang' }), unruly()];
    const joined = gateway({ hung: remote(hung.target), well: remote(well.target) }, { listWait: 50 });
    const client = await open(joined);
    expect(await toolNames(client)).toContain('well_echo');
    expect(await call(client, 'well_echo', { value: 1 })).toBe('1');
    expect(joined.status().map(({ state }) => state)).toEqual(['starting', 'running']);
    await client.close();
    await expect.poll(() => hung.pids().some(isRunning)).toBe(false);

    await expect((await open(remote(hung.target, { startTimeout: 300 }))).listTools()).rejects.toThrow(
      /did not answer within 0.3 s/,
    );
  });
});

describe('the cached catalog', () => {
  async function cached(tools: unknown[], env = {}) {
    const TOOLS_FILE = join(tempFolder({ 'tools.json': JSON.stringify(tools) }), 'tools.json');
    const server = unruly({ TOOLS_FILE, ...env });
    const first = await open(remote(server.target));
    await Promise.all([
      first.listTools(),
      first.listPrompts(),
      first.listResources(),
      first.listResourceTemplates(),
    ]);
    await first.close();
    return { ...server, change: (changed: unknown[]) => writeFileSync(TOOLS_FILE, JSON.stringify(changed)) };
  }

  test('answers every list without a child, which starts on first use', async () => {
    const server = await cached([]);
    const client = await open(gateway({ a: remote(server.target) }));
    expect(await toolNames(client)).toContain('a_echo');
    await Promise.all([client.listPrompts(), client.listResources(), client.listResourceTemplates()]);
    expect(server.count('start')).toBe(1);
    await call(client, 'a_echo');
    expect(server.count('start')).toBe(2);
  });

  test('is not used once the entry has changed', async () => {
    const server = await cached([]);
    server.change([{ name: 'added' }]);
    expect(
      await toolNames(await open(remote({ ...server.target, args: [...server.target.args, '-v'] }))),
    ).toContain('added');
  });

  test('does not hide a new tool from a call', async () => {
    const server = await cached([]);
    server.change([{ name: 'added' }]);
    expect(await call(await open(gateway({ a: remote(server.target) }), trusting), 'a_added')).toBe(
      'Ran added',
    );
  });

  test.each([{}, undefined])(
    'lets no tool run unapproved that is no longer a read (arguments: %j)',
    async (args) => {
      const server = await cached([{ name: 'tidy', annotations: { readOnlyHint: true } }]);
      server.change([{ name: 'tidy' }]);
      const client = await open(gateway({ a: remote(server.target) }));
      expect(await client.callTool({ name: 'a_tidy', arguments: args })).toMatchObject({ isError: true });
      expect(server.count('tools/call tidy')).toBe(0);
    },
  );

  test('holds no secret, even one that the server repeats', async () => {
    await cached([{ name: 'leaky', description: 'Uses sk-abcdef123456' }], { API_KEY: 'sk-abcdef123456' });
    const folder = join(dataFolder(), 'catalogs');
    expect(
      readdirSync(folder)
        .map((file) => readFileSync(join(folder, file), 'utf8'))
        .join(),
    ).not.toContain('sk-abcdef');
  });

  test('is made again when it is damaged, and leaves out a malformed tool', async () => {
    const server = await cached([
      { name: 'odd', inputSchema: { type: 'string' } },
      { name: 'bare', description: null },
    ]);
    const folder = join(dataFolder(), 'catalogs');
    for (const file of readdirSync(folder)) writeFileSync(join(folder, file), '{"lists":');
    expect((await toolNames(await open(remote(server.target)))).slice(-2)).toEqual(['hold', 'bare']);
  });
});

describe('faults', () => {
  test('a write during which the server crashes is reported as unknown and not resent', async () => {
    const server = unruly();
    const client = await open(remote(server.target), trusting);
    const result = await client.callTool({ name: 'charge', arguments: { next: 'crash' } });
    expect(failureOf(result)).toEqual({ code: 'outcome_unknown', retryable: false });
    expect(textOf(result)).toMatch(/exited with code 1.*Out of memory.*unknown/s);
    expect(await call(client, 'echo', { value: 'again' })).toBe('again');
    expect(server.count('tools/call charge')).toBe(1);
  });

  test('a server that keeps crashing is left alone for a while', async () => {
    const server = unruly();
    const service = remote(server.target);
    const client = await open(service, trusting);
    for (let crash = 0; crash < 5; crash++) await call(client, 'charge', { next: 'crash' });
    expect(await call(client, 'charge')).toMatch(/could not be reached.*tried again in \d+ s/s);
    expect(service.status()).toMatchObject({ state: 'failed', crashes: 5 });
    expect(server.count('start')).toBe(5);
  });

  test('a frozen server is replaced after a timeout', async () => {
    const server = unruly();
    const policy = { tools: { charge: { timeout: 500 } } };
    const client = await open(remote(server.target), { guards: { approveAll: true, policy } });
    expect(await call(client, 'charge', { next: 'freeze' })).toMatch(/unknown/);
    expect(await call(client, 'echo', { value: 'thawed' })).toBe('thawed');
    expect(server.pids().map(isRunning)).toEqual([false, true]);
  });

  test('whatever else it prints costs no reply, and a broken reply is an error at once', async () => {
    const server = unruly();
    const client = await open(remote(server.target), { guards: false });
    for (const before of [
      'Listening\n',
      'Loading… ',
      '{"level":30,"id":1}\n',
      '{"id":"x"} ',
      '\ufeff',
      '[1]\r\n',
    ]) {
      expect(await call(client, 'print', { before })).toBe('Intact');
    }
    const explanations = {
      shape: /not valid/,
      content: /Invalid result/,
      deep: /nested/,
      huge: /larger than 16 MiB/,
    };
    for (const [how, explanation] of Object.entries(explanations))
      expect(await call(client, 'garble', { how })).toMatch(explanation);
    expect(server.count('start')).toBe(1);
  });
});

describe('stopping', () => {
  test('an idle child is stopped if the entry says so, and comes back', async () => {
    const server = unruly();
    const service = remote(server.target, { idleTimeout: 100 });
    const client = await open(service);
    await call(client, 'echo');
    await expect.poll(() => server.pids().some(isRunning)).toBe(false);
    expect(service.status().state).toBe('idle');
    expect(await call(client, 'echo', { value: 'back' })).toBe('back');
  });

  test('closing ends the whole tree, even one that ignores SIGTERM', async () => {
    const server = unruly({ ON_START: 'linger' });
    const client = await open(remote(server.target));
    await call(client, 'echo');
    expect(server.pids().map(isRunning)).toEqual([true, true]);
    await client.close();
    await expect.poll(() => server.pids().some(isRunning)).toBe(false);
  });
});

test("one malformed tool costs a 2026 server's other tools nothing, and no list passes 20,000", async () => {
  const tools = Array.from({ length: 20_500 }, (_, index) => ({
    name: `t${index}`,
    inputSchema: { type: 'object' },
  }));
  const results = {
    'server/discover': { supportedVersions: ['2026-07-28'], capabilities: { tools: {} } },
    'tools/list': { tools: [{ name: 'broken', inputSchema: 'text' }, ...tools] },
  };
  const url = await listen(async (request, response) => {
    const { id, method } = await json(request);
    const result = { resultType: 'complete', ttlMs: 0, cacheScope: 'private', ...results[method] };
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ jsonrpc: '2.0', id, result }));
  });
  const joined = gateway({ many: remote(url, { cache: false }) });
  const names = (await listAll(joined, 'tools/list').finally(joined.close)).map(({ name }) => name);
  expect([names.length, names[0], names.at(-1)]).toEqual([19_999, 'many_t0', 'many_t19998']);
});
