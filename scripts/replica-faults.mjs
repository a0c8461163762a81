// node scripts/replica-faults.mjs [SECONDS]: three replicas behind nginx, all on loopback, under load while
// replicas are killed and PostgreSQL is restarted. It passes if no acknowledged write is lost, no requestId runs
// twice, no approval is used twice, one rate limit holds across all three, and service resumes. POSIX only.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, LEGACY, MODERN } from '../bench/lib/client.mjs';
import { CLI, fromRoot, scratchFolder, startHttpServer } from './lib/project.mjs';

await import('./bundle.mjs');
const { durablePostgres, findProgram, freePort } = await import('./lib/postgres.mjs');
const { createStore } = await import('../dist/index.js');
const { decideApproval } = await import('../dist/guards.js');

const SECONDS = Math.min(Number(process.argv[2] ?? 40), 600);
const MAX_CALLS = 200_000;
const ANSWER_MS = 30_000;
const PEEKS_AN_HOUR = 10 * SECONDS;
const KEY = 'replica-faults-0123456789';
const pick = (items) => items[Math.floor(Math.random() * items.length)];

const folder = scratchFolder();
const journal = join(folder, 'journal');
const config = join(folder, 'team.json');
const postgres = await durablePostgres();
const store = createStore({ location: postgres.url });
writeFileSync(journal, '');
writeFileSync(
  config,
  JSON.stringify({
    mcpServers: {
      depot: { module: fromRoot('test/teams/depot.mjs'), prefix: '' },
      todo: { builtin: 'todo' },
    },
    policy: { rateLimit: `${MAX_CALLS}/min`, tools: { peek: { rateLimit: `${PEEKS_AN_HOUR}/h` } } },
    store: postgres.url,
  }),
);

const ports = [await freePort(), await freePort(), await freePort()];
const startReplica = (port) =>
  startHttpServer([CLI, 'serve', config, '--http', `127.0.0.1:${port}`], {
    env: { MCPWRIGHT_API_KEY: KEY, DEPOT_JOURNAL: journal },
  });
const replicas = await Promise.all(ports.map(startReplica));
const url = await startNginx();

async function startNginx() {
  const program = findProgram('nginx', ['/usr/sbin']);
  if (!program) throw new Error('This needs nginx: install the package "nginx-light".');
  const port = await freePort();
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (kind) => `${kind}_temp_path ${kind};`,
  );
  writeFileSync(
    join(folder, 'nginx.conf'),
    `daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off; ${temporary.join(' ')}
      upstream mcpwright { ${ports.map((each) => `server 127.0.0.1:${each} fail_timeout=1s;`).join(' ')} keepalive 32; }
      server { listen 127.0.0.1:${port}; location / { include "${fromRoot('examples/deploy/proxy.conf')}"; } }
    }`,
  );
  const nginx = spawn(program, ['-p', folder, '-c', 'nginx.conf', '-e', 'nginx.log'], { stdio: 'inherit' });
  process.on('exit', () => nginx.kill('SIGKILL'));
  await until('nginx is ready', () => isReady(port));
  return `http://127.0.0.1:${port}/mcp`;
}

async function isReady(port) {
  return (await fetch(`http://127.0.0.1:${port}/readyz`).catch(() => undefined))?.ok;
}

async function until(what, isSo) {
  for (const deadline = Date.now() + ANSWER_MS; !(await isSo()); await sleep(50))
    assert(Date.now() < deadline, `Gave up waiting until ${what}.`);
}

const clients = await Promise.all(
  [LEGACY, LEGACY, MODERN].map((era) => connect({ url }, era, { authorization: `Bearer ${KEY}` })),
);
const outcomes = {};
let calls = 0;
let slowest = 0;

/** `code` is `ok`, the code of a refusal, or `lost` where the connection or the proxy failed. */
async function call(name, given = {}) {
  calls++;
  const began = Date.now();
  const reply = pick(clients)('tools/call', { name, arguments: given }).catch((error) => {
    assert.doesNotMatch(error.message, /session is unknown/);
  });
  const overdue = setTimeout(() => assert.fail(`${name} was never answered.`), ANSWER_MS);
  const result = await reply.finally(() => clearTimeout(overdue));
  slowest = Math.max(slowest, Date.now() - began);
  const code = result ? (result._meta?.['mcpwright/error']?.code ?? 'ok') : 'lost';
  outcomes[code] = (outcomes[code] ?? 0) + 1;
  if (code === 'lost' || code === 'store_unavailable') await sleep(50);
  return { code, text: result?.content[0].text, data: result?.structuredContent };
}

const thrice = (work) => Promise.all([work(), work(), work()]);
const seen = { todos: [], counts: [], shipped: new Set(), approved: new Set(), peeks: 0, pids: new Set() };
let serial = 0;

