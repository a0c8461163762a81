// The workspace server on 40,000 files, against the official filesystem server and bare ripgrep, and on one
// file of 500 MB. Every reply is checked.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { appendFileSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { CLI, fromRoot, scratchFolder } from '../../scripts/lib/project.mjs';
import { connect, LEGACY } from '../lib/client.mjs';
import { median, printTable, startMeasured } from '../lib/measure.mjs';

const OFFICIAL = fromRoot('bench/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
const FILES = 40_000;
const WANTED = 'package-13/part-17/needle.ts';
const MB = 1_000_000;

function makeProject() {
  const root = realpathSync(scratchFolder());
  for (let number = 0; number < FILES; number++) {
    const folder = `package-${Math.floor(number / 1000)}/part-${Math.floor(number / 50) % 20}`;
    if (number % 50 === 0) mkdirSync(join(root, folder), { recursive: true });
    writeFileSync(
      join(root, folder, `file-${number}.ts`),
      `export const value${number} = compute(${number}); // 说明\n`.repeat(40),
    );
  }
  writeFileSync(join(root, WANTED), 'const rareWord = 1;\n');
  return root;
}

async function open(args) {
  const server = await startMeasured('stdio', args);
  const request = await connect(server, LEGACY);
  const call = async (name, given) =>
    (await request('tools/call', { name, arguments: given })).content[0].text;
  return { ...server, call };
}

async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** The two take turns, so that a slow spell of the machine falls on both. The first round warms up. */
async function compare(rounds, ours, theirs) {
  const samples = [];
  for (let round = 0; round <= rounds; round++) samples.push([await timed(ours), await timed(theirs)]);
  return [0, 1].map((side) => median(samples.slice(1).map((pair) => pair[side])));
}

const root = makeProject();
const [ours, official] = await Promise.all([
  open([CLI, 'serve', 'workspace', '--root', root]),
  open([OFFICIAL, root]),
]);
const byName = await compare(
  3,
  async () => assert.equal(await ours.call('find_files', { pattern: '**/needle.*' }), WANTED),
  async () =>
    assert.equal(
      await official.call('search_files', { path: root, pattern: '**/needle.*' }),
      join(root, WANTED),
    ),
);
const byContent = await compare(
  11,
  async () =>
    assert.equal(await ours.call('search_files', { pattern: 'rareword' }), `${WANTED}:1:const rareWord = 1;`),
  async () => {
    const { stdout } = await promisify(execFile)(rgPath, ['--no-config', '-inF', 'rareword', '.'], {
      cwd: root,
    });
    assert.match(stdout, /^\S+needle\.ts:1:const rareWord = 1;\n$/);
  },
);
printTable([
  ['40,000 files', 'mcpwright ms', 'other ms', 'result', 'goal'],
  [
    'by name, against the official server',
    ...byName.map(Math.round),
    `${(byName[1] / byName[0]).toFixed(1)}x as fast`,
    '10x or more',
  ],
  [
    'by content, against bare ripgrep',
    ...byContent.map(Math.round),
    `${(byContent[0] / byContent[1]).toFixed(2)}x the time`,
    '1.3x or less',
  ],
]);

const line = `${'x'.repeat(99)}\n`;
for (let written = 0; written < 500; written += 10)
  appendFileSync(join(root, 'big.log'), line.repeat(MB / 10));
appendFileSync(join(root, 'big.log'), 'the end\n');
await ours.call('read_file', { path: WANTED });
const rows = [];
for (const [label, offset, start] of [
  ['first page', 1, line],
  ['tail', -1, 'the end\n'],
  ['line 5,000,001', 5_000_001, 'the end\n'],
]) {
  const before = await ours.usage();
  const time = await timed(async () =>
    assert.ok((await ours.call('read_file', { path: 'big.log', offset })).startsWith(start)),
  );
  rows.push([label, time.toFixed(1), (((await ours.usage()).rss - before.rss) / MB).toFixed(1)]);
}
console.log();
printTable([['500 MB file', 'ms', 'memory added, MB'], ...rows]);
await Promise.all([ours.stop(), official.stop()]);
