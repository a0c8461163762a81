import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { audit } from '../../src/guards/audit/index.ts';
import { type AuditFilter, type ReadOptions, readAudit } from '../../src/guards/audit/query.ts';
import { summariseAudit } from '../../src/guards/audit/summary.ts';
import { auditSchema } from '../../src/guards/audit/table.ts';
import { createCall, createStore, prompt, resource, server, ToolError, tool, z } from '../../src/index.ts';
import { textOf } from '../../src/testing/index.ts';
import { createRuntime } from '../../src/toolchain/runtime.ts';
import { runCli, startCli } from '../support/cli.ts';
import { tempFolder } from '../support/files.ts';
import { open, openV1, serverFolder, TOKEN } from './samples.ts';

function newStore(folder = tempFolder()) {
  const store = createStore({ location: join(folder, 'store.db') });
  onTestFinished(() => store.close());
  async function records(filter?: AuditFilter, options?: ReadOptions) {
    const all = [];
    for await (const page of readAudit(store, filter, options)) all.push(...page);
    return all;
  }
  return { store, records, env: { MCPWRIGHT_HOME: folder } };
}

function shop(onWrite: () => unknown = () => 'sold') {
  const input = z.object({ text: z.string().optional(), password: z.string().optional() });
  return server({
    name: 'shop',
    tools: {
      echo: tool({ description: 'Echoes.', effect: 'read', input, run: ({ text = '' }) => text }),
      sell: tool({ description: 'Sells.', effect: 'write', run: onWrite }),
      burn: tool({ description: 'Burns.', effect: 'destroy', run: () => 'burnt' }),
      fail: tool({
        description: 'Fails.',
        effect: 'read',
        run: () => Promise.reject(new ToolError('No.', { code: 'sold_out' })),
      }),
    },
    resources: { menu: resource({ uri: 'shop://menu', read: () => '茶' }) },
    prompts: { greet: prompt({ description: 'Greets.', run: () => 'Hello' }) },
  });
}

const jsonLines = (text: string) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

describe.each(['2026', '2025'] as const)('the calls of a client of %s', (era) => {
  it('are each recorded once, refused ones with their code, by the time it has closed', async () => {
    const { store, records } = newStore();
    const client = await open(shop(), { era, store, caller: { id: 'ann', access: undefined } });
    await client.listTools();
    await client.callTool({ name: 'echo', arguments: { text: '你好' } });
    for (const name of ['sell', 'burn', 'fail', 'nope']) await client.callTool({ name }).catch(() => {});
    await client.readResource({ uri: 'shop://menu' });
    await client.getPrompt({ name: 'greet' });
    await client.close();

    const all = await records();
    expect(all.map(({ name, outcome, code }) => [name, outcome, code])).toEqual([
      ['echo', 'ok', null],
      ['sell', 'ok', null],
      ['burn', 'refused', 'approval_required'],
      ['fail', 'error', 'sold_out'],
      ['nope', 'refused', 'unknown_tool'],
      ['shop://menu', 'ok', null],
      ['greet', 'ok', null],
    ]);
    expect(all[0]).toEqual({
      ...{ id: 1, time: expect.stringMatching(/Z$/), durationMs: expect.any(Number) },
      ...{
        caller: 'ann',
        client: expect.any(String),
        connection: 'in-process',
        method: 'tools/call',
        server: 'shop',
      },
      ...{ name: 'echo', arguments: { text: '你好' }, outcome: 'ok', code: null, result: '你好' },
    });
  });

  it('count once where a question came first', async () => {
    const { store, records } = newStore();
    const client = await open(shop(), { era, store, onQuestion: () => ({ action: 'accept', content: {} }) });
    await client.callTool({ name: 'burn' });
    await client.close();
    expect((await records()).map(({ outcome }) => outcome)).toEqual(['asked', 'ok']);
    expect(await summariseAudit(store)).toMatchObject([{ name: 'burn', count: 1, errors: 0 }]);
  });
});

it('keeps secrets and personal data out of the log, and any text within bounds', async () => {
  const { store, records } = newStore();
  const client = await open(shop(), { store });
  const text = `13812345678 li@example.com ${TOKEN} \0\ud800 ${'长'.repeat(9000)}`;
  const result = await client.callTool({ name: 'echo', arguments: { text, password: 'letmein' } });
  await client.callTool({ name: `\0${TOKEN}` }).catch(() => {});
  expect(textOf(result)).toContain('13812345678');
  await expect.poll(records).toHaveLength(2);
  const stored = JSON.stringify(await records());
  expect(stored).not.toMatch(/1381234|example\.com|Zq8Lm|letmein/);
  expect(stored.match(/masked phone \*\*\*5678/g)).toHaveLength(2);
  expect(stored.length).toBeLessThan(3000);
});

