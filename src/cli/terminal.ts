import { isUtf8 } from 'node:buffer';
import { createInterface } from 'node:readline';
import { UsageError } from '../core/errors.ts';
import { MAX_MESSAGE_BYTES, MiB } from '../core/limits.ts';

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

export async function readStdin(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    if (size > MAX_MESSAGE_BYTES)
      throw new UsageError(`The text on stdin is over ${MAX_MESSAGE_BYTES / MiB} MiB.`);
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  if (!isUtf8(bytes) || bytes.includes(0)) throw notUtf8();
  return new TextDecoder().decode(bytes);
}

/** In another encoding, such as GBK or UTF-16, text would reach a tool or a model as nonsense. */
export function notUtf8(): UsageError {
  return new UsageError('The text on stdin is not in UTF-8.', { hint: 'Convert it, and send it again.' });
}
