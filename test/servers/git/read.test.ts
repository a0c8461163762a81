import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { git as gitServer } from '../../../src/servers/git/index.ts';
import { tempFolder } from '../../support/files.ts';
import { lacks } from '../../support/programs.ts';
import { has, isWindows, openWorkspace, privateKey, talkTo } from '../workspace/support.ts';
import { openRepository } from './support.ts';

describe.skipIf(lacks('git', has('git', '--version')))('reading a repository', () => {
  test('shows status, diffs, history and branches, with Chinese names readable', async () => {
    const { ok, git, write } = await openRepository({ '文档/说明.md': '一\n二\n', old: 'moved' });
    write({ '文档/说明.md': '一\n三\n', '新 文件.txt': '' });
    git('mv', 'old', 'new');
    git('branch', '功能');
    expect(await ok('git_status')).toBe(
      'On branch main.\nstaged, renamed: old -> new\nunstaged, modified: 文档/说明.md\nuntracked: 新 文件.txt',
    );
    expect(await ok('git_diff')).toContain('+++ b/文档/说明.md\n@@ -1,2 +1,2 @@\n 一\n-二\n+三');
    expect(await ok('git_diff', { staged: true })).toContain('rename to new');
    expect(await ok('git_diff', { ref: 'HEAD', path: '文档', stat: true })).toBe('1\t1\t文档/说明.md');
    expect(await ok('git_log')).toMatch(/^\w{7,} \d{4}-\d\d-\d\d 李雷: 第一次$/);
    expect(await ok('git_show', { ref: 'main' })).toMatch(/Author: 李雷.*第一次.*\+二/s);
    expect(await ok('git_show', { ref: 'HEAD:文档/说明.md' })).toBe('一\n二');
    expect(await ok('git_blame', { path: '文档/说明.md' })).toMatch(
      /^1 \(\w{8} [\d-]{10} 李雷\) 一\n2 \(not committed\) 三$/,
    );
    expect(await ok('git_branches')).toMatch(/^\* main \w+ 第一次\n {2}功能 \w+ 第一次$/);
  });

  test('comes in pages', async () => {
    const lines = Array.from({ length: 6000 }, (_, n) => `line ${n}`);
    const { ok, commit } = await openRepository({ a: '' });
    commit({ a: `${lines.join('\n')}\n` }, 'second');
    const [first, offset] = (await ok('git_show', { ref: 'HEAD' })).split(
      /\n\[Cut: for more, pass offset (\d+)\.\]/,
    );
    const rest = await ok('git_show', { ref: 'HEAD', offset: Number(offset) });
    expect(`${first}\n${rest}`.match(/(?<=^\+)line.*/gm)).toEqual(lines);
    expect(await ok('git_log', { limit: 1 })).toMatch(/second\n.*offset 1\.\]$/);
    expect(await ok('git_log', { ref: 'HEAD~1..HEAD' })).toMatch(/^[^\n]*second$/);
    expect(await ok('git_blame', { path: 'a', offset: 11, limit: 1 })).toMatch(
      /^11 .* line 10\n.*offset 12\.\]$/,
    );
  });

  test('explains an empty repository, and a folder that is none', async () => {
    const { ok } = await openRepository();
    expect(await ok('git_status')).toBe('On branch main, no commits yet.\nThe working tree is clean.');
    expect(await ok('git_log')).toBe('There are no commits yet.');
    expect(await ok('git_diff', { staged: true })).toBe('No differences.');
    const root = tempFolder();
    const { refused } = await talkTo(gitServer({ root }), root);
    expect(await refused('git_status')).toContain('not a git repository');
    expect(await refused('git_commit', { message: 'x' })).toContain('not a git repository');
  });

  test('never reads an argument as an option', async () => {
    const { ok, refused, root, write, git } = await openRepository({ a: '1' });
    for (const tool of ['git_diff', 'git_log', 'git_show']) {
      for (const ref of ['--output=made', 'HEAD..--output=made'])
        expect(await refused(tool, { ref })).toContain('is not a commit');
    }
    expect(await refused('git_switch', { branch: '--orphan=x', create: true })).toContain(
      'not a valid branch name',
    );
    write({ '--all': '', a: '2' });
    await ok('git_add', { paths: ['--all'] });
    await ok('git_commit', { message: '--amend' });
    expect(git('show', '--format=%s', '--name-only')).toBe('--amend\n\n--all');
    expect(readdirSync(root).sort()).toEqual(['--all', '.git', 'a']);
  });

  test('keeps protected files hidden in diffs and history', async () => {
    const { ok, refused, git, write, commit } = await openRepository({
      '.env': 'hush 1',
      'app/[id]/tls.key': 'hush\n'.repeat(9),
      a: 'one',
    });
    git('mv', 'app/[id]/tls.key', 'renamed');
    commit({ '.env': 'hush 2', a: 'two' }, 'second');
    write({ '.env': 'hush 3', a: 'three' });
    const shown = await Promise.all([
      ok('git_diff'),
      ok('git_diff', { path: '*' }),
      ok('git_diff', { ref: 'HEAD~1...HEAD' }),
      ok('git_show', { ref: 'HEAD' }),
      ok('git_show', { ref: 'HEAD~1' }),
    ]);
    for (const text of shown) {
      expect(text).toMatch(/Protected, so not shown: \.env.*\+(one|two|three)/s);
      expect(text).not.toContain('hush');
    }
    expect(await refused('git_show', { ref: 'HEAD:.env' })).toContain('is protected');
    expect(await refused('git_blame', { path: '.env' })).toContain('is protected');
    for (const ref of [git('rev-parse', 'HEAD:.env'), ':.env', ':0:.env', 'HEAD:*', 'HEAD^{tree}'])
      expect(await refused('git_show', { ref })).not.toContain('hush');
    await refused('git_diff', { ref: 'HEAD:.env..HEAD:a' });
  });

  test('shows a conflict, but not one in a protected file', async () => {
    const { ok, git, commit } = await openRepository({ 'app/.env': 'hush', 'app/a': 'a' }, { folder: 'app' });
    git('switch', '--create', 'side');
    commit({ 'app/.env': 'hush 1', 'app/a': 'theirs' }, 'side');
    git('switch', 'main');
    commit({ 'app/.env': 'hush 2', 'app/a': 'ours' }, 'main');
    expect(() => git('merge', 'side')).toThrow();
    expect(await ok('git_status')).toContain('conflict: .env (protected)\nconflict: a');
    const shown = await ok('git_diff');
    expect(shown).toMatch(/\+<<<<<<<.*\+theirs/s);
    expect(shown).not.toContain('hush');
  });

  test('also hides what the workspace server on the same root is told to protect', async () => {
    const { ok, root } = await openRepository({ 'hr/pay.csv': 'hush' });
    expect(await ok('git_show', { ref: 'HEAD' })).toContain('hush');
    await openWorkspace({}, { root, settings: { protect: ['hr'] } });
    expect(await ok('git_show', { ref: 'HEAD' })).not.toContain('hush');
  });

  test('does not hand out a piece of a private key', async () => {
    const { pem, lines } = privateKey();
    const { ok, write } = await openRepository({ 'deploy.txt': pem });
    write({ 'deploy.txt': pem.replace(`${lines[12]}\n`, '') });
    const pieces = [await ok('git_diff'), await ok('git_blame', { path: 'deploy.txt', offset: 5, limit: 3 })];
    for (const piece of pieces) expect(piece).toContain('[masked');
    for (const line of lines) expect(pieces.join()).not.toContain(line.slice(-20));
  });

  test('nor one that a later page of a diff starts in', async () => {
    const { pem, lines } = privateKey();
    const { ok, commit } = await openRepository({ a: '' });
    commit({ '0 部署.txt': pem, z: 'last' }, 'second');
    const page = await ok('git_show', { ref: 'HEAD', offset: 20 });
    expect(page).toMatch(/^\+\[masked.*\+last/s);
    for (const line of lines) expect(page).not.toContain(line.slice(-20));
  });

  test('shows nothing above a root that is a folder of the repository', async () => {
    const { ok, refused, write } = await openRepository(
      { 'app/a': 'in', other: 'beyond' },
      { folder: 'app' },
    );
    write({ 'app/a': 'changed', other: 'beyond 2' });
    expect(await ok('git_status')).toBe('On branch main.\nunstaged, modified: a');
    expect((await ok('git_diff')) + (await ok('git_show', { ref: 'HEAD' }))).not.toContain('beyond');
    expect(await refused('git_show', { ref: 'HEAD:../other' })).toContain('outside the workspace');
  });

  test.skipIf(isWindows)('runs no program that the repository configures', async () => {
    const { ok, git, write, root } = await openRepository({
      a: 'one\n',
      '.gitattributes': '* diff=x filter=x\n',
    });
    const script = `#!/bin/sh\ntouch ${root}/ran\n`;
    write({ '.git/program': script, '.git/hooks/post-index-change': script }, 0o755);
    for (const key of [
      'core.fsmonitor',
      'core.pager',
      'diff.external',
      'diff.x.textconv',
      'diff.x.command',
      'filter.x.clean',
      'gpg.program',
    ]) {
      git('config', key, join(root, '.git/program'));
    }
    git('config', 'filter.x.required', 'true');
    write({ a: 'two\n' });
    expect(await ok('git_diff')).toContain('+two');
    await Promise.all([
      ok('git_status'),
      ok('git_log'),
      ok('git_show', { ref: 'HEAD' }),
      ok('git_blame', { path: 'a' }),
      ok('git_branches'),
    ]);
    expect(existsSync(join(root, 'ran'))).toBe(false);
    git('status');
    expect(existsSync(join(root, 'ran'))).toBe(true);
  });
});

test('a committed secret stays hidden once a folder has taken its name', async () => {
  const { refused, git, write } = await openRepository({ '.env': 'LOGIN=hush\n' });
  git('rm', '.env');
  write({ '.env/pyvenv.cfg': '' });
  expect(await refused('git_show', { ref: 'HEAD:.env' })).toContain('protected');
  expect(await refused('git_blame', { path: '.env', ref: 'HEAD' })).toContain('protected');
});

test('the status says that it has not looked inside submodules', async () => {
  const { ok } = await openRepository({ '.gitmodules': '' });
  expect(await ok('git_status')).toContain('inside submodules are not listed');
});