it("records a call to tool search's call tools that names no tool", async () => {
  const { store, records } = newStore();
  const client = await open(shop(), { store, guards: { toolSearch: { enabled: true } } });
  await client.callTool({ name: 'call_write_tool', arguments: { tool: 'burn' } });
  await client.close();
  expect(await records()).toMatchObject([{ name: 'call_write_tool', outcome: 'refused' }]);
});

describe('a call that changes something', () => {
  it('is on disk before it runs, and stays there if the process is killed', async () => {
    const folder = serverFolder(
      `tools: { die: tool({ description: 'Dies.', effect: 'write', run: () => process.kill(process.pid, 'SIGKILL') }) }`,
    );
    await expect((await openV1(folder)).callTool({ name: 'die' })).rejects.toThrow(/closed/);
    expect(await newStore(folder).records()).toMatchObject([
      { name: 'die', outcome: 'started', client: 'v1-host', connection: 'stdio', durationMs: null },
    ]);
  });

  it('does not run while it cannot be recorded; reads do, and are recorded later', async () => {
    const { store, records } = newStore();
    const db = await store.open(auditSchema);
    await db.schema.alterTable('audit').renameTo('away').execute();
    const sold = vi.fn();
    const client = await open(shop(sold), { store });
    expect(textOf(await client.callTool({ name: 'echo', arguments: { text: 'hi' } }))).toBe('hi');
    expect(textOf(await client.callTool({ name: 'sell' }))).toContain('could not be recorded');
    expect(sold).not.toHaveBeenCalled();
    await db.schema.alterTable('away').renameTo('audit').execute();
    await client.close();
    expect((await records()).map(({ outcome }) => outcome)).toEqual(['ok', 'refused']);
  });

  it('loses no record when many come at once through two connections to the store', async () => {
    const folder = tempFolder();
    const clients = [
      await open(shop(), { store: join(folder, 'store.db') }),
      await open(shop(), { store: join(folder, 'store.db') }),
    ];
    await Promise.all(
      clients.flatMap((client) =>
        Array.from({ length: 90 }, (_, n) => client.callTool({ name: n % 3 ? 'sell' : 'echo' })),
      ),
    );
    for (const client of clients) await client.close();
    expect((await newStore(folder).records()).map(({ outcome }) => outcome)).toEqual(Array(180).fill('ok'));
  });
});

it('refuses reads once too many records wait for the store, so that none runs unrecorded', async () => {
  const { store } = newStore();
  const db = await store.open(auditSchema);
  await db.schema.alterTable('audit').renameTo('away').execute();
  const client = await open(shop(), { store, guards: { policy: { rateLimit: false } } });
  const echo = () => client.callTool({ name: 'echo' });
  let ran = 0;
  for (let batch = 0; batch < 42; batch++) {
    const results = await Promise.all(Array.from({ length: 500 }, echo));
    ran += results.filter(({ isError }) => !isError).length;
  }
  expect(textOf(await echo())).toContain('could not be recorded');
  await expect(client.readResource({ uri: 'shop://menu' })).rejects.toThrow('could not be recorded');
  await db.schema.alterTable('away').renameTo('audit').execute();
  expect((await echo()).isError).toBeUndefined();
  await client.close();
  expect(await summariseAudit(store, { outcomes: ['ok'] })).toMatchObject([{ count: ran + 1 }]);
});

it('records a read that is still running when the server closes', async () => {
  const { store, records } = newStore();
  const run = vi.fn(() => new Promise(() => {}));
  const hang = tool({ description: 'Hangs.', effect: 'read', run });
  const client = await open(server({ name: 'shop', tools: { hang } }), { store });
  client.callTool({ name: 'hang' }).catch(() => {});
  await expect.poll(() => run).toHaveBeenCalled();
  await client.close();
  expect(await records()).toMatchObject([{ name: 'hang', outcome: 'error', code: 'cancelled' }]);
});

