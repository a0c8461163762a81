import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { git as gitServer } from '../../../src/servers/git/index.ts';
import { tempFolder } from '../../support/files.ts';
import { talkTo } from '../workspace/support.ts';

/** A real repository with these files committed, a made-up user, and a client of the git server. */
export async function openRepository(files = {}, { folder = '.', ...options } = {}) {
  const home = tempFolder({
    '.gitconfig': '[user]\nname = 李雷\nemail = li@example.com\n',
    '.ssh/id_rsa': 'hush',
  });
  for (const name of Object.keys(process.env).filter((each) => each.startsWith('GIT_')))
    vi.stubEnv(name, undefined);
  vi.stubEnv('HOME', home);
  vi.stubEnv('XDG_CONFIG_HOME', undefined);
  vi.stubEnv('GIT_CONFIG_NOSYSTEM', '1');
  onTestFinished(() => void vi.unstubAllEnvs());

  const top = tempFolder();
  const git = (...args) => execFileSync('git', args, { cwd: top, encoding: 'utf8', stdio: 'pipe' }).trim();
  function write(changes, mode?) {
    for (const [path, content] of Object.entries(changes)) {
      mkdirSync(dirname(join(top, path)), { recursive: true });
      writeFileSync(join(top, path), content, { mode });
    }
  }
  function commit(changes, message) {
    write(changes);
    git('add', '--all', '--force');
    git('commit', '--message', message);
  }
  git('init', '--initial-branch=main');
  if (Object.keys(files).length > 0) commit(files, '第一次');
  const root = join(top, folder);
  return { ...(await talkTo(gitServer({ root }), root, options)), git, write, commit, home, top };
}
