import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';
import { fromRoot, tempFolder } from './files.ts';

export const CLI = fromRoot('dist/cli.js');

interface Options {
  cwd?: string;
  env?: Record<string, string | undefined>;
}

/** Starts the built command line; it is killed when the test ends. */
export function startCli(args: string[], { cwd = tempFolder(), env }: Options = {}) {
  const child = spawn(process.execPath, [CLI, ...args], { cwd, env: { ...process.env, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
    });
  }
  child.stdin.on('error', () => {});
  const exited = once(child, 'close').then(([code]) => code as number | null);
  onTestFinished(async () => {
    child.kill('SIGKILL');
    if (child.exitCode === null && child.signalCode === null) await once(child, 'exit');
  });
  return { child, output, exited };
}

/** Runs the built command line to its end. */
export async function runCli(args: string[], options: Options & { input?: string } = {}) {
  const { child, output, exited } = startCli(args, options);
  child.stdin.end(options.input);
  const code = await exited;
  return { code, ...output };
}

/** Starts `mcpwright serve … --http` on a free loopback port. */
export async function serveHttp(args: string[], options?: Options) {
  const started = startCli(['serve', '--http', '0', ...args], options);
  const address = /http:\/\/127\.0\.0\.1:\d+\/mcp/;
  await expect.poll(() => started.output.stderr).toMatch(address);
  return { ...started, url: address.exec(started.output.stderr)?.[0] as string };
}
