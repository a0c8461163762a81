import { setMaxListeners } from 'node:events';
import { PassThrough } from 'node:stream';
import type { ElicitRequestParams, ElicitResult } from '@modelcontextprotocol/server';
import { LOCAL_CALLER, NO_ABILITIES } from '../core/calls.ts';
import { ToolError, UsageError } from '../core/errors.ts';
import type { Caller, Service } from '../core/service.ts';
import { unlessCancelled } from './cancel.ts';
import type { AgentEvent } from './events.ts';
import { History } from './history.ts';
import type { Model } from './model/providers.ts';
import { createRequester, type OnQuestion } from './requester.ts';
import type { Memory } from './step.ts';
import type { Message } from './task.ts';
import { Turn } from './turn.ts';

export const DEFAULT_LIMITS = { maxSteps: 20, maxTokens: 1_000_000, contextTokens: 100_000 };

export interface ConversationOptions {
  /** Added to the system prompt. */
  instructions?: string | undefined;
  /** Requests to the model for one message. */
  maxSteps?: number | undefined;
  /** Tokens in and out for one message. */
  maxTokens?: number | undefined;
  /** The history is trimmed so that one request stays within this. */
  contextTokens?: number | undefined;
  /** Whom the guards and the servers see. By default `local`. */
  caller?: Caller | undefined;
  /** Puts approvals and servers' questions to the user, one at a time. Without it, they are refused. */
  onQuestion?: OnQuestion | undefined;
}

export interface Conversation {
  /** Runs one turn. Aborting, or leaving the loop early, cancels it, and the conversation can go on. */
  send(message: Message, options?: { signal?: AbortSignal }): AsyncGenerator<AgentEvent, void>;
  /** Runs one turn and gives the answer. Any other end throws a `ToolError` whose `code` says why. */
  ask(message: Message, options?: { signal?: AbortSignal }): Promise<string>;
}

/** A question waits in line with the events, so it never interrupts another or comes before its call. */
type Waiting = AgentEvent | (() => Promise<void>);

/** `service` is used as it is: the guards are the caller's to put around it. `closed` cancels any turn. */
export function converse(
  service: Service,
  model: Model,
  options: ConversationOptions,
  closed?: AbortSignal,
): Conversation {
  const { instructions, caller = LOCAL_CALLER, onQuestion } = options;
  const limits = { maxSteps: readLimit(options, 'maxSteps'), maxTokens: readLimit(options, 'maxTokens') };
  const memory: Memory = {
    history: new History(),
    contextTokens: readLimit(options, 'contextTokens'),
    mayOverflowUnseen: model.provider === 'ollama' && options.contextTokens === undefined,
  };
  const can = { ...NO_ABILITIES, form: Boolean(onQuestion), url: Boolean(onQuestion) };
  const client = { name: 'mcpwright', connection: 'agent', can };
  let isBusy = false;

  async function* send(
    message: Message,
    given: { signal?: AbortSignal } = {},
  ): AsyncGenerator<AgentEvent, void> {
    if (isBusy) {
      throw new UsageError('This conversation is still on its last message.', {
        hint: 'Wait for its end, or start another conversation.',
      });
    }
    isBusy = true;
    const over = new AbortController();
    const { signal } = over;
    const cancel = (): void => over.abort();
    for (const outer of [given.signal, closed]) {
      if (outer?.aborted) cancel();
      outer?.addEventListener('abort', cancel);
    }
    setMaxListeners(Number.POSITIVE_INFINITY, signal);

    const line = new PassThrough({ objectMode: true });
    const emit = (waiting: Waiting): void => void (line.writable && line.write(waiting));
    async function askNow(question: ElicitRequestParams): Promise<ElicitResult> {
      if (signal.aborted || !onQuestion) return { action: 'cancel' };
      return onQuestion(question, { signal });
    }
    const askInLine: OnQuestion = (question) =>
      new Promise((resolve, reject) =>
        emit(() => unlessCancelled(askNow(question), signal).then(resolve, reject)),
      );
    const requester = createRequester(service, { caller, client, signal }, askInLine);
    const turn = new Turn({ ...limits, model, memory, requester, instructions, emit }).run(message).then(
      (end) => line.writable && line.end(end),
      (fault) => line.destroy(fault),
    );
    try {
      for await (const waiting of line as AsyncIterable<Waiting>) {
        if (typeof waiting === 'function') await waiting();
        else yield waiting;
      }
    } finally {
      cancel();
      for (const outer of [given.signal, closed]) outer?.removeEventListener('abort', cancel);
      await turn;
      isBusy = false;
    }
  }

  async function ask(message: Message, given?: { signal?: AbortSignal }): Promise<string> {
    let answer = '';
    for await (const event of send(message, given)) {
      if (event.type !== 'end') continue;
      if (event.message) throw new ToolError(event.message, { code: event.code ?? event.reason });
      answer = event.text;
    }
    return answer;
  }

  return { send, ask };
}

function readLimit(options: ConversationOptions, name: keyof typeof DEFAULT_LIMITS): number {
  const limit = options[name] ?? DEFAULT_LIMITS[name];
  if (Number.isInteger(limit) && limit > 0) return limit;
  throw new UsageError(`${name} must be a whole number from 1, and is ${limit}.`);
}
