import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type CompleterResult, createInterface, type Interface } from 'node:readline';
import { dataFolder } from '../../core/paths.ts';
import { isFile } from '../../toolchain/paths.ts';
import { note } from '../output.ts';

const PROMPT = 'mcp> ';
const MAX_HISTORY = 1000;
const ERASE_DOWN = '\r\u001b[J';

/** The prompt. It lets go of the terminal between lines, so that a call can ask its own questions there. */
export class LineReader {
  readonly #complete: (line: string) => Promise<CompleterResult>;
  readonly #isFitToKeep: (line: string) => boolean;
  readonly #file = join(dataFolder(), 'dev-history');
  /** The newest first, as readline keeps it. */
  #history: string[] = [];
  /** Lines that were pasted together, and a last one that was not ended. */
  readonly #waiting: string[] = [];
  #unfinished = '';
  #open: Interface | undefined;

  constructor(complete: (line: string) => Promise<CompleterResult>, isFitToKeep: (line: string) => boolean) {
    this.#complete = complete;
    this.#isFitToKeep = isFitToKeep;
    this.#keeping(() => {
      const lines = isFile(this.#file) ? readFileSync(this.#file, 'utf8').split('\n').filter(Boolean) : [];
      this.#history = lines.slice(-MAX_HISTORY).reverse();
      mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
      if (lines.length > 2 * MAX_HISTORY)
        writeFileSync(this.#file, `${lines.slice(-MAX_HISTORY).join('\n')}\n`);
    });
  }

  /** `undefined` after Ctrl-D, Ctrl-C on an empty line, or an abort. */
  async read(signal: AbortSignal): Promise<string | undefined> {
    if (this.#waiting.length === 0 && !signal.aborted) await this.#prompt(signal);
    return signal.aborted ? undefined : this.#waiting.shift();
  }

  /** Lets `write` put whole lines above the prompt, keeping what has been typed. */
  above(write: () => void): void {
    const open = process.env.TERM === 'dumb' ? undefined : this.#open;
    const rows = open?.getCursorPos().rows ?? 0;
    if (open) process.stderr.write((rows > 0 ? `\u001b[${rows}A` : '') + ERASE_DOWN);
    write();
    // Readline moves up over the rows that it last drew before it draws again.
    if (open) process.stderr.write('\n'.repeat(rows));
    open?.prompt(true);
  }

  async #prompt(signal: AbortSignal): Promise<void> {
    const lines = createInterface({
      input: process.stdin,
      output: process.stderr,
      prompt: PROMPT,
      history: this.#history,
      historySize: MAX_HISTORY,
      completer: (line: string, done: (error: null, result: CompleterResult) => void) =>
        void this.#complete(line).then((result) => done(null, result)),
      signal,
    });
    this.#open = lines;
    lines.on('line', (line) => {
      this.#open = undefined;
      this.#remember(line);
      if (this.#waiting.push(line) === 1) queueMicrotask(() => lines.close());
    });
    lines.on('SIGINT', () => {
      if (lines.line === '') return lines.close();
      lines.write(null, { ctrl: true, name: 'e' });
      lines.write(null, { ctrl: true, name: 'u' });
    });
    lines.prompt();
    lines.write(this.#unfinished);
    await new Promise((resolve) => lines.once('close', resolve));
    this.#unfinished = lines.line;
    this.#open = undefined;
    if (this.#waiting.length === 0 || this.#unfinished) note();
  }

  #remember(line: string): void {
    if (!/^\S/.test(line) || !this.#isFitToKeep(line)) return;
    this.#keeping(() => appendFileSync(this.#file, `${line}\n`, { mode: 0o600 }));
  }

  #keeping(use: () => void): void {
    try {
      use();
    } catch {
      // Without a writable data folder, the history lasts for this session.
    }
  }
}