it('keeps to the retention that was set, also in a server on the same store that sets none', async () => {
  const { store, records } = newStore();
  onTestFinished(() => void vi.useRealTimers());
  async function echoAfter(days: number, auditRetention?: string) {
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + days * 86_400_000 });
    const client = await open(shop(), { store, guards: { policy: { auditRetention } } });
    await client.callTool({ name: 'echo', arguments: { text: `+${days}` } });
    await client.close();
    return (await records()).map(({ result }) => result);
  }
  await echoAfter(0, '90d');
  expect(await echoAfter(60)).toEqual(['+0', '+60']);
  expect(await echoAfter(31)).toEqual(['+60', '+31']);
  expect(await echoAfter(8, '1d')).toEqual(['+8']);
});

it('drops the oldest records past its limits of rows and of age', async () => {
  const { store, records } = newStore();
  async function make(count: number) {
    const service = audit({ ...createRuntime({ store }), maxRows: 100, retention: () => 86_400_000 })(shop());
    for (let n = 0; n < count; n++)
      await service.handle(createCall('tools/call', { name: 'echo', arguments: { text: `${n}` } }));
    await service.close();
    return (await records()).map(({ result }) => result);
  }
  expect(await make(250)).toEqual(Array.from({ length: 100 }, (_, n) => `${n + 150}`));
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 86_500_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect(await make(1)).toEqual(['0']);
});

describe('mcpwright audit', () => {
  /** A hundred calls a minute apart, with ids so far apart that queries have to take many strides. */
  async function filled() {
    const made = newStore();
    const rows = Array.from({ length: 100 }, (_, n) => ({
      ...{
        id: 1 + n * 1000,
        time: Date.UTC(2026, 0, 31, 6, n),
        duration: n + 1,
        client: null,
        code: null,
        result: '',
      },
      ...{ caller: n < 30 ? '张伟' : 'bo', connection: 'cli', method: 'tools/call', server: 's' },
      ...{ name: n === 0 ? 'gitXlog' : 'git_log', arguments: JSON.stringify({ n, text: '\x9b2J' }) },
      outcome: n % 10 === 9 ? ('error' as const) : ('ok' as const),
    }));
    await (await made.store.open(auditSchema)).insertInto('audit').values(rows).execute();
    const run = (...args: string[]) =>
      runCli(['audit', ...args], { env: { ...made.env, TZ: 'Asia/Shanghai' } });
    return { ...made, run };
  }

  it('filters, and pages back', async () => {
    const { run, records } = await filled();
    const numbers = async (...args: string[]) =>
      jsonLines((await run('--json', ...args)).stdout).map((record) => record.arguments.n);
    expect(await numbers('--caller', '张伟', '--outcome', 'Error，refused', '-n', '2')).toEqual([19, 29]);
    expect(await numbers('--tool', 'GIT_*', '--until', '2026/1/31 14:03')).toEqual([1, 2]);
    expect(await numbers('--since', '2026-01-31T07:38Z')).toEqual([98, 99]);
    expect((await records({}, { limit: 2, before: 50_001 })).map(({ id }) => id)).toEqual([48_001, 49_001]);
  });

  it('shows the last 50 in local time, with controls spelled out', async () => {
    const { stdout, stderr } = await (await filled()).run();
    expect(stdout.trim().split('\n')).toHaveLength(51);
    expect(stdout).toMatch(
      /2026-01-31 15:39:00 +bo +- +git_log +error +100 ms +\{"n":99,"text":"\\u009b2J"\}/,
    );
    expect(stderr).toContain('--limit');
  });

  it('summarises', async () => {
    const { run } = await filled();
    expect(jsonLines((await run('--by', 'server', '--json')).stdout)).toEqual([
      { name: 's', count: 100, errors: 10, refused: 0, p50: 50, p95: 95 },
    ]);
    expect((await run('--summary')).stdout).toMatch(/git_log +99 +10 +0 +51 ms +96 ms/);
  });

  it.each([
    [['--since', '01/02/2026'], 'year first'],
    [['--since', '2026-02-30'], 'is not a time'],
    [['--outcome', 'eror'], 'error'],
  ])('explains what is wrong with %j', async (args, explanation) => {
    expect(await runCli(['audit', ...args])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(explanation),
    });
  });

  it('follows the calls of another process', async () => {
    const { store, env } = newStore();
    const client = await open(shop(), { store });
    const { output } = startCli(['audit', '--follow', '--json', '--tool', 'echo'], { env });
    for (const text of ['one', 'two']) {
      await client.callTool({ name: 'sell' });
      await client.callTool({ name: 'echo', arguments: { text } });
      await expect.poll(() => output.stdout).toContain(text);
    }
    expect(jsonLines(output.stdout).map(({ result }) => result)).toEqual(['one', 'two']);
  });
});
