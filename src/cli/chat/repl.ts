import { createInterface } from 'node:readline';
import { ExplainedError, UsageError } from '../../core/errors.ts';
import { EXIT } from '../exit.ts';
import { harmless, note, tint } from '../output.ts';
import { reportError } from '../report.ts';
import { notUtf8 } from '../terminal.ts';
import type { Chat } from './chat.ts';

const PROMPT = '> ';
/** The lines of a paste arrive closer together than this. */
const PASTE_GAP_MS = 20;

/** Takes messages until the person leaves. A turn that fails or is cancelled does not end the chat. */
export async function chatOnTerminal(chat: Chat, model: string, signal?: AbortSignal): Promise<void> {
  note(tint('dim', `Chatting with ${harmless(model)}. /help shows the commands; Ctrl-D leaves.`));
  const history: string[] = [];
  while (!chat.hasEnded && !signal?.aborted && !process.stdin.readableEnded) {
    const typed = await readMessage(chat, history, signal);
    if (typed === undefined) return;
    if (typed.trim() === '') continue;
    try {
      await chat.handle(typed);
    } catch (error) {
      if (!(error instanceof ExplainedError)) throw error;
      reportError(error);
    }
    note();
  }
}

/** Each line is a message. It stops at the first that fails, since the later ones may build on it. */
export async function chatThroughPipe(chat: Chat, signal?: AbortSignal): Promise<number> {
  let code: number | undefined;
  for await (const line of createInterface({
    input: process.stdin,
    crlfDelay: Number.POSITIVE_INFINITY,
    signal,
  })) {
    if (line.trim() === '') continue;
    if (/[\0\ufffd]/.test(line)) throw notUtf8();
    code = await chat.handle(line.trim());
    if (code !== EXIT.success || chat.hasEnded) break;
  }
  if (code !== undefined) return code;
  throw new UsageError('There is no message, and no terminal to chat on.', {
    hint: 'Give one, as in: mcpwright chat "What is due today?"',
  });
}

/** One message, with all the lines of a paste. `undefined` after Ctrl-D, or Ctrl-C twice on an empty line. */
function readMessage(chat: Chat, history: string[], signal?: AbortSignal): Promise<string | undefined> {
  const reader = createInterface({
    input: process.stdin,
    output: process.stderr,
    prompt: PROMPT,
    history,
    signal,
    completer(line: string, done: (error: null, result: [string[], string]) => void) {
      const word = /^\/\S*$|@\S*$/.exec(line)?.[0];
      const found = word ? chat.completions(word).catch(() => []) : Promise.resolve([]);
      void found.then((hits) => done(null, [hits.map(harmless), word ?? '']));
    },
  });
  return new Promise((resolve) => {
    let lines: string[] = [];
    let message: string | undefined;
    let isWarned = false;
    let pause: NodeJS.Timeout | undefined;
    reader.on('line', (line) => {
      lines.push(line);
      reader.setPrompt('');
      clearTimeout(pause);
      pause = setTimeout(() => {
        // A paste that ends within a line waits for Enter.
        if (reader.line !== '') return;
        message = lines.join('\n');
        reader.close();
      }, PASTE_GAP_MS);
    });
    reader.on('SIGINT', () => {
      const isEmpty = reader.line === '' && lines.length === 0;
      if (isEmpty && isWarned) return reader.close();
      isWarned = isEmpty;
      lines = [];
      reader.write(null, { ctrl: true, name: 'e' });
      reader.write(null, { ctrl: true, name: 'u' });
      if (isEmpty) note('Press Ctrl-C again, or Ctrl-D, to leave.');
      reader.setPrompt(PROMPT);
      reader.prompt();
    });
    reader.once('close', () => {
      clearTimeout(pause);
      if (message === undefined) note();
      resolve(message);
    });
    reader.prompt();
  });
}
