// Each command that ends by itself, through the built command line, at a usual size and at ten times it.
// CPU and peak memory are those of the command's own process, without the servers that it starts.
// `login` needs a person, so it is left out. Name commands to run only those.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { durablePostgres } from '../../scripts/lib/postgres.mjs';
import { CLI, scratchFolder, startNode } from '../../scripts/lib/project.mjs';
import { recordCalls } from '../lib/audit-rows.mjs';
import { printTable } from '../lib/measure.mjs';
import { importSource } from '../lib/source.mjs';

const { AuditWriter, createStore } = await importSource(
  'commands',
  `export { AuditWriter } from './src/guards/audit/writer.ts';
   export { createStore } from './src/store/store.ts';`,
);

const USUAL = { tools: 500, rows: 100_000, todos: 10_000, servers: 50, projects: 1500 };
const REPORTER = `import { writeSync } from 'node:fs';
process.on('exit', () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

const serverModule = (count) => `import { prompt, resource, server, tool, z } from 'mcpwright';
const each = (count, make) => Object.fromEntries(Array.from({ length: count }, (_, n) => make(n)));
const description = (n) => 'Looks up order ' + n + ' by its number, with its items and its state. 按编号查询订单及其状态。'.repeat(3);
const input = () => z.object({ id: z.int(), state: z.enum(['open', 'paid']).optional(), note: z.string().optional() });
export default server({
  name: 'shop',
  tools: each(${count}, (n) => ['order_' + n, tool({ description: description(n), effect: 'read', input: input(), run: ({ id }) => 'Order ' + id })]),
  resources: each(${count / 10}, (n) => ['page_' + n, resource({ uri: 'shop://page/' + n, description: description(n), read: () => 'Page ' + n })]),
  prompts: each(${count / 10}, (n) => ['ask_' + n, prompt({ description: description(n), run: () => 'Ask ' + n })]),
});`;

const model = createServer(async (request, response) => {
  await text(request);
  const choice = { index: 0, delta: { content: 'Hello.' }, finish_reason: 'stop' };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(`data: ${JSON.stringify({ choices: [choice] })}\n\ndata: [DONE]\n\n`);
}).listen(0, '127.0.0.1');
await once(model, 'listening');
const MODEL = `--model openai/any --base-url http://127.0.0.1:${model.address().port}/v1`;
const postgres = await durablePostgres();

/** What the size counts, the command, and what the end of its output must hold. */
const casesFor = ({ tools, rows, todos, servers }) => [
  ['', '--help', 'Examples'],
  ['', 'new fresh --no-install', 'npm test'],
  // Before any call, which would have the oldest of a million records pruned.
  ['rows', 'audit', `"n":${rows - 1}`],
  ['rows', 'audit --tool rare', '"n":0'],
  ['rows', 'audit --summary', 'rare'],
  ['rows', 'audit --limit all', `"n":${rows - 1}`],
  ['rows', 'audit --json', `Item ${rows - 1}`],
  ['rows', 'keys list', 'no keys'],
  ['rows', `store copy store.db ${postgres.url}?schema=copy_${rows} --json`, `"audit": ${rows}`],
  ['tools', 'list shop.mjs', `ask_${tools / 10 - 1}`],
  ['tools', 'list shop.mjs --json', `ask_${tools / 10 - 1}`],
  ['tools', 'call order_7 id=3 --on shop.mjs', 'Order 3'],
  ['tools', 'read shop://page/7 --on shop.mjs', 'Page 7'],
  ['tools', 'prompt ask_7 --on shop.mjs', 'Ask 7'],
  ['tools', `chat Hello --on shop.mjs ${MODEL}`, 'Hello.'],
  ['tools', 'docs shop.mjs --print', `ask_${tools / 10 - 1}`],
  ['tools', 'doctor shop.mjs', `${tools + 1} tools`],
  ['tools', 'pack shop.mjs', '.mcpb'],
  ['tools', 'install cursor shop.mjs', 'It starts'],
  ['projects', 'install claude-code time --no-check', 'Added'],
  ['projects', 'uninstall claude-code', 'Removed'],
  ['servers', 'import claude-desktop --no-check', `S${servers - 1}_API_KEY`],
  ['servers', 'approve --list --config mcpwright.json', 'No call is waiting'],
  ['todos', 'todo import todo.txt --json', String(todos)],
  ['todos', 'todo export --format txt', 'Buy tea'],
];

