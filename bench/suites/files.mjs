// The workspace server on 40,000 files, against the official filesystem server and bare ripgrep, and on one
// file of 500 MB; then each tool, resource and prompt. Every reply is checked. BENCH_FILES sets another count.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { appendFileSync, mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { CLI, scratchFolder } from '../../scripts/lib/project.mjs';
import { connect, LEGACY } from '../lib/client.mjs';
import { median, printTable, startMeasured } from '../lib/measure.mjs';
import { configFor, method, timeOperations, tool } from '../lib/wall-times.mjs';

const require = createRequire(import.meta.url);
const OFFICIAL = require.resolve('@modelcontextprotocol/server-filesystem/dist/index.js');
const FILES = Number(process.env.BENCH_FILES ?? 40_000);
const TITLE = `${FILES.toLocaleString('en')} files`;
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
  [TITLE, 'mcpwright ms', 'other ms', 'result', 'goal'],
  [
    'by name, against the official server',
    ...byName.map(Math.round),
    `${(byName[1] / byName[0]).toFixed(1)}x as fast`,
    '50x or more',
  ],
  [
    'by content, against bare ripgrep',
    ...byContent.map(Math.round),
    `${(byContent[0] / byContent[1]).toFixed(2)}x the time`,
    '1.11x or less',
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
rmSync(join(root, 'big.log'));

const numbered = (count, ending) =>
  Array.from({ length: count }, (_, n) => `const 名字${n} = compute(${n});${ending}`).join('');
const large = numbered(420_000, '\n');
mkdirSync(join(root, 'sizes'));
writeFileSync(join(root, 'sizes/small.ts'), numbered(4000, '\n'));
writeFileSync(join(root, 'sizes/lf.ts'), large);
writeFileSync(join(root, 'sizes/crlf.ts'), numbered(420_000, '\r\n'));
const config = join(scratchFolder(), 'bench.json');
writeFileSync(config, configFor('workspace', { root, allowCommands: ['echo'] }));

const edit = (path, line) =>
  tool('edit_file', (round) => ({ path, oldText: `(${line + round})`, newText: '(changed)' }));
const replaceAll = (round) => {
  const [oldText, newText] = round % 2 ? ['1)!;', '1);'] : ['1);', '1)!;'];
  return { path: 'sizes/crlf.ts', oldText, newText, replaceAll: true };
};
const move = (round) => ({ source: `package-${round}`, destination: `moved-${round}` });
const completion = {
  ref: { type: 'ref/resource', uri: 'file://workspace/{path}' },
  argument: { name: 'path', value: 'p' },
};
async function listAll({ request }) {
  let page = await request('resources/list');
  while (page.nextCursor) page = await request('resources/list', { cursor: page.nextCursor });
  return page;
}
const prompt = (name) => [
  `${name}, 130 kB`,
  method('prompts/get', { name, arguments: { file_path: 'sizes/small.ts' } }),
  /名字999 /,
];
await timeOperations(
  TITLE,
  [config],
  [
    ['read_file, a page', tool('read_file', { path: 'sizes/lf.ts', offset: 200_001 }), /名字200000 /],
    ['list_directory', tool('list_directory', {}), /package-13/],
    ['find_files, one', tool('find_files', { pattern: 'needle' }), /needle\.ts/],
    ['find_files, all', tool('find_files', { pattern: '*.ts' }), new RegExp(`of ${FILES + 4}\\.`)],
    ['search_files, one', tool('search_files', { pattern: 'rareword' }), /rareWord/],
    ['search_files, 1,000', tool('search_files', { pattern: '说明', limit: 1000 }), /Cut/],
    ['workspace://tree', method('resources/read', { uri: 'workspace://tree' }), /part-17/],
    ['resources/list, first page', method('resources/list'), /file-0\.ts/],
    ['resources/list, all pages', listAll, /small\.ts/],
    [
      'file resource, 130 kB',
      method('resources/read', { uri: 'file://workspace/sizes/small.ts' }),
      /名字999 /,
    ],
    ['completion of a path', method('completion/complete', completion), /file-0\.ts/],
    ...['code_review', 'explain_code', 'generate_tests'].map(prompt),
    ['edit_file, 130 kB', edit('sizes/small.ts', 3000), /Changed 1 place/],
    ['edit_file, 15 MB', edit('sizes/lf.ts', 400_000), /Changed 1 place/],
    ['edit_file, 15 MB with CRLF', edit('sizes/crlf.ts', 400_002), /Changed 1 place/],
    ['edit_file, 42,000 places', tool('edit_file', replaceAll), /Changed 42000 places/],
    [
      'write_file, 1.5 MB',
      tool('write_file', (round) => ({ path: 'new.ts', content: large.slice(round, 1_300_000) })),
      /Undo id/,
    ],
    ['move_file, 1,000 files', tool('move_file', move), /Moved/],
    [
      'delete_file, 1,000 files',
      tool('delete_file', (round) => ({ path: `moved-${round}`, recursive: true })),
      /Undo id/,
    ],
    ['undo of that', tool('undo', {}), /Restored moved-/],
    ...(process.platform === 'win32'
      ? []
      : [['run_command', tool('run_command', { command: 'echo hi' }), /hi\\n/]]),
  ],
);
