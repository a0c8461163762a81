import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, delimiter, dirname, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { KEY, modelServer } from '../agent/model-server.ts';
import { loopback } from '../servers/loopback.ts';
import { openMeteo } from '../servers/weather/stand-in.ts';
import { CLI } from '../support/cli.ts';
import { findProgram, freePort } from '../support/daemon.ts';
import { fromRoot, tempFolder } from '../support/files.ts';
import { lacks } from '../support/programs.ts';
import { startContext7 } from './context7.ts';

export type Stage = Awaited<ReturnType<typeof openStage>>;

/** For `describe.skipIf`. */
export const lacksShell = () =>
  lacks('a POSIX shell', process.platform !== 'win32' && spawnSync('sh', ['-c', ':']).status === 0);

const MCPWRIGHT = `exec "${process.execPath}" "${CLI}"`;

/** First on the PATH, so that nothing is fetched from a registry. */
const PROGRAMS = {
  mcpwright: `${MCPWRIGHT} "$@"`,
  npx: `[ "$1" = -y ] && shift
name=$1; shift
case $name in
  mcpwright) ${MCPWRIGHT} "$@";;
  some-server) exec node "${fromRoot('test/docs/some-server.mjs')}";;
  @modelcontextprotocol/server-filesystem) exec node "${fromRoot('node_modules')}/$name/dist/index.js" "$@";;
  *) echo "test/docs has no stand-in for $name" >&2; exit 127;;
esac`,
  // A new project finds the built package and the tools in the folders above it.
  npm: `case $1 in
  install) [ -f package.json ];;
  run|test|pack) exec "${findProgram('npm', [])}" "$@";;
  *) echo "test/docs does not run npm $1" >&2; exit 127;;
esac`,
};

/** Refuses and records whatever obeys the proxy variables and was not redirected to a stand-in. */
async function startDeadEnd() {
  const attempts: unknown[] = [];
  const refuse = (request) => {
    attempts.push(request.url);
    request.socket.destroy();
  };
  const proxy = createServer(refuse).on('connect', refuse).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  onTestFinished(() => {
    proxy.close();
    expect(attempts, 'requests for outside addresses').toEqual([]);
  });
  return `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
}

/** An empty home with the project `~/code/shop`, which has the examples and the build as a clone does. */
function makeFolders() {
  const top = tempFolder({
    ...Object.fromEntries(
      Object.entries(PROGRAMS).map(([name, text]) => [`bin/${name}`, `#!/bin/sh\n${text}\n`]),
    ),
    'home/code/shop/main.py': '# TODO: open the shop\n',
  });
  for (const name of Object.keys(PROGRAMS)) chmodSync(join(top, 'bin', name), 0o755);
  const home = join(top, 'home');
  const project = join(home, 'code/shop');
  symlinkSync(fromRoot('node_modules'), join(top, 'node_modules'));
  mkdirSync(join(home, 'node_modules'));
  symlinkSync(fromRoot('.'), join(home, 'node_modules/mcpwright'));
  symlinkSync(fromRoot('dist'), join(project, 'dist'));
  const isSource = (path: string) => !/^(\.env|\.venv|node_modules|shop\.db.*)$/.test(basename(path));
  cpSync(fromRoot('examples'), join(project, 'examples'), { recursive: true, filter: isSource });
  for (const file of ['stock.ts', 'tickets/tickets.yaml'])
    cpSync(fromRoot(`examples/${file}`), join(project, basename(file)));
  return { bin: join(top, 'bin'), home, project };
}

