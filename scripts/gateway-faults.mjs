// node scripts/gateway-faults.mjs [SECONDS]: kills, freezes and garbles a gateway's upstreams under load.
// It passes if every call is answered, no call runs twice, no reply crosses, and no process is left. POSIX only.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, LEGACY, MODERN } from '../bench/lib/client.mjs';
import { CLI, fromRoot, scratchFolder, startHttpServer } from './lib/project.mjs';

const ERAS = [LEGACY, LEGACY, MODERN, MODERN];
const WORKERS = 24;
const ANSWER_MS = 60_000;
const pick = (items) => items[Math.floor(Math.random() * items.length)];

/** A server with a child of its own, which notes each charge before it replies. SIGUSR2 garbles its next reply. */
function upstream(era, journal) {
  const helper = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 3_600_000)'], { stdio: 'ignore' });
  appendFileSync(journal, `server ${process.pid}\nhelper ${helper.pid}\n`);
  const garblings = [
    (line) => `a log line\n${line}`,
    (line) => `no newline ${line}`,
    (line) => `\u0000\ufffd{"jsonrpc":\n${line}`,
    (line) => `${line.slice(0, 30)}\n`,
    (line) => line + line,
  ];
  let garble;
  process.on('SIGUSR2', () => {
    garble = pick(garblings);
  });
  const capabilities = { tools: {} };
  const methods = {
    ...(era === MODERN
      ? { 'server/discover': () => ({ supportedVersions: [MODERN], capabilities }) }
      : {
          initialize: () => ({
            protocolVersion: era,
            capabilities,
            serverInfo: { name: 'till', version: '1' },
          }),
        }),
    'tools/list': () => ({ tools: [{ name: 'charge', inputSchema: { type: 'object' } }] }),
    async 'tools/call'({ arguments: { ticket } }) {
      appendFileSync(journal, `charge ${ticket}\n`);
      await sleep(Math.random() * 30);
      return { content: [{ type: 'text', text: ticket }] };
    },
  };
  const envelope = era === MODERN && { resultType: 'complete', ttlMs: 0, cacheScope: 'private' };
  createInterface({ input: process.stdin })
    .on('close', process.exit)
    .on('line', async (received) => {
      const { id, method, params } = JSON.parse(received);
      if (id === undefined) return;
      const reply = methods[method]
        ? { result: { ...(await methods[method](params)), ...envelope } }
        : { error: { code: -32601, message: 'Method not found' } };
      const line = `${JSON.stringify({ jsonrpc: '2.0', id, ...reply })}\n`;
      process.stdout.write(garble?.(line) ?? line);
      garble = undefined;
    });
}

/** The id of a process that has ended may be given to another, so this asks whose it is. */
function describeProcess(pid) {
  try {
    const [parent, state] = execFileSync('ps', ['-o', 'ppid=,stat=', '-p', pid], { encoding: 'utf8' })
      .trim()
      .split(/\s+/);
    return state.startsWith('Z') ? undefined : { parent: Number(parent) };
  } catch (error) {
    if (error.status === 1) return undefined;
    throw error;
  }
}

async function main(seconds) {
  await import('./bundle.mjs');
  const folder = scratchFolder();
  const [journal, config] = [join(folder, 'journal'), join(folder, 'gateway.json')];
  const noted = (kind) =>
    [...readFileSync(journal, 'utf8').matchAll(new RegExp(`^${kind} (.+)`, 'gm'))].map(([, value]) => value);
  const entries = ERAS.map((era, index) => {
    const args = [fromRoot('scripts/gateway-faults.mjs'), 'upstream', era, journal, String(index)];
    return [`till${index}`, { command: process.execPath, args, trust: true }];
  });
  writeFileSync(
    config,
    JSON.stringify({ mcpServers: Object.fromEntries(entries), policy: { timeout: '2s', rateLimit: false } }),
  );
  const gateway = await startHttpServer([CLI, 'serve', config, '--http', '0', '--no-auth']);
  const clients = await Promise.all([LEGACY, MODERN].map((era) => connect(gateway, era)));

  const outcomes = new Map();
  let lastTicket = 0;
  async function charge(name) {
    const ticket = `t${++lastTicket}`;
    const timer = setTimeout(() => assert.fail(`The call ${ticket} was never answered.`), ANSWER_MS);
    const result = await pick(clients)('tools/call', { name: `${name}_charge`, arguments: { ticket } });
    clearTimeout(timer);
    if (!result.isError) assert.equal(result.content[0].text, ticket, 'A reply went to the wrong call.');
    outcomes.set(ticket, result.isError ? result._meta['mcpwright/error'].code : 'done');
    if (result.isError) await sleep(20);
    return !result.isError;
  }
  for (const [name] of entries) assert.ok(await charge(name), `${name} does not work before any fault.`);

  const end = Date.now() + seconds * 1000;
  const load = Array.from({ length: WORKERS }, async (_, index) => {
    while (Date.now() < end) await charge(entries[index % entries.length][0]);
  });
  const faults = { SIGKILL: 0, SIGSTOP: 0, SIGUSR2: 0 };
  for (let turn = 0; Date.now() < end; turn++) {
    await sleep(400);
    const victim = pick(
      noted('server')
        .slice(-12)
        .filter((pid) => describeProcess(pid)?.parent === gateway.child.pid),
    );
    const signal = turn % 12 === 5 ? 'SIGSTOP' : turn % 3 === 0 ? 'SIGKILL' : 'SIGUSR2';
    if (!victim) continue;
    try {
      process.kill(Number(victim), signal);
      faults[signal]++;
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }
  await Promise.all(load);
  for (const [name] of entries) {
    for (const since = Date.now(); !(await charge(name)); )
      assert.ok(Date.now() - since < 90_000, `${name} did not recover.`);
  }
  await gateway.stop();
  await sleep(500);

  const charged = new Set(noted('charge'));
  assert.equal(noted('charge').length, charged.size, 'A call ran twice.');
  const counts = {};
  for (const [ticket, outcome] of outcomes) {
    counts[outcome] = (counts[outcome] ?? 0) + 1;
    if (outcome !== 'outcome_unknown')
      assert.equal(charged.has(ticket), outcome === 'done', `${ticket} was reported as ${outcome}.`);
  }
  const processes = [...noted('server'), ...noted('helper')];
  assert.deepEqual(processes.filter(describeProcess), [], 'Processes were left.');
  console.log(
    `Faults: ${faults.SIGKILL} kills, ${faults.SIGSTOP} freezes, ${faults.SIGUSR2} garbled replies.`,
  );
  console.log(`All ${outcomes.size} calls were answered (${JSON.stringify(counts)}), and none ran twice.`);
  console.log(`None of ${processes.length} processes is left.`);
}

const [mode = 60, ...rest] = process.argv.slice(2);
if (mode === 'upstream') upstream(...rest);
else await main(Number(mode));
