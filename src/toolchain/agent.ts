import { setMaxListeners } from 'node:events';
import { type Conversation, type ConversationOptions, converse } from '../agent/conversation.ts';
import { type ModelOptions, resolveModel } from '../agent/model/providers.ts';
import type { Service } from '../core/service.ts';
import { createRuntime, guarded, type RuntimeOptions, type StackOptions } from './runtime.ts';

export type { AgentEvent, EndEvent, EndReason, Usage } from '../agent/events.ts';
export type { OnQuestion } from '../agent/requester.ts';
export type { Message } from '../agent/task.ts';
export type { Conversation, ConversationOptions };

export interface AgentOptions extends ModelOptions, ConversationOptions, RuntimeOptions {
  /** The guards are always on. These are their settings, such as `policy`, `readOnly` and `approveAll`. */
  guards?: StackOptions | undefined;
}

/** An agent is itself one conversation. */
export interface Agent extends Conversation {
  /** Another, with an empty history, behind the same guards. These options override the agent's. */
  conversation(options?: ConversationOptions): Conversation;
  /** Cancels what is running, and closes the service. */
  close(): Promise<void>;
}

/** Lets a model use a service's tools, behind all the guards. */
export function agent(service: Service, options: AgentOptions): Agent {
  const model = resolveModel(options);
  const runtime = createRuntime(options);
  if (model.apiKey) runtime.redactor.addSecret(model.apiKey);
  const stack = guarded(service, runtime, options.guards || {});
  const closing = new AbortController();
  setMaxListeners(Number.POSITIVE_INFINITY, closing.signal);
  const conversation = (own?: ConversationOptions): Conversation =>
    converse(stack, model, { ...options, ...own }, closing.signal);

  return {
    ...conversation(),
    conversation,
    async close() {
      closing.abort();
      await Promise.all([stack.close(), model.close()]).finally(runtime.close);
    },
  };
}
