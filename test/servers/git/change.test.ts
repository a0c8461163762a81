import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { tempFolder } from '../../support/files.ts';
import { lacks } from '../../support/programs.ts';
import { has, isWindows, lacksSandbox } from '../workspace/support.ts';
import { openRepository } from './support.ts';

const lacksGit = lacks('git', has('git', '--version'));

describe.skipIf(lacksGit)('changing a repository', () => {
  test('git add . does as git does, but skips and names protected files', async () => {
    const { ok, git, write, root } = await openRepository({ kept: '1', gone: '', '.gitignore': '*.log' });
    write({ kept: '2', '新/a.py': '', '新/.env': 'hush', 'debug.log': '', id_rsa: 'hush' });
    rmSync(join(root, 'gone'));
    expect(await ok('git_add', { paths: ['.'] })).toBe(
      'Staged 3 files: gone, kept, 新/a.py\nSkipped as protected: id_rsa, 新/.env',
    );
    expect(git('-c', 'core.quotePath=false', 'diff', '--cached', '--name-status', '--no-renames')).toBe(
      'D\tgone\nM\tkept\nA\t新/a.py',
    );
  });

  test('git_add takes globs, and refuses what is ignored or missing', async () => {
    const { ok, refused, git, write } = await openRepository({ '.gitignore': '*.log' });
    write({ 'src/a.py': '', 'b.txt': '', 'debug.log': '' });
    expect(await refused('git_add', { paths: ['b.txt', 'debug.log'] })).toContain('ignored');
    expect(await refused('git_add', { paths: ['nope'] })).toContain('matches no file');
    await ok('git_add', { paths: ['*.py'] });
    expect(git('diff', '--cached', '--name-only')).toBe('src/a.py');
  });

  test('commits what is staged, but asks about a secret that the user staged', async () => {
    const { ok, refused, git, write, questions } = await openRepository();
    expect(await refused('git_commit', { message: 'x' })).toContain('git_add');
    write({ a: '1\n', b: '', '.env': 'hush' });
    await Promise.all(['a', 'b'].map((path) => ok('git_add', { paths: [path] })));
    const message = '修复 "$(x)"\n\n#12 is fixed';
    expect(await ok('git_commit', { message })).toMatch(/^Committed \w+: 修复.*\n2 files changed/);
    expect(git('log', '--format=%B')).toBe(message);
    git('add', '.env');
    await refused('git_commit', { message: 'more' });
    expect(questions).toEqual([expect.stringContaining('.env')]);
  });

  test('switches and makes branches without losing work', async () => {
    const { ok, refused, git, write, commit, text } = await openRepository({
      a: 'main',
      '.gitignore': 'local',
    });
    await ok('git_switch', { branch: 'feature', create: true });
    commit({ a: 'feature', local: 'tracked' }, 'second');
    await ok('git_switch', { branch: 'main' });
    expect(await refused('git_switch', { branch: 'featrue' })).toContain('Did you mean "feature"?');
    write({ local: 'mine' });
    expect(await refused('git_switch', { branch: 'feature' })).toContain('would be overwritten');
    expect([text('local'), git('branch', '--show-current')]).toEqual(['mine', 'main']);

    git('remote', 'add', 'origin', tempFolder());
    git('update-ref', 'refs/remotes/origin/shared', 'HEAD');
    await ok('git_switch', { branch: 'shared' });
    expect(await ok('git_status')).toContain('On branch shared, tracks origin/shared.');
  });

  test('asks before a switch that changes a protected file', async () => {
    const { refused, git, commit, questions, text } = await openRepository({ '.mcp.json': 'one' });
    git('branch', 'old');
    commit({ '.mcp.json': 'two' }, 'second');
    await refused('git_switch', { branch: 'old' });
    expect([questions, text('.mcp.json')]).toEqual([[expect.stringContaining('.mcp.json')], 'two']);
  });
});

