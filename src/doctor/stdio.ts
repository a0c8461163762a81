import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isObject } from '../core/json.ts';
import { splitLines } from '../wire/lines.ts';
import { parse } from '../wire/messages.ts';
import { signalTree, startTree } from '../wire/remote/processes.ts';
import type { CommandTarget } from '../wire/remote/target.ts';
import { Conversation, Silence } from './conversation.ts';
import type { Examination } from './finding.ts';

const MAX_KEPT_LINES = 200;
const MAX_LINE_BYTES = 16 * 1024;
const EXIT_WAIT_MS = 3000;
const STOP_WAIT_MS = 500;
const MESSAGE_START = /\{\s*"(?:jsonrpc|id|result|error|method)"\s*:/;

/** What one run of a program showed. */
export interface Run {
  examination: Examination;
  /** The request that got no reply. */
  unanswered?: string | undefined;
  /** How it ended, if it did so before its input did. */
  exit?: string | undefined;
  outlivedStdin?: boolean | undefined;
  stderr: string[];
  /** What it wrote to stdout beside messages. */
  noise: string[];
  /** Noise with no newline stood in front of a message. */
  isGlued?: boolean | undefined;
  /** Its last message had no newline after it. */
  isUnterminated?: boolean | undefined;
}

/** Starts a program, talks to it as a host does, and ends its whole tree. */
export async function runProgram(target: CommandTarget, timeoutMs: number): Promise<Run> {
  const child = startTree(target);
  const conversation = new Conversation(async (message) => {
    child.stdin?.write(`${JSON.stringify(message)}\n`);
  }, timeoutMs);
  const run: Run = { examination: conversation.examination, stderr: [], noise: [] };
  if (child.pid === undefined) {
    const [{ code }] = await once(child, 'error');
    return { ...run, unanswered: 'initialize', exit: `could not be run (${code})` };
  }
  child.stdin?.on('error', () => {});
  child.on('error', () => {});

  const addNoise = (text: string): unknown =>
    run.noise.length < MAX_KEPT_LINES && run.noise.push(text.slice(0, MAX_LINE_BYTES));
  let isDraining = false;
  function receive(text: string): void {
    const start = isMessage(parse(text)) ? 0 : text.search(MESSAGE_START);
    const message = start === -1 ? undefined : parse(text.slice(start));
    if (!isMessage(message)) return void addNoise(text);
    if (start > 0) addNoise(text.slice(0, start));
    run.isGlued ||= start > 0;
    run.isUnterminated ||= isDraining;
    conversation.receive(message);
  }
  const stdout = splitLines({ line: receive, oversize: () => addNoise('(a line of many megabytes)') });
  // The start of a long output is kept with its end: either may hold the cause.
  const keep = (line: string): unknown =>
    run.stderr.push(line) > MAX_KEPT_LINES && run.stderr.splice(MAX_KEPT_LINES / 2, 1);
  const stderr = splitLines({ line: keep, oversize: () => keep('(a very long line)') }, MAX_LINE_BYTES);
  child.stdout?.on('data', stdout.push);
  child.stderr?.on('data', stderr.push);

  const closed = new Promise((resolve) => child.once('close', resolve));
  const ended = new Promise<string>((resolve) =>
    child.once('exit', (code, signal) =>
      resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`),
    ),
  ).then(async (exit) => {
    // A process that has left the tree may hold the pipes open.
    await Promise.race([closed, sleep(STOP_WAIT_MS)]);
    conversation.end(exit);
    return exit;
  });
  const endsWithin = (ms: number): Promise<unknown> => Promise.race([ended, sleep(ms)]);

  try {
    await conversation.run();
    child.stdin?.end();
    run.outlivedStdin = !(await endsWithin(EXIT_WAIT_MS));
  } catch (silence) {
    if (!(silence instanceof Silence)) throw silence;
    run.unanswered = silence.method;
    run.exit = silence.cause as string | undefined;
  } finally {
    signalTree(child, 'SIGTERM');
    await endsWithin(STOP_WAIT_MS);
    signalTree(child, 'SIGKILL');
    await ended;
    for (const stream of child.stdio) stream?.destroy();
  }
  isDraining = true;
  stdout.end();
  stderr.end();
  return run;
}

function isMessage(value: unknown): value is Record<string, unknown> {
  return isObject(value) && Object.getPrototypeOf(value) === Object.prototype && value.jsonrpc === '2.0';
}
