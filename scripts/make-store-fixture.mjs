// node scripts/make-store-fixture.mjs
// Has the built product write a small store to test/store/fixtures/format-N, for later versions to be tested on.
// facts.json beside it holds what its clients were told. The keys in both open nothing but this store.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { homedir, hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { CLI, fromRoot, scratchFolder, startHttpServer } from './lib/project.mjs';

await import('./bundle.mjs');

// The store is written in the year 2100, so that nothing in it expires before then.
const clock = `const now = Date.now; Date.now = () => now() + ${Date.UTC(2100, 0, 1) - Date.now()};`;
const NODE_ARGS = ['--import', `data:text/javascript,${encodeURIComponent(clock)}`, CLI];
const LOCAL_KEY = 'fixture-key-0123456789';
const home = scratchFolder();
const env = { MCPWRIGHT_HOME: home, MCPWRIGHT_STORE: '', MCPWRIGHT_API_KEY: LOCAL_KEY };
const run = (...args) =>
  execFileSync(process.execPath, [...NODE_ARGS, ...args], {
    cwd: home,
    env: { ...process.env, ...env },
    encoding: 'utf8',
  });
const newKey = (...args) => JSON.parse(run('keys', 'create', ...args, '--json')).key;

const keys = {
  member: newKey('小王'),
  reader: newKey('ci', '--read-only', '--expires', '90d'),
  revoked: newKey('old'),
};
run('keys', 'revoke', 'old');

const config = fromRoot('test/store/fixtures/ledger.json');
const server = await startHttpServer([...NODE_ARGS, 'serve', config, '--http', '0'], { env });
const clients = [];

/** With `answer`, a client that can be asked. */
async function connect(key, answer) {
  const client = new Client(
    { name: 'fixture', version: '1.0.0' },
    { versionNegotiation: { mode: 'auto' }, capabilities: answer ? { elicitation: { form: {} } } : {} },
  );
  if (answer) client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: answer }));
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(server.url), { requestInit }));
  clients.push(client);
  return (name, given = {}, options = {}) => client.callTool({ name, arguments: given }, options);
}

const local = await connect(LOCAL_KEY, { remember: true });
const member = await connect(keys.member);
const todo = { description: '带上季度报告 📊', priority: 'high', tags: ['工作'], due: '2100-01-05T15:00' };
await local('create_todo', { title: '开会', ...todo });
await local('create_todo', { title: 'Buy tea', due: '2100-02-01' });
await local('create_todo', { title: '写错了' });
await local('complete_todo', { id: '2' });
await local('delete_todo', { id: '3' });
await member('create_todo', { title: '小王的待办' });
await local('pay', { name: '房东', requestId: 'rent' });
await local('close_account', { name: 'A' });
await member('close_account', { name: '旧账户' });

const startJob = async (given) => (await local('report', given)).structuredContent.jobId;
const jobs = {
  completed: await startJob({ title: '年报', signer: '李四' }),
  asking: await startJob({ title: '季报' }),
};
await local('check_job', { jobId: jobs.completed, wait: 30 });
await local('check_job', { jobId: jobs.asking, wait: 30 }, { allowInputRequired: true });
const { cursor } = (await local('statement'))._meta['mcpwright/truncated'];
const { requestState } = await local('greet', {}, { allowInputRequired: true });
await Promise.all(clients.map((client) => client.close()));
await server.stop();

const audit = run('audit', '--json')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const [pending] = JSON.parse(run('approve', '--list', '--json')).pending;
const facts = { keys, jobs, cursor, requestState, pendingId: pending.id, auditRecords: audit.length };

const file = join(home, 'store.db');
assert(!existsSync(`${file}-wal`) || statSync(`${file}-wal`).size === 0, 'Some writes are not in the file.');
const bytes = readFileSync(file);
for (const text of [hostname(), homedir(), join(tmpdir(), 'mcpwright-'), fromRoot(), '127.0.0.1'])
  assert(text.length < 4 || !bytes.includes(text), `The store holds "${text}".`);

// SQLite keeps `user_version`, which is the store's format, at this place in its header.
const folder = fromRoot('test/store/fixtures', `format-${bytes.readInt32BE(60)}`);
mkdirSync(folder, { recursive: true });
copyFileSync(file, join(folder, 'store.db'));
writeFileSync(join(folder, 'facts.json'), `${JSON.stringify(facts, null, 2)}\n`);
console.log(`Wrote ${folder} (${bytes.length / 1024} KiB).`);
