import { type ChildProcessWithoutNullStreams, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { join } from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { setImmediate as pause } from 'node:timers/promises';
import { MiB } from '../../core/limits.ts';

export interface Launch {
  argv: readonly string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Passes the arguments to cmd.exe as they are. */
  verbatim?: boolean;
}

export type Input = string | AsyncIterable<string | Buffer> | Iterable<string>;

interface Running {
  stdout: Readable;
  stderr: Readable;
  /** The exit code, or 128 and the signal's number, once the process has ended and its output is read. */
  ended: Promise<number>;
  /** Ends the process and all that it started. */
  stop(): void;
}

const GRACE_MS = 1000;
const MAX_RECORD_LENGTH = 2 * MiB;
const live = new Set<ChildProcessWithoutNullStreams>();
process.on('exit', () => {
  for (const child of live) endTree(child, 'SIGKILL');
});

export function start({ argv, cwd, env, verbatim }: Launch, signal: AbortSignal, input: Input = ''): Running {
  signal.throwIfAborted();
  const [program = '', ...args] = argv;
  const detached = process.platform !== 'win32';
  const child = spawn(program, args, {
    cwd,
    env,
    detached,
    windowsHide: true,
    windowsVerbatimArguments: verbatim,
  });
  // A program need not read all of its input.
  pipeline(Readable.from(input), child.stdin, () => {});
  live.add(child);
  let deadline: NodeJS.Timeout | undefined;

  function stop(): void {
    if (deadline || !live.has(child)) return;
    // Asked first, so that git can remove its lock files.
    endTree(child, 'SIGTERM');
    deadline = setTimeout(() => {
      endTree(child, 'SIGKILL');
      child.stdout.destroy();
      child.stderr.destroy();
    }, GRACE_MS);
  }

  signal.addEventListener('abort', stop);
  // What it left in the background would hold the pipes open.
  child.once('exit', () => endTree(child, 'SIGKILL'));
  const ended = once(child, 'close')
    .then(([code, by]) => code ?? 128 + constants.signals[by as NodeJS.Signals])
    .finally(() => {
      live.delete(child);
      clearTimeout(deadline);
      signal.removeEventListener('abort', stop);
    });
  // The caller reads the output before it looks at the end.
  ended.catch(() => {});
  return { stdout: child.stdout.setEncoding('utf8'), stderr: child.stderr.setEncoding('utf8'), ended, stop };
}

function endTree(child: ChildProcessWithoutNullStreams, signal: NodeJS.Signals): void {
  if (child.pid === undefined) return;
  if (process.platform === 'win32') {
    if (child.exitCode !== null) return;
    const taskkill = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe');
    execFile(taskkill, ['/pid', String(child.pid), '/t', '/f'], { windowsHide: true }, () => {});
    return;
  }
  try {
    process.kill(-child.pid, signal);
  } catch {
    // Every process in the group has ended.
  }
}

/** The output as records, a batch at a time. Leaving the loop early stops the process. */
export async function* records(running: Running, separator: string): AsyncGenerator<string[]> {
  let rest = '';
  let isWhole = false;
  try {
    for await (const chunk of running.stdout) {
      const [first = '', ...others] = (chunk as string).split(separator);
      if (rest.length < MAX_RECORD_LENGTH) rest += first;
      if (others.length === 0) continue;
      const batch = [rest, ...others];
      rest = batch.pop() as string;
      yield batch;
      // Node would hand over megabytes from a fast program in one turn of the event loop.
      await pause();
    }
    isWhole = true;
    if (rest !== '') yield [rest];
  } finally {
    if (!isWhole) running.stop();
  }
}
