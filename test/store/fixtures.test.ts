import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { describe, expect, test } from 'vitest';
import { FORMAT } from '../../src/store/format.ts';
import { drive } from '../jobs/support.ts';
import { runCli, serveHttp } from '../support/cli.ts';
import { connectClient } from '../support/clients.ts';
import { fromRoot, tempFolder } from '../support/files.ts';
import { lacksPostgres } from '../support/postgres.ts';
import { usePostgres } from '../teams/cluster.ts';

// Stores that released versions wrote, with scripts/make-store-fixture.mjs. None of them may be written again.
const FOLDER = fromRoot('test/store/fixtures');
const FIXTURES = readdirSync(FOLDER).filter((name) => name.startsWith('format-'));
const LOCAL_KEY = 'local-key-0123456789';

function copyOf(fixture: string) {
  const file = join(tempFolder(), 'store.db');
  copyFileSync(join(FOLDER, fixture, 'store.db'), file);
  return file;
}

/** Checks all that was stored, and gives what the job that was asking says once it has its answer. */
async function checkWhole(fixture: string, store: string) {
  const facts = JSON.parse(readFileSync(join(FOLDER, fixture, 'facts.json'), 'utf8'));
  const env = { MCPWRIGHT_STORE: store, MCPWRIGHT_API_KEY: LOCAL_KEY };
  const run = async (...args: string[]) => (await runCli([...args, '--json'], { env })).stdout;
  const [{ url }, audit, approvals] = await Promise.all([
    serveHttp([join(FOLDER, 'ledger.json')], { env }),
    run('audit'),
    run('approve', '--list'),
  ]);
  const records = audit
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(records).toHaveLength(facts.auditRecords);
  expect(records[0]).toMatchObject({
    caller: 'local',
    name: 'create_todo',
    outcome: 'ok',
    arguments: { title: '开会' },
  });
  expect(JSON.parse(approvals)).toMatchObject({
    pending: [{ id: facts.pendingId, caller: 'key:小王', arguments: { name: '旧账户' } }],
    remembered: [{ caller: 'local', tool: 'close_account' }],
  });

  const name = { action: 'accept', content: { name: '张三' } };
  async function connect(key: string, canBeAsked = false) {
    const requestInit = { headers: { authorization: `Bearer ${key}` } };
    const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit });
    const capabilities = canBeAsked ? { elicitation: { form: {} } } : {};
    const setUp = (client) => canBeAsked && client.setRequestHandler('elicitation/create', () => name);
    return drive(await connectClient('2026', transport, { capabilities }, setUp));
  }
  const local = await connect(LOCAL_KEY);
  const todos = async (who, given = {}) => (await who.call('list_todos', given)).structuredContent.todos;
  expect(await todos(local)).toMatchObject([
    {
      id: '1',
      title: '开会',
      description: '带上季度报告 📊',
      priority: 'high',
      tags: ['工作'],
      completed: false,
    },
    { id: '2', title: 'Buy tea', due: '2100-02-01', completed: true },
  ]);
  expect(Date.parse((await todos(local, { tag: '工作' }))[0].due)).toBe(Date.UTC(2100, 0, 5, 7));
  expect(await todos(local, { deleted: true })).toMatchObject([{ id: '3', title: '写错了' }]);
  expect((await local.call('search_todos', { query: '季度' })).structuredContent.todos).toHaveLength(1);
  expect((await local.call('create_todo', { title: 'Next' })).structuredContent.id).toBe('4');

  expect(await todos(await connect(facts.keys.member))).toMatchObject([{ title: '小王的待办' }]);
  expect(await (await connect(facts.keys.reader)).names()).not.toContain('pay');
  await expect(connect(facts.keys.revoked)).rejects.toThrow(/401/);

  expect((await local.call('pay', { name: '房东', requestId: 'rent' })).text).toContain('Replay');
  expect((await local.call('pay', { name: '水费' })).structuredContent).toEqual({ paid: ['房东', '水费'] });
  expect((await local.call('close_account', { name: 'B' })).text).toBe('Closed B.');
  expect((await local.call('read_more', { cursor: facts.cursor })).text).toMatch(/第\d{3}行/);
  const resumed = {
    name: 'greet',
    arguments: {},
    requestState: facts.requestState,
    inputResponses: { who: name },
  };
  expect((await local.client.callTool(resumed)).content).toMatchObject([{ text: '你好, 张三' }]);

  expect((await local.check(facts.jobs.completed)).text).toBe('年报, by 李四');
  expect((await local.check(facts.jobs.asking)).status).toBe('asking');
  await (await connect(LOCAL_KEY, true)).check(facts.jobs.asking);
  return () => local.check(facts.jobs.asking);
}

test("there is a fixture of today's format, which the docs state", () => {
  expect(FIXTURES).toContain(`format-${FORMAT}`);
  expect(readFileSync(fromRoot('docs/deploy.md'), 'utf8')).toContain(`format is version ${FORMAT}`);
});

test.each(FIXTURES)('a store of %s is whole', async (fixture) => {
  const answeredJob = await checkWhole(fixture, copyOf(fixture));
  // It belongs to a server that was started on another machine.
  expect((await answeredJob()).status).toBe('queued');
});

describe.skipIf(lacksPostgres())('copied to PostgreSQL', () => {
  const postgres = usePostgres();

  test.each(FIXTURES)('a store of %s is whole', async (fixture) => {
    const url = postgres.newStore();
    expect((await runCli(['store', 'copy', copyOf(fixture), url])).code).toBe(0);
    const answeredJob = await checkWhole(fixture, url);
    await expect.poll(async () => (await answeredJob()).text).toBe('季报, by 张三');
  });
});
