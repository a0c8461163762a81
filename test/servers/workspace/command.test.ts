import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { CLI, runCli } from '../../support/cli.ts';
import { tempFolder } from '../../support/files.ts';
import { lacks } from '../../support/programs.ts';
import { openRepository } from '../git/support.ts';
import { has, isWindows, lacksSandbox, openWorkspace, privateKey } from './support.ts';

afterEach(() => void vi.unstubAllEnvs());

/** No test looks at the real home folder. */
async function openShell(files = {}, { home = tempFolder(), ...options } = {}) {
  vi.stubEnv('HOME', home);
  const session = await openWorkspace(files, { approves: true, ...options });
  const run = async (command, more?) =>
    (await session.call('run_command', { command, ...more })).structuredContent;
  return { ...session, run };
}

async function serveOnLoopback(address) {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    response.end('served');
  }).listen(address);
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { requests, port: server.address().port };
}

/** A command with a child in the background that can be found by its name. */
function family() {
  const name = `sleep 600.${Math.floor(Math.random() * 1e9)}`;
  const isAlive = () =>
    execFileSync('ps', ['-A', '-o', 'args'], { encoding: 'utf8' }).split('\n').includes(name);
  return { command: `echo started; (trap '' TERM; ${name}) & wait`, isAlive };
}