const LOADS = {
  async todo() {
    const { code, data } = await call('create_todo', { title: `todo ${++serial}` });
    if (code === 'ok') seen.todos.push([Number(data.id), data.title]);
  },
  async count() {
    const { code, text } = await call('tick');
    if (code === 'ok') seen.counts.push(Number(text));
  },
  /** Three senders of one requestId, each trying again when it hears nothing certain. */
  async ship() {
    const what = String(++serial);
    await thrice(async () => {
      for (let attempt = 0; attempt < 20; attempt++) {
        const { code } = await call('ship', { what, requestId: what });
        if (code === 'ok') seen.shipped.add(what);
        if (code === 'ok' || code === 'outcome_unknown') return;
      }
    });
  },
  /** One approval, and three calls that race for it. */
  async scrap() {
    const what = String(++serial);
    const id = /mcpwright approve (\w+)/.exec((await call('scrap', { what })).text)?.[1];
    if (!id) return;
    seen.approved.add(what);
    await decideApproval(store, id, 'approve').catch(() => {});
    // The losers ask anew, and are turned down so that the waiting list does not fill.
    for (const { text } of await thrice(() => call('scrap', { what }))) {
      const again = /mcpwright approve (\w+)/.exec(text)?.[1];
      if (again) await decideApproval(store, again, 'deny').catch(() => {});
    }
  },
  /** Paced to reach the limit only after several faults. */
  async peek() {
    for (const { code } of await thrice(() => call('peek'))) if (code === 'ok') seen.peeks++;
    const { code, text } = await call('where');
    if (code === 'ok') seen.pids.add(text);
    await sleep(150);
  },
};

const faults = { kills: 0, restarts: 0 };
const end = Date.now() + SECONDS * 1000;
const isRunning = () => Date.now() < end && calls < MAX_CALLS;

async function causeFaults() {
  for (let turn = 0; isRunning(); turn++) {
    await sleep(1500);
    if (turn % 3 === 2) {
      await postgres.stop(faults.restarts++ % 2 ? 'fast' : 'immediate');
      for (const port of ports) await until('/readyz reports the outage', async () => !(await isReady(port)));
      await postgres.start();
      for (const port of ports) await until('/readyz recovers', () => isReady(port));
    } else {
      const index = faults.kills++ % ports.length;
      replicas[index].child.kill('SIGKILL');
      await replicas[index].exited;
      replicas[index] = await startReplica(ports[index]);
    }
  }
}

await Promise.all([
  causeFaults(),
  ...[...Object.values(LOADS), LOADS.todo, LOADS.count, LOADS.ship, LOADS.ship].map(async (load) => {
    while (isRunning()) await load();
  }),
]);

await until('the rate limit is reached', async () => {
  const results = await Promise.all(Array.from({ length: 20 }, () => call('peek')));
  seen.peeks += results.filter(({ code }) => code === 'ok').length;
  return results.every(({ code }) => code === 'rate_limited');
});
const finalCount = Number((await call('tick')).text);
await Promise.all(replicas.map(({ stop }) => stop()));

const acts = readFileSync(journal, 'utf8').trim().split('\n');
const done = (verb) => acts.filter((line) => line.startsWith(verb)).map((line) => line.split(' ')[1]);
const stored = new Map(
  (await store.run('select id, title from todos')).rows.map(({ id, title }) => [id, title]),
);
const { rows: records } = await store.run(
  "select name, arguments from audit where outcome in ('ok', 'started')",
);
const audited = new Set(records.map(({ name, arguments: given }) => `${name} ${JSON.parse(given)?.what}`));
const shipped = new Set(done('ship'));
const twice = (items) => items.length - new Set(items).size;
const failures = {
  'acknowledged todos lost': seen.todos.filter(([id, title]) => stored.get(id) !== title).length,
  'acknowledged state updates lost':
    twice([...seen.counts, finalCount]) + Number(!(finalCount > seen.counts.length)),
  'acknowledged requestIds that never ran': [...seen.shipped].filter((what) => !shipped.has(what)).length,
  'requestIds run twice': twice(done('ship')),
  'approvals used twice': twice(done('scrap')),
  'calls run without approval': done('scrap').filter((what) => !seen.approved.has(what)).length,
  'calls run unaudited': acts.filter((line) => !audited.has(line)).length,
  'calls past the rate limit': Math.max(0, seen.peeks - PEEKS_AN_HOUR),
};
const exercised = {
  ...faults,
  todos: seen.todos.length,
  'state updates': seen.counts.length,
  requestIds: shipped.size,
  approvals: done('scrap').length,
  [`calls let through, of a limit of ${PEEKS_AN_HOUR}`]: seen.peeks,
  'processes that answered': seen.pids.size,
};
console.log({ calls, outcomes, 'slowest answer, ms': slowest, ...exercised, ...failures });
for (const [name, count] of Object.entries(failures)) assert.equal(count, 0, name);
for (const [name, count] of Object.entries(exercised)) assert(count > 0, `No ${name}: run it for longer.`);
assert.equal(outcomes.internal, undefined, 'A fault reached a caller unexplained.');
process.exit();
