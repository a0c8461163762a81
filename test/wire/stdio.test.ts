import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CLI } from '../support/cli.ts';
import { envelope, initialize, KITCHEN, rawStdio, rpc, UNRULY } from '../support/clients.ts';
import { tempFolder } from '../support/files.ts';

function isRunning(pid) {
  try {
    process.kill(pid, 0);
    // In a container, nothing may be there to reap an orphan.
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

describe('an unruly handler', () => {
  test('writes to stdout in every way, and all of it goes to stderr', async () => {
    const server = rawStdio([UNRULY]);
    expect((await server.call('noisy')).content).toEqual([{ type: 'text', text: 'Intact.' }]);
    expect(server.messages()).toHaveLength(1);
    for (const source of [
      'at import',
      'from console',
      'from write',
      'from descriptor',
      'from sync child',
      'from child',
    ]) {
      await expect.poll(() => server.output.stderr).toContain(`noise ${source}`);
    }
  });

  test('fails after it has returned, and the server goes on', async () => {
    const server = rawStdio([UNRULY]);
    await server.call('reject_later');
    await expect.poll(() => server.output.stderr).toMatch(/late rejection[\s\S]*late exception/);
    expect((await server.call('nothing')).content).toEqual([{ type: 'text', text: 'Done.' }]);
  });

  test('returns what JSON cannot hold, or names a folder of the server', async () => {
    const server = rawStdio([UNRULY]);
    expect((await server.call('big_int')).structuredContent).toEqual({ id: '9007199254740993' });
    expect(await server.call('cycle')).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('refers to itself') }],
    });
    expect((await server.call('leak_path')).content[0].text).toBe('Cannot open ./notes.txt.');
  });

  test('throws an error with a password: the caller gets a reference, and the log the masked detail', async () => {
    const file = join(tempFolder(), 'server.log');
    const server = rawStdio([KITCHEN, '--log-file', file]);
    const { text } = (await server.call('crash')).content[0];
    expect(text).not.toMatch(/postgres|hunter2|kitchen\.mjs/);
    const entry = JSON.parse(readFileSync(file, 'utf8'));
    expect(entry).toMatchObject({
      level: 'error',
      subject: 'crash',
      error: expect.stringContaining('cannot reach postgres://'),
    });
    expect(text).toContain(entry.reference);
    expect(entry.error).not.toContain('hunter2secret');
  });
});

test('each bad message gets one error, and the next request works', async () => {
  const server = rawStdio([KITCHEN]);
  const big = 'x'.repeat(50 * 1024 * 1024);
  const cases = [
    ['{"jsonrpc": "2.0", "id": 1, "method', null, -32700],
    [rpc(2, 'tools/call', 'x'), 2, -32602],
    [rpc(3, 'tools/call', { name: 7 }), 3, -32602],
    [rpc(4, 'tools/call', { name: 'echo', _meta: { progressToken: {} } }), 4, -32602],
    [rpc(5, 'no/such'), 5, -32601],
    [{ id: 6, method: 'ping' }, 6, -32600],
    [rpc(null, 'ping'), null, -32600],
    ['null', null, -32600],
    ['[]', null, -32600],
    [rpc(7, 'tools/call', { name: 'echo', arguments: { text: big } }), 7, -32600],
    [`{"method":"tools/call","params":{"id":1,"text":"${big}"},"jsonrpc":"2.0","id":"last"}`, 'last', -32600],
    [
      `{"jsonrpc":"2.0","id":8,"method":"ping","params":{"a":${'['.repeat(10_000)}${']'.repeat(10_000)}}}`,
      8,
      -32600,
    ],
    [
      rpc(9, 'tools/list', {
        _meta: { ...envelope(), 'io.modelcontextprotocol/protocolVersion': '2099-01-01' },
      }),
      9,
      -32022,
    ],
    [rpc(10, 'tools/list', { cursor: 'bogus' }), 10, -32602],
  ];
  for (const [message, id, code] of cases) {
    expect(await server.send(message)).toMatchObject({ id, error: { code } });
    expect(await server.send(`\uFEFF${JSON.stringify(rpc('next', 'ping'))}\r\n`)).toEqual({
      jsonrpc: '2.0',
      id: 'next',
      result: {},
    });
  }
  expect(server.messages()).toHaveLength(cases.length * 2);
});

test.each([
  ['2024-11-05', ['resource', 'text']],
  ['2025-03-26', ['audio', 'text']],
  ['2025-06-18', ['audio', 'resource_link']],
  ['2025-11-25', ['audio', 'resource_link']],
])('a %s client gets its revision, and only content that it knows', async (revision, types) => {
  const server = rawStdio([KITCHEN]);
  expect((await server.send(initialize(revision))).result.protocolVersion).toBe(revision);
  expect((await server.call('media')).content.map(({ type }) => type)).toEqual(types);
});

test('a batch is answered with a batch', async () => {
  const server = rawStdio([KITCHEN]);
  await server.send(initialize('2025-03-26'));
  const replies = await server.send([
    rpc(1, 'ping'),
    { jsonrpc: '2.0', method: 'notifications/initialized' },
    rpc(2, 'no/such'),
    5,
  ]);
  expect(replies.map(({ id, error }) => `${id} ${error?.code}`).sort()).toEqual([
    '1 undefined',
    '2 -32601',
    'null -32600',
  ]);
});

test('a client that probes with server/discover can still fall back to initialize', async () => {
  const server = rawStdio([KITCHEN]);
  expect(
    (await server.send(rpc(1, 'server/discover', { _meta: envelope() }))).result.supportedVersions,
  ).toEqual(['2026-07-28']);
  expect((await server.send(initialize())).result.protocolVersion).toBe('2025-11-25');
  expect((await server.call('cook')).content[0].text).toContain('this client does not support');
});

describe('when the client goes', () => {
  const call = (id, name, given = {}) => rpc(id, 'tools/call', { name, arguments: given });

  test('a short call finishes, a stuck one is answered, and the process exits', async () => {
    const server = rawStdio([KITCHEN]);
    server.write(call('stuck', 'wait'));
    server.child.stdin.end(JSON.stringify(call('short', 'nap', { ms: 200 })));
    expect(await server.exited).toBe(0);
    expect(server.messages()).toMatchObject([
      { id: 'short', result: { content: [{ text: 'Rested.' }] } },
      { id: 'stuck', error: { message: expect.stringContaining('unknown') } },
    ]);
  });

  test('by closing our stdout, the process exits', async () => {
    const server = rawStdio([UNRULY]);
    await server.call('nothing');
    server.child.stdout.destroy();
    server.write(rpc(1, 'ping'));
    expect(await server.exited).toBe(0);
  });

  test('by being killed while a timer runs, the process and its children exit', async () => {
    const script = `
      const server = require('node:child_process').spawn(process.execPath, process.argv.slice(1));
      server.stdout.on('data', (line) => console.log(server.pid, JSON.parse(line).result.content[0].text));
      server.stdin.write(${JSON.stringify(`${JSON.stringify(call(1, 'start_child'))}\n`)});`;
    const host = spawn(process.execPath, ['-e', script, CLI, 'serve', UNRULY]);
    const line = await new Promise((resolve) => host.stdout.once('data', resolve));
    const pids = String(line).split(' ').map(Number);
    expect(pids.map(isRunning)).toEqual([true, true]);
    host.kill('SIGKILL');
    await expect.poll(() => pids.map(isRunning)).toEqual([false, false]);
  });
});