describe.skipIf(isWindows || lacksSandbox())('run_command in the sandbox', () => {
  test('gives both streams and the exit code, with long output cut in the middle', async () => {
    const { pem, lines } = privateKey();
    const { run } = await openShell({ 'key.txt': pem });
    expect(await run('echo 你好 | cat; echo oops >&2; exit 3')).toMatchObject({
      stdout: '你好\n',
      stderr: 'oops\n',
      exitCode: 3,
      sandboxed: true,
    });
    expect((await run("printf '\\304\\343\\272\\303'")).notes).toEqual([
      expect.stringContaining('not UTF-8'),
    ]);
    const { stdout } = await run('seq 1 300000');
    expect(stdout).toMatch(/^1\n2\n.*\[Cut: \d+ characters.*\n300000\n$/s);
    expect(stdout.length).toBeLessThan(10_000);
    const cutKeys = await run('for n in 1 2 3 4 5 6 7 8; do cat key.txt; done');
    for (const line of lines) expect(cutKeys.stdout).not.toContain(line.slice(-20));
  });

  test('runs a plain allowed command unasked, and asks about everything else', async () => {
    const { ok, refused, questions, root } = await openShell(
      {},
      { approves: false, settings: { allowCommands: ['echo hi'] } },
    );
    expect(await ok('run_command', { command: `echo hi 'a; b' "c d"` })).toContain('hi a; b c d');
    const others = [
      'echo hi && touch x',
      'echo hi; touch x',
      'echo hi\ntouch x',
      'echo hi > x',
      'echo hi "$(touch x)"',
      'echo hi `touch x`',
      "sh -c 'echo hi'",
      'echo hidden',
      'A=1 echo hi',
    ];
    for (const command of others) await refused('run_command', { command });
    expect([questions.length, readdirSync(root)]).toEqual([others.length, []]);
  });

  test('writes only in the workspace and its temp folder, and leaves nothing of its own there', async () => {
    const outside = tempFolder();
    const { run, root } = await openShell();
    expect(await run('echo a > "$TMPDIR/a" && cp "$TMPDIR/a" b && ls -A')).toMatchObject({
      stdout: 'b\n',
      exitCode: 0,
    });
    expect((await run(`touch ${outside}/x`)).notes).toEqual([expect.stringContaining('sandbox')]);
    expect([readdirSync(outside), readdirSync(root)]).toEqual([[], ['b']]);
  });

  test('sees no secret in files, the home folder, the data folder or the environment', async () => {
    const home = tempFolder({
      '.ssh/id_rsa': 'hush',
      '.aws/credentials': 'hush',
      '.config/gh/hosts.yml': 'hush',
      '.netrc': 'hush',
      'prod.txt': 'hush',
    });
    const data = tempFolder({ 'store.db': 'hush' });
    vi.stubEnv('MCPWRIGHT_HOME', data);
    vi.stubEnv('SERVICE_LOGIN', 'hush');
    vi.stubEnv('WANTED', 'passed');
    const { run, root } = await openShell(
      { plain: 'visible', '.env': 'hush', 'app/[id]/.env.local': 'hush', 'a/b/c/d/e/tls.key': 'hush' },
      { home, settings: { passEnv: ['WANTED'] } },
    );
    symlinkSync(join(home, 'prod.txt'), join(root, '.env.prod'));
    const { stdout } = await run(`cat .env.prod; grep -r . . ~ ${data}; env`);
    expect(stdout).toMatch(/plain:visible.*WANTED=passed/s);
    expect(stdout).not.toContain('hush');
  });

  test('cannot change protected files, and one that it makes is set aside', async () => {
    const files = {
      '.env': 'old',
      '.cursor/mcp.json': 'old',
      'stock.ts': 'old',
      '.git/hooks/pre-commit': 'old',
    };
    const { run, root, text } = await openShell(files, {
      host: (top) => ({ moduleFiles: [join(top, 'stock.ts')] }),
    });
    const { notes } = await run(
      `for f in ${Object.keys(files).join(' ')} .mcp.json; do echo new > $f; done; rm -f stock.ts; mv .cursor moved`,
    );
    expect(Object.keys(files).map(text)).toEqual(['old', 'old', 'old', 'old']);
    expect(existsSync(join(root, '.mcp.json'))).toBe(false);
    expect(notes[0]).toMatch(/are protected.*: \.mcp\.json\./);
  });

  test('leaves a new .env alone, unless a config would start servers with it', async () => {
    const namesAfter = async (files) => {
      const { run, root } = await openShell(files);
      await run('touch .env .env.local');
      return ['.env', '.env.local'].filter((name) => existsSync(join(root, name)));
    };
    expect(await namesAfter({})).toEqual(['.env', '.env.local']);
    expect(await namesAfter({ 'mcpwright.json': '{}' })).toEqual(['.env.local']);
    expect(await namesAfter({ '.cursor/mcp.json': '{"envFile": "./.env.local"}' })).toEqual(['.env']);
  });

  test("sees none of the user's other files, but toolchains and what allowRead names", async () => {
    const elsewhere = tempFolder({ 'passwords.txt': 'hush' });
    const home = tempFolder({
      'code/shop/a': 'mine\n',
      'code/blog/config/database.yml': 'hush',
      'code/lib/index.js': 'allowed\n',
      'code/lib/.env': 'hush',
      'Documents/bank.txt': 'hush',
      '.cargo/registry/crate.rs': 'known\n',
      '.cargo/credentials.toml': 'hush',
      'sdk/lib/part': 'installed\n',
      'sdk/bin/tool': 'cat ~/sdk/lib/part',
      '.gitconfig':
        '[user]\nname = "Li \\"Secretary\\""\n[github]\ntoken = hush\n[include]\npath = work.inc\n',
      'work.inc': '[user]\nemail = li@example.com\n',
    });
    chmodSync(join(home, 'sdk/bin/tool'), 0o755);
    vi.stubEnv('PATH', `${join(home, 'sdk/bin')}:${process.env.PATH}`);
    const settings = { allowRead: ['~/code/lib'] };
    const { run, text } = await openShell({}, { home, root: join(home, 'code/shop'), settings });
    const everything = await run(`grep -r . ~ ${elsewhere}; git config --list`);
    expect(everything.stdout).not.toContain('hush');
    expect(everything.stdout).toContain('user.name=Li "Secretary"\nuser.email=li@example.com');
    expect((await run('cat a ../lib/index.js ~/.cargo/registry/*; tool')).stdout).toBe(
      'mine\nallowed\nknown\ninstalled\n',
    );
    expect((await run('mv a ~/')).notes).toEqual([expect.stringContaining('allowRead')]);
    expect(text('a')).toBe('mine\n');
  });

  test('in a package of a larger repository, reads the other packages but not their secrets', async () => {
    const { top } = await openRepository({ 'app/a': '', 'lib/b': 'shared\n', 'lib/deep/.env': 'hush' });
    const { run, text } = await openShell({}, { root: join(top, 'app') });
    const { stdout } = await run(
      'cat ../lib/b ../lib/deep/.env; echo new > a; echo new > ../lib/b; git diff',
    );
    expect(stdout).toMatch(/^shared\n.*\+new\n$/s);
    expect(stdout).not.toContain('hush');
    expect([text('a'), text('../lib/b')]).toEqual(['new\n', 'shared\n']);
  });

  async function everyObject(run) {
    const { stdout } = await run('git cat-file --batch-all-objects --batch | base64');
    return Buffer.from(stdout, 'base64').toString();
  }

  test("cannot reach git's copies of a secret, whether packed, loose, amended away or only staged", async () => {
    const padding = 'SHOP_NAME=the same in each version\n'.repeat(20);
    const { root, home, git, commit, write } = await openRepository({
      '.env': `${padding}hush 1`,
      a: 'visible\n',
    });
    commit({ '.env': `${padding}hush 2`, '.npmrc': 'example', '.npmrc.example': 'example' }, 'second');
    git('gc', '--quiet');
    const { run } = await openShell({}, { root, home });
    expect(await everyObject(run)).not.toContain('hush');
    commit({ 'tls.key': 'hush 3' }, 'third');
    git('reset', '--hard', 'HEAD~');
    write({ '.env.local': 'hush 4', a: 'changed\n' });
    git('add', '.env.local');
    git('reset', '--quiet');
    const objects = await everyObject(run);
    expect(objects).toMatch(/visible.*example|example.*visible/s);
    expect(objects).not.toContain('hush');
    expect(await run('git log -p --format=%s HEAD~ && git diff && git status --short -uno')).toMatchObject({
      exitCode: 0,
      stdout: expect.stringMatching(/\+\[protected\].*\+visible.*-visible\n\+changed\n M a\n$/s),
    });
    expect([git('show', 'HEAD:.env'), git('ls-files', '-v', '.env')]).toEqual([`${padding}hush 2`, 'H .env']);
  });

  test('cannot reach a version that was unstaged and then edited or deleted, or was in a dropped stash', async () => {
    const { root, home, git, write } = await openRepository({ a: 'visible\n' });
    const unstage = (files) => {
      write(files);
      git('add', '--force', ...Object.keys(files));
      git('reset', '--quiet');
    };
    unstage({ 'secrets.yaml': 'shop: the same line\nword: hush 1\n', draft: 'an early draft\n' });
    write({ 'secrets.yaml': 'shop: the same line\nword: other\n' });
    git('gc', '--quiet', '--cruft');
    const { run } = await openShell({}, { root, home });
    expect(await everyObject(run)).not.toContain('hush');
    unstage({ '.env': 'SHOP_TOKEN=hush2\n' });
    rmSync(join(root, '.env'));
    write({ 'tls.key': '-----BEGIN PRIVATE KEY-----\nhush 3\n' });
    write({ 'service-account.json': '{"private_key":"-----BEGIN PRIVATE KEY-----\\nhush 4"}' });
    git('stash', '--quiet', '--include-untracked');
    git('stash', 'drop', '--quiet');
    const objects = await everyObject(run);
    expect(objects).toContain('an early draft');
    expect(objects).not.toContain('hush');
  });

  test('sees an ordinary file again that looked secret while unstaged, but no secret under a harmless name', async () => {
    const { root, home, git, write } = await openRepository({ a: '' });
    write({ '.env.example': 'SHOP_TOKEN=yours\n', '.env': 'SHOP_TOKEN=hush\n' });
    git('add', '.');
    const id = git('rev-parse', ':.env');
    git('reset', '--quiet');
    const { run } = await openShell({}, { root, home });
    await run('ln -s .env link');
    git('add', '.env.example');
    for (const name of ['a', 'link']) git('update-index', '--add', '--cacheinfo', `100644,${id},${name}`);
    const { stdout } = await run('git show :.env.example :a :link | base64');
    expect(Buffer.from(stdout, 'base64').toString()).toMatch(/^SHOP_TOKEN=yours\n(\[protected\]\n)+$/);
  });

  test('cannot reach what was unstaged before the first commit', async () => {
    const { run, root } = await openShell({ '.env': 'SHOP_TOKEN=hush\n', a: 'visible\n' });
    for (const line of ['init -q', 'add .', 'write-tree', 'rm --cached .env'])
      execFileSync('git', line.split(' '), { cwd: root });
    rmSync(join(root, '.env'));
    const objects = await everyObject(run);
    expect(objects).toContain('visible');
    expect(objects).not.toContain('hush');
  });

  test('cannot reach the secrets of a bare repository, and nor can read_file', async () => {
    const source = await openRepository({ '.env': 'hush', a: 'visible\n' });
    const { run, root, refused } = await openShell();
    source.git('clone', '--quiet', '--bare', '.', join(root, 'backup'));
    const { stdout } = await run('git --git-dir=backup log -p | base64');
    expect(Buffer.from(stdout, 'base64').toString()).toMatch(/\+\[protected\].*\+visible/s);
    const path = `backup/objects/${source.git('rev-parse', 'HEAD:.env').replace(/^../, '$&/')}`;
    expect(await refused('read_file', { path })).toContain('protected');
  });

  test('can make a repository, but not one that would run a program later', async () => {
    const { run, root } = await openShell();
    await run('git init -q plain && git init -q rigged && git -C rigged config core.fsmonitor ./run');
    expect(['plain', 'rigged'].map((name) => existsSync(join(root, name, '.git/config')))).toEqual([
      true,
      false,
    ]);
  });

  test.runIf(process.platform === 'linux')('can use git without seeing .git/config', async () => {
    const { run, root } = await openShell({ a: '' });
    execFileSync('git', ['init', '-q'], { cwd: root });
    execFileSync('git', ['remote', 'add', 'origin', 'https://hush@example.com/a.git'], { cwd: root });
    const { stdout, exitCode } = await run('cat .git/config; git remote -v; git status --short');
    expect([exitCode, stdout]).toEqual([0, expect.stringContaining('?? a')]);
    expect(stdout).not.toContain('hush');
  });

  test('cannot approve a call', async () => {
    const root = tempFolder();
    const env = { HOME: tempFolder(), MCPWRIGHT_HOME: join(root, 'data') };
    vi.stubEnv('MCPWRIGHT_HOME', env.MCPWRIGHT_HOME);
    const { refused } = await openShell(
      {},
      { root, onQuestion: undefined, store: join(root, 'data/store.db') },
    );
    const [, id] = /mcpwright approve (\S+)/.exec(await refused('run_command', { command: 'touch made' }));
    const list = `MCPWRIGHT_HOME=${env.MCPWRIGHT_HOME} ${process.execPath} ${CLI} approve --json`;
    expect((await runCli(['approve', '--json'], { env })).stdout).toContain(id);
    const { run } = await openShell({}, { root });
    expect(JSON.stringify(await run(`${list}; ls data`))).not.toContain(id);
    await run(`${list} ${id}`);
    expect(await refused('run_command', { command: 'touch made' })).toContain('approval');
  });

  test.skipIf(
    lacks('curl and socat', has('curl', '-V') && (process.platform !== 'linux' || has('socat', '-V'))),
  )('reaches only the hosts in allowDomains', async () => {
    for (const name of ['http_proxy', 'HTTP_PROXY', 'https_proxy', 'HTTPS_PROXY'])
      vi.stubEnv(name, undefined);
    const socket = join(tempFolder(), 's');
    const [allowed, other, local] = await Promise.all(
      [{ host: '127.0.0.1', port: 0 }, { host: '127.0.0.1', port: 0 }, socket].map(serveOnLoopback),
    );
    const get = ({ port }) => `curl -sS --noproxy '' http://127.0.0.1:${port}/`;
    expect((await (await openShell()).run(get(allowed))).exitCode).not.toBe(0);
    expect(allowed.requests).toEqual([]);
    const { run } = await openShell({}, { settings: { allowDomains: [`127.0.0.1:${allowed.port}`] } });
    // The proxy's end inside the sandbox starts beside the command.
    expect((await run(`${get(allowed)} --retry 5 --retry-connrefused`)).stdout).toBe('served');
    await run(
      `${get(other)}; curl --noproxy '*' http://127.0.0.1:${other.port}/; curl --noproxy '*' --unix-socket ${socket} http://localhost/`,
    );
    expect([other.requests, local.requests]).toEqual([[], []]);
  });

  test('outlasts the default timeout of the guards, and reports progress', async () => {
    const { call } = await openShell({}, { guards: { approveAll: true, policy: { timeout: 300 } } });
    const onprogress = vi.fn();
    const result = await call('run_command', { command: 'sleep 1.5; echo done' }, { onprogress });
    expect(result.structuredContent.stdout).toBe('done\n');
    expect(onprogress).toHaveBeenCalled();
  });
});

describe.skipIf(isWindows).each([
  ['with', 'plain'],
  ['without', 'odd [name]'],
])('run_command %s a sandbox', (_, name) => {
  function rootNamed() {
    const root = join(tempFolder(), name);
    mkdirSync(root);
    return root;
  }

  test('ends the whole process tree on a timeout and on a cancel', async () => {
    const { call } = await openShell({}, { root: rootNamed() });
    const [slow, cancelled] = [family(), family()];
    const controller = new AbortController();
    const pending = call('run_command', { command: cancelled.command }, { signal: controller.signal }).catch(
      () => {},
    );
    await expect.poll(cancelled.isAlive).toBe(true);
    controller.abort();
    await pending;
    expect(await call('run_command', { command: slow.command, timeout: 0.5 })).toMatchObject({
      isError: true,
      structuredContent: { timedOut: true },
    });
    await expect.poll(() => [slow.isAlive(), cancelled.isAlive()]).toEqual([false, false]);
  });
});

test.runIf(isWindows)('cmd.exe is never given lines that it would drop', async () => {
  const { refused } = await openShell();
  expect(await refused('run_command', { command: 'echo a\necho b' })).toContain('only the first line');
});

test.skipIf(isWindows)(
  'where there is no sandbox, even an allowed command is asked about, and the question says so',
  async () => {
    vi.stubEnv('PATH', tempFolder());
    vi.stubEnv('SERVICE_LOGIN', 'hush');
    const { run, questions } = await openShell({}, { settings: { allowCommands: ['export'] } });
    const { sandboxed, stdout } = await run('export -p');
    expect([sandboxed, questions]).toEqual([false, [expect.stringContaining('not sandboxed')]]);
    expect(stdout).toContain('HOME');
    expect(stdout).not.toContain('hush');
  },
);