/** A scratch home and project, with a stand-in on loopback for each outside service. */
export async function openStage(folder = '.') {
  const { bin, home, project } = makeFolders();
  const context7 = await startContext7();
  const weather = (await loopback(openMeteo)).url;
  const model = (await modelServer(() => ({ text: 'Yes.' }))).url;
  const collector = await loopback(() => ({}));
  const proxy = await startDeadEnd();
  const [port, ticketsPort] = await Promise.all([freePort(), freePort()]);
  const env: Record<string, string> = {
    PATH: [bin, dirname(process.execPath), process.env.PATH].join(delimiter),
    HOME: home,
    MCPWRIGHT_HOME: join(home, '.local/share/mcpwright'),
    NO_COLOR: '1',
    PORT: String(port),
    HTTP_PROXY: proxy,
    HTTPS_PROXY: proxy,
    http_proxy: proxy,
    NO_PROXY: '127.0.0.1',
    npm_config_update_notifier: 'false',
    // What the docs' configs read.
    DATABASE_URL: 'sqlite:./shop.db',
    DOCS_KEY: KEY,
    FS_TOKEN: KEY,
    TICKETS_TOKEN: KEY,
    CONTEXT7_URL: context7,
    TICKETS_URL: `http://127.0.0.1:${ticketsPort}`,
    ...Object.fromEntries(
      ['ANTHROPIC', 'OPENAI', 'DASHSCOPE', 'DEEPSEEK', 'OLLAMA'].flatMap((name) => [
        [`${name}_BASE_URL`, model],
        [`${name}_API_KEY`, KEY],
      ]),
    ),
  };
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
      cwd: project,
      env,
    });
  git('init', '-qb', 'main');
  git('add', 'main.py');
  git('commit', '-qm', 'Start');

  const stage = { cwd: join(project, folder), env, collector, write, read, redirect, start, run };
  write(join(project, 'main.py'), '# TODO: stock the shop\n');
  const weatherEntry = { builtin: 'weather', baseUrl: weather, geocodingUrl: weather };
  write('weather.json', JSON.stringify({ mcpServers: { weather: weatherEntry } }));

  function write(file: string, text: string) {
    const path = file.startsWith('/') ? file : join(stage.cwd, file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    return path;
  }

  function read(file: string) {
    return readFileSync(join(stage.cwd, file), 'utf8');
  }

  /** Turns each web address and fixed port in a page's code into one of the stage's own. */
  function redirect(code: string) {
    const standIns = { 3000: `http://127.0.0.1:${port}`, 8080: model, 4318: collector.url };
    return code
      .replace(/https?:\/\/[\w.-]+(?::(\d+))?/g, (_, fixed) => new URL(standIns[fixed] ?? context7).origin)
      .replace(/^node \S*service\.mjs/, `PORT=${ticketsPort} $&`)
      .replace(/--http ([\d.]+:)?\d+/g, `--http ${port}`)
      .replace(
        /^.*mcpwright (call get_(weather|forecast)|read weather:)(?!.*--on).*/,
        '$& --on weather.json',
      );
  }

  /** Starts a shell command. It and its children are ended with the test. */
  function start(command: string) {
    const child = spawn('sh', ['-c', `exec 2>&1; ${command}`], { cwd: stage.cwd, env, detached: true });
    let text = '';
    child.stdout.setEncoding('utf8').on('data', (chunk) => {
      text += chunk;
    });
    child.stdin.on('error', () => {});
    let isOver = false;
    const exited = once(child, 'close').then(([code]) => {
      isOver = true;
      return code as number | null;
    });
    onTestFinished(async () => {
      if (!isOver) process.kill(-(child.pid as number), 'SIGKILL');
      await exited;
    });
    const output = () => stripVTControlCharacters(text);

    async function waitFor(pattern: RegExp) {
      await expect.poll(() => isOver || pattern.test(output()), { message: command }).toBe(true);
      expect(output(), command).toMatch(pattern);
    }
    return { stdin: child.stdin, exited, output, waitFor };
  }

  /** Runs a shell command to its end, and gives what it wrote to either stream. */
  async function run(command: string, { input = '', code = 0 } = {}) {
    const { stdin, exited, output } = start(command);
    stdin.end(input);
    expect(await exited, `${command}\n${output()}`).toBe(code);
    return output();
  }

  return stage;
}