/** A home folder that is also the project, with a server, hosts' files, todos and an audit log. */
async function setUp({ tools, rows, todos, servers, projects }, needsRows) {
  const home = scratchFolder();
  const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
  const named = (count, make) => Object.fromEntries(times(count, make));
  const entry = (n) => ({ command: 'npx', args: ['-y', `server-${n}`], env: { API_KEY: `key-number-${n}` } });
  const history = times(8, (n) => ({ display: `Why does test ${n} fail?`, pastedContents: {} }));
  const app = process.platform === 'darwin' ? join(home, 'Library', 'Application Support') : home;
  mkdirSync(join(app, 'Claude'), { recursive: true });
  const writeJson = (file, value) => writeFileSync(file, JSON.stringify(value, null, 2));
  writeJson(join(app, 'Claude', 'claude_desktop_config.json'), {
    mcpServers: named(servers, (n) => [`s${n}`, entry(n)]),
  });
  writeJson(join(home, '.claude.json'), { projects: named(projects, (n) => [`/p/${n}`, { history }]) });
  writeFileSync(join(home, 'shop.mjs'), serverModule(tools));
  writeFileSync(join(home, 'todo.txt'), times(todos, (n) => `Buy tea ${n} +shop\n`).join(''));
  if (needsRows) {
    const store = createStore({ location: join(home, 'store.db') });
    await recordCalls(new AuditWriter({ store, log: console, maxRows: 2 * rows }), rows);
    await store.close();
  }
  return home;
}

async function measure(home, command, expected) {
  const folders = 'HOME USERPROFILE APPDATA LOCALAPPDATA XDG_CONFIG_HOME CLAUDE_CONFIG_DIR MCPWRIGHT_HOME';
  const env = { ...Object.fromEntries(folders.split(' ').map((name) => [name, home])), MCPWRIGHT_STORE: '' };
  const began = performance.now();
  const { child, exited } = startNode(
    ['--import', `data:text/javascript,${encodeURIComponent(REPORTER)}`, CLI, ...command.split(' ')],
    { cwd: home, env: { ...env, OPENAI_API_KEY: '' }, stdio: ['ignore', 'pipe', 'pipe', 'pipe'] },
  );
  let end = '';
  child.stdout.on('data', (chunk) => {
    end = (end + chunk).slice(-4000);
  });
  const [[code], stderr, usage] = await Promise.all([
    exited,
    text(child.stderr),
    text(child.stdio[3]),
    once(child, 'close'),
  ]);
  assert(code === 0 && end.includes(expected), `"${command}" exited with ${code}:\n${end}\n${stderr}`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(usage);
  return [performance.now() - began, (userCPUTime + systemCPUTime) / 1000, maxRSS / 1024].map(Math.round);
}

const chosen = process.argv.slice(2);
const table = [['', 'size', 'ms', 'CPU ms', 'peak MB', '10x: ms', 'CPU ms', 'peak MB']];
for (const factor of [1, 10]) {
  const sizes = Object.fromEntries(Object.entries(USUAL).map(([kind, size]) => [kind, size * factor]));
  const cases = casesFor(sizes).filter(([, line]) => !chosen[0] || chosen.includes(line.split(' ')[0]));
  const home = await setUp(
    sizes,
    cases.some(([kind]) => kind === 'rows'),
  );
  for (const [index, [kind, command, expected]] of cases.entries()) {
    table[index + 1] ??= [command.replace(/ (--model|postgres:).*/, ''), kind && `${USUAL[kind]} ${kind}`];
    table[index + 1].push(...(await measure(home, command, expected)));
  }
}
model.close();
printTable(table);
