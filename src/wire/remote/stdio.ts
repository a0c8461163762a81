import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { Readable } from 'node:stream';
import type { JSONRPCMessage } from '@modelcontextprotocol/client';
import { isObject } from '../../core/json.ts';
import { MAX_MESSAGE_BYTES, MiB } from '../../core/limits.ts';
import { type LineHandlers, splitLines } from '../lines.ts';
import { parse, Rejection, tooLarge } from '../messages.ts';
import { type Link, lostReply, NotSent } from './link.ts';
import { signalTree, startTree } from './processes.ts';
import type { CommandTarget } from './target.ts';
import type { Upstream } from './upstream.ts';

const MAX_LOG_LINE_BYTES = 64 * 1024;
const MAX_UNREAD_BYTES = 4 * MAX_MESSAGE_BYTES;
const MESSAGE_START = /\{\s*"(?:jsonrpc|id|result|error|method)"\s*:/g;
const MAX_STARTS_TRIED = 8;
const STOPPING = { SIGTERM: 500, SIGKILL: 2000 } as const;
/** How long output may still arrive after the exit, when a process outside the tree holds the pipe. */
const DRAIN_MS = 250;

/** A child process as a Transport. Whatever else it prints costs no reply. */
export class StdioLink implements Link {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  closeReason: string | undefined;
  /** With `pid`, tells the SDK that a probe left unanswered means an older server, not a failure. */
  readonly stderr = null;
  readonly #target: CommandTarget;
  readonly #upstream: Upstream;
  #child: ChildProcess | undefined;
  #ended: Promise<unknown> | undefined;
  #unsent = '';

  constructor(target: CommandTarget, upstream: Upstream) {
    this.#target = target;
    this.#upstream = upstream;
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  async start(): Promise<void> {
    this.#upstream.forgetOutput();
    const child = startTree(this.#target);
    this.#child = child;
    if (child.pid === undefined) throw this.#cannotStart((await once(child, 'error'))[0]);

    const print = (line: string): void => this.#upstream.printed('stderr', line);
    read(child.stderr, { line: print, oversize: (head) => print(`${head}…`) }, MAX_LOG_LINE_BYTES);
    read(child.stdout, {
      line: (text) => this.#receive(text),
      oversize: (head, tail) =>
        this.#giveUp(tooLarge(head, tail).id, `its reply is larger than ${MAX_MESSAGE_BYTES / MiB} MiB`),
    });
    // A child that has closed a pipe can never answer again.
    child.stdin?.on('error', () => void this.close());
    child.stdout?.on('end', () => void this.close());
    // On Windows a missing command is reported only after a shell has been started for it.
    child.on('error', (error) => {
      this.closeReason ??= this.#cannotStart(error).message;
    });
    child.once('exit', (code, signal) => {
      this.closeReason ??= signal ? `it was ended by ${signal}` : `it exited with code ${code}`;
      setTimeout(() => {
        for (const stream of child.stdio) stream?.destroy();
      }, DRAIN_MS).unref();
    });
    this.#ended = new Promise((resolve) => child.once('close', resolve)).then(() => this.onclose?.());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    const stdin = this.#child?.stdin;
    if (!stdin?.writable) throw new NotSent(this.closeReason ?? 'it has stopped');
    if (stdin.writableLength + this.#unsent.length > MAX_UNREAD_BYTES)
      throw new NotSent('it does not read its input');
    // Messages of one turn of the event loop share a system call.
    if (this.#unsent === '') setImmediate(this.#flush);
    this.#unsent += `${JSON.stringify(message)}\n`;
  }

  readonly #flush = (): void => {
    const stdin = this.#child?.stdin;
    if (this.#unsent !== '' && stdin?.writable) stdin.write(this.#unsent);
    this.#unsent = '';
  };

  /** Ends its input, as the protocol says, and then its whole tree, ever less politely. */
  async close(): Promise<void> {
    const child = this.#child;
    if (!child || !this.#ended) return;
    this.#flush();
    child.stdin?.end();
    const timers = Object.entries(STOPPING).map(([signal, delay]) =>
      setTimeout(() => signalTree(child, signal as keyof typeof STOPPING), delay),
    );
    await this.#ended;
    for (const timer of timers) clearTimeout(timer);
  }

  #receive(text: string): void {
    if (this.#deliver(parse(text))) return;
    // Text printed without a newline stands in front of the next message.
    let tried = 0;
    for (const { index } of text.matchAll(MESSAGE_START)) {
      if (++tried > MAX_STARTS_TRIED) break;
      if (index > 0 && this.#deliver(parse(text.slice(index, text.lastIndexOf('}') + 1)), true)) {
        this.#upstream.printed('stdout', text.slice(0, index));
        return;
      }
    }
    // A broken message may hold one caller's data, so it is not kept to be shown in another's error.
    if (/"jsonrpc"\s*:/.test(text))
      this.#upstream.log?.warn('A line was not a valid message', { server: this.#upstream.name });
    else this.#upstream.printed('stdout', text);
  }

  #deliver(value: unknown, isEmbedded = false): boolean {
    if (value instanceof Rejection)
      return (
        !isEmbedded && this.#giveUp(value.id, 'its reply is nested too deeply, or holds too many values')
      );
    if (Array.isArray(value)) return value.filter((each) => this.#deliver(each)).length > 0;
    if (!isObject(value) || value.jsonrpc !== '2.0') return false;
    const { jsonrpc, id, method, result, error } = value;
    if (typeof method === 'string') this.onmessage?.(value as JSONRPCMessage);
    // Rebuilt, since the SDK drops a reply that has, say, `"error": null` beside its result.
    else if (isObject(result)) this.onmessage?.({ jsonrpc, id, result } as JSONRPCMessage);
    else if (isObject(error) && Number.isSafeInteger(error.code) && typeof error.message === 'string') {
      this.onmessage?.({ jsonrpc, id, error } as JSONRPCMessage);
    } else this.#giveUp(id, 'its reply is not valid JSON-RPC');
    return true;
  }

  #giveUp(id: unknown, reason: string): boolean {
    if (typeof id !== 'number' && typeof id !== 'string') return false;
    this.onmessage?.(lostReply(id, reason));
    return true;
  }

  #cannotStart(error: NodeJS.ErrnoException): NotSent {
    const { command, cwd } = this.#target;
    if (cwd && !existsSync(cwd)) return new NotSent(`its folder ${cwd} does not exist`, 'Correct "cwd".');
    if (error.code !== 'ENOENT') return new NotSent(`"${command}" could not be run (${error.code})`);
    const hint = /\s/.test(command)
      ? 'Give only the program as "command", and the rest as "args".'
      : 'Install it, or give its full path.';
    return new NotSent(`the command "${command}" was not found`, hint);
  }
}

function read(stream: Readable | null, handlers: LineHandlers, maxBytes?: number): void {
  const lines = splitLines(handlers, maxBytes);
  stream?.on('data', lines.push).on('end', lines.end);
}
