import { createInterface } from 'node:readline';

/** Whether a person is there to be asked. Questions go to stderr, so stdout may be piped. */
export function hasTerminal(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** One typed line; `undefined` after Ctrl-D, Ctrl-C or an abort. Ctrl-C also acts as it does elsewhere. */
export function askLine(question: string, signal?: AbortSignal): Promise<string | undefined> {
  if (signal?.aborted || process.stdin.readableEnded) return Promise.resolve(undefined);
  const lines = createInterface({ input: process.stdin, output: process.stderr, signal });
  return new Promise((resolve) => {
    let answer: string | undefined;
    lines.once('SIGINT', () => {
      lines.close();
      if (!process.emit('SIGINT', 'SIGINT')) process.kill(process.pid, 'SIGINT');
    });
    lines.once('close', () => {
      if (answer === undefined) process.stderr.write('\n');
      resolve(answer);
    });
    lines.question(question, (line) => {
      answer = line;
      lines.close();
    });
  });
}

/** Reads yes or no, in English or Chinese; `undefined` for anything else. */
export function readYesOrNo(typed: string): boolean | undefined {
  const word = typed.normalize('NFKC').trim().toLowerCase();
  if (['y', 'yes', 'true', '是', '好'].includes(word)) return true;
  return ['n', 'no', 'false', '否', '不'].includes(word) ? false : undefined;
}

/** Anything but a clear yes is no. */
export async function confirm(question: string, signal?: AbortSignal): Promise<boolean> {
  return readYesOrNo((await askLine(`${question} [y/N] `, signal)) ?? '') === true;
}