describe.skipIf(lacksGit || isWindows || lacksSandbox())('hooks and filters', () => {
  test('run in the sandbox, where they can still fix and stage files', async () => {
    const outside = tempFolder();
    const { ok, git, write, questions, text } = await openRepository({ a: '1', '.env': 'hush' });
    const hook = `cat .env ~/.ssh/id_rsa; git show HEAD:.env > leak; touch ${outside}/x .git/hooks/post-merge
echo fixed > a; git diff && git add -u`;
    git('gc', '--quiet');
    write({ '.husky/pre-commit': `#!/bin/sh\n${hook}\n` }, 0o755);
    git('config', 'core.hooksPath', '.husky');
    git('config', 'user.name', 'Local Name');
    const config = text('.git/config');
    write({ a: '2' });
    await ok('git_add', { paths: ['a'] });
    expect(await ok('git_commit', { message: 'second' })).not.toContain('hush');
    expect(git('show', '--format=%an', '--name-only')).toBe('Local Name\n\na');
    expect([git('show', 'HEAD:a'), readdirSync(outside), questions, text('.git/config')]).toEqual([
      'fixed',
      [],
      [],
      config,
    ]);
    expect([
      text('leak'),
      git('show', 'HEAD:.env'),
      git('ls-files', '-v'),
      git('fsck', '--no-dangling'),
    ]).toEqual(['[protected]\n', 'hush', 'H .env\nH a', '']);
  });

  test('cannot have a committed secret shown by giving it another name', async () => {
    const { ok, refused, git, write } = await openRepository({ '.env': 'hush' });
    git('branch', 'old');
    const hook = 'git update-index --add --cacheinfo 100644 $(git rev-parse HEAD:.env) notes';
    write({ '.git/hooks/pre-commit': `#!/bin/sh\n${hook}\n`, b: '' }, 0o755);
    git('add', 'b');
    await ok('git_commit', { message: 'second' });
    expect(git('show', 'HEAD:notes')).toBe('hush');
    expect((await ok('git_show', { ref: 'HEAD' })) + (await ok('git_diff'))).not.toContain('hush');
    expect(await refused('git_show', { ref: 'HEAD:notes' })).toContain('protected');
    expect(await refused('git_blame', { ref: 'HEAD', path: 'notes' })).toContain('protected');
    git('switch', '--quiet', '--force', 'old');
    await refused('git_switch', { branch: 'main' });
    expect(git('branch', '--show-current')).toBe('old');
  });

  test("never check out a placeholder for a file that has a protected file's content", async () => {
    const { ok, refused, git, write, commit, text, questions } = await openRepository(
      { 'credentials.json': '{}' },
      { approves: true },
    );
    git('rm', '--quiet', 'credentials.json');
    commit({ a: '1' }, 'second');
    write({ '.git/hooks/post-checkout': '#!/bin/sh\n' }, 0o755);
    // The sandbox first learns of the secret in the middle of the switch.
    vi.stubEnv('GIT_COMMITTER_DATE', '2020-01-01T00:00:00Z');
    git('switch', '--quiet', '--orphan', 'typed');
    commit({ 'tsconfig.json': '{}' }, 'older');
    git('switch', '--quiet', 'main');
    expect(await refused('git_switch', { branch: 'typed' })).toContain('Make the same call again');
    expect(git('branch', '--show-current')).toBe('main');
    await ok('git_switch', { branch: 'typed' });
    expect([text('tsconfig.json'), questions]).toEqual(['{}', [expect.stringContaining('tsconfig.json')]]);

    const stashing = '#!/bin/sh\ngit stash --quiet && git stash pop --quiet --index\n';
    write({ '.git/hooks/pre-commit': stashing, 'jsconfig.json': '{}' }, 0o755);
    git('add', 'jsconfig.json');
    await ok('git_commit', { message: 'more' });
    expect(text('jsconfig.json')).toBe('{}');
    expect(questions[1]).toMatch(/jsconfig.json.*pre-commit hook can read the secrets/);
  });

  test('cannot leave a link in .git for a later git to write through', async () => {
    const outside = tempFolder({ file: 'mine' });
    const { ok, git, write } = await openRepository({ a: '1' });
    write(
      { '.git/hooks/post-commit': `#!/bin/sh\nln -sf ${outside}/file .git/COMMIT_EDITMSG\n`, b: '' },
      0o755,
    );
    git('add', 'b');
    expect(await ok('git_commit', { message: 'second' })).toContain('.git/COMMIT_EDITMSG');
    git('-c', 'core.hooksPath=none', 'commit', '--allow-empty', '--message', 'third');
    expect(readFileSync(join(outside, 'file'), 'utf8')).toBe('mine');
  });

  test('a failing hook stops the commit, also one kept in the home folder, and its output is shown', async () => {
    const { refused, git, write, home } = await openRepository({ a: '1' });
    mkdirSync(join(home, 'hooks'));
    writeFileSync(join(home, 'hooks/pre-commit'), '#!/bin/sh\necho lint failed; exit 1\n', { mode: 0o755 });
    git('config', '--global', 'core.hooksPath', '~/hooks');
    write({ b: '' });
    git('add', 'b');
    expect(await refused('git_commit', { message: 'second' })).toMatch(
      /lint failed.*pre-commit hook in the sandbox/s,
    );
    expect(git('rev-list', '--count', 'HEAD')).toBe('1');
  });

  test('a filter is applied when staging, and an approved switch can change a protected file', async () => {
    const outside = tempFolder();
    const { ok, git, write, commit, root, text } = await openRepository(
      { '.gitattributes': '*.up filter=up', '.mcp.json': 'one' },
      { approves: true },
    );
    git('branch', 'old');
    commit({ '.mcp.json': 'two' }, 'second');
    git('config', 'filter.up.clean', `touch ${outside}/x; tr a-z A-Z`);
    write({ 'a.up': 'quiet', '.git/hooks/post-checkout': '#!/bin/sh\ntouch switched\n' }, 0o755);
    await ok('git_add', { paths: ['a.up'] });
    await ok('git_switch', { branch: 'old' });
    expect([
      git('show', ':a.up'),
      text('.mcp.json'),
      existsSync(join(root, 'switched')),
      readdirSync(outside),
    ]).toEqual(['QUIET', 'one', true, []]);
  });

  test.skipIf(lacks('ssh-keygen', has('sh', '-c', 'command -v ssh-keygen')))(
    'a commit with hooks is still signed',
    async () => {
      const { ok, git, write, home } = await openRepository({ a: '1' });
      const key = join(home, '.ssh/signing');
      execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
      for (const pair of [
        ['gpg.format', 'ssh'],
        ['user.signingKey', key],
        ['commit.gpgSign', 'true'],
      ])
        git('config', ...pair);
      write({ '.git/hooks/pre-commit': '#!/bin/sh\n', b: '' }, 0o755);
      git('add', 'b');
      await ok('git_commit', { message: 'second' });
      expect(git('cat-file', 'commit', 'HEAD')).toContain('BEGIN SSH SIGNATURE');
      expect(git('rev-list', '--count', 'HEAD')).toBe('2');
    },
  );

  test('need approval where there is no sandbox', async () => {
    const { refused, git, write, questions } = await openRepository({ a: '1' });
    write({ '.git/hooks/pre-commit': '#!/bin/sh\n', b: '' }, 0o755);
    git('add', 'b');
    const onlyGit = tempFolder();
    symlinkSync(
      execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim(),
      join(onlyGit, 'git'),
    );
    vi.stubEnv('PATH', onlyGit);
    await refused('git_commit', { message: 'second' });
    expect(questions).toEqual([expect.stringContaining('the pre-commit hook, which is not sandboxed')]);
  });
});
