// Each git tool on a history of 20,000 commits, or on a clone of the repository that BENCH_REPOSITORY names.
import { execFileSync } from 'node:child_process';
import { appendFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { scratchFolder } from '../../scripts/lib/project.mjs';
import { configFor, timeOperations, tool } from '../lib/wall-times.mjs';

const COMMITS = 20_000;
const FILES = 4000;

const root = realpathSync(scratchFolder());
const home = scratchFolder();
writeFileSync(join(home, '.gitconfig'), '[user]\nname = Bench\nemail = bench@example.com\n');
const env = { ...process.env, HOME: home, XDG_CONFIG_HOME: home };
const run = (args, input) =>
  execFileSync('git', args, { cwd: root, env, input, encoding: 'utf8', maxBuffer: 2 ** 30 }).trim();
const git = (...args) => run(args);

/** A stream for `git fast-import`. Each commit changes one line, and every tenth does so in the same file. */
function madeUpHistory() {
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const files = new Map();
  return Array.from({ length: COMMITS }, (_, n) => {
    const number = n % 10 === 0 ? 0 : n % FILES;
    const path = `src/part-${number % 60}/文件-${number}.ts`;
    if (!files.has(path)) files.set(path, Array(number ? 40 : 400).fill(`export {}; // ${number}\n`));
    const lines = files.get(path);
    lines[(n * 7) % (lines.length - 1)] = `export const value${n} = compute(${n});\n`;
    const author = `committer Bench <bench@example.com> ${1_600_000_000 + n * 600} +0800`;
    const branch = n % 100 === 0 ? `reset refs/heads/topic-${n}\nfrom refs/heads/main\n` : '';
    return `commit refs/heads/main\n${author}\n${data(`修改 ${n}`)}M 644 inline ${path}\n${data(lines.join(''))}${branch}`;
  }).join('');
}

if (process.env.BENCH_REPOSITORY) git('clone', '--quiet', resolve(process.env.BENCH_REPOSITORY), '.');
else {
  git('init', '--quiet', '--initial-branch=main');
  run(['fast-import', '--quiet'], madeUpHistory());
  git('reset', '--quiet', '--hard');
}

const branch = git('branch', '--show-current');
const old = git('rev-list', '--first-parent', '--max-count=1000', 'HEAD').split('\n').at(-1);
git('branch', 'bench-old', old);
const touched = git('-c', 'core.quotePath=false', 'log', '-500', '--format=', '--name-only').split('\n');
const counts = new Map();
for (const path of touched) counts.set(path, (counts.get(path) ?? 0) + 1);
const [[busiest]] = [...counts].sort((a, b) => b[1] - a[1]);
const config = join(scratchFolder(), 'bench.json');
// In a real history a switch may change a protected file, such as .npmrc, and nobody is here to approve that.
writeFileSync(config, configFor('git', { root, ...(process.env.BENCH_REPOSITORY && { trust: true }) }));

/** Changes the busiest file first. */
const afterEdit = (operate) => (session, round) => {
  appendFileSync(join(root, busiest), `bench line ${round}\n`);
  return operate(session, round);
};
const commit = afterEdit((session, round) => {
  git('add', '--', busiest);
  return session.call('git_commit', { message: `Round ${round}` });
});
function commitWithHook(session, round) {
  writeFileSync(
    join(root, '.git/hooks/pre-commit'),
    '#!/bin/sh\ngit diff --cached --quiet || echo checked\n',
    {
      mode: 0o755,
    },
  );
  return commit(session, round);
}
const switchOver = (round) => ({ branch: round % 2 ? branch : 'bench-old' });
await timeOperations(
  `${Number(git('rev-list', '--count', 'HEAD')).toLocaleString('en')} commits`,
  [config],
  [
    ['git_switch, 1,000 commits away', tool('git_switch', switchOver), /Switched/],
    ['git_status', afterEdit(tool('git_status', {})), /unstaged, modified/],
    ['git_diff', tool('git_diff', {}), /\+bench line/],
    ['git_diff, 1,000 commits', tool('git_diff', { ref: `${old}..HEAD` }), /diff --git/],
    ['git_diff, the same as numbers', tool('git_diff', { ref: `${old}..HEAD`, stat: true }), /\d\\t\d/],
    ['git_log', tool('git_log', {}), /offset 20\./],
    ['git_log, 500', tool('git_log', { limit: 500, offset: 400 }), /\d{4}-\d\d-\d\d/],
    ['git_log, one file', tool('git_log', { path: busiest }), /\d{4}-\d\d-\d\d/],
    ['git_show', tool('git_show', { ref: 'HEAD' }), /Author: /],
    ['git_show, a file', tool('git_show', { ref: `HEAD:${busiest}` }), /\\n/],
    ['git_blame', tool('git_blame', { path: busiest }), /"1 \(\w{8} /],
    ['git_branches', tool('git_branches', {}), /bench-old/],
    ['git_add', afterEdit(tool('git_add', { paths: ['.'] })), /Staged 1 file/],
    ['git_commit', commit, /Committed/],
    ...(process.platform === 'win32' ? [] : [['git_commit, with a hook', commitWithHook, /checked/]]),
  ],
  env,
);
