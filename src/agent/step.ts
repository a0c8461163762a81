import { setTimeout as sleep } from 'node:timers/promises';
import type { LanguageModelV3FunctionTool } from '@ai-sdk/provider';
import { ExplainedError } from '../core/errors.ts';
import { estimateTokens } from './content.ts';
import { type Emit, Stop } from './events.ts';
import type { History } from './history.ts';
import { type Mending, readFault } from './model/faults.ts';
import { toMessages } from './model/messages.ts';
import type { Model } from './model/providers.ts';
import { type Reply, streamReply } from './model/reply.ts';

const MAX_RETRIES = 3;
const MAX_MENDINGS = 6;
const MAX_PAUSE_MS = 60_000;
/** What is left of a request that the API found too long. */
const SHORTEN_TO = 0.6;
const OLLAMA_CONTEXT = 4096;
const OLLAMA_NOTICE = `Unless it is set otherwise, Ollama may silently cut a request to ${OLLAMA_CONTEXT} tokens, and this one is longer. Start it with OLLAMA_CONTEXT_LENGTH, and give that number as the context budget.`;

/** What lasts from turn to turn. */
export interface Memory {
  history: History;
  /** The context budget. It shrinks when the API shows the model's context to be smaller. */
  contextTokens: number;
  /** Set while an Ollama user who named no budget has not been told of its small context. */
  mayOverflowUnseen: boolean;
}

interface StepRequest {
  model: Model;
  memory: Memory;
  system: string;
  tools: LanguageModelV3FunctionTool[];
  signal: AbortSignal;
  emit: Emit;
}

/** Gets the model's next reply: fits the history to the context, and retries where that can help. */
export async function nextReply(request: StepRequest): Promise<Reply & { estimatedInput: number }> {
  const { model, memory, system, tools, signal, emit } = request;
  const { history } = memory;
  const fixed = estimateTokens([system, tools]);
  let budget = memory.contextTokens;
  if (fixed + history.tokens > budget) {
    if (!history.trim(budget - fixed)) throw contextFull(fixed, budget);
    emit({ type: 'notice', message: `The history was trimmed to fit ${budget} tokens of context.` });
  }
  if (memory.mayOverflowUnseen && fixed + history.tokens > OLLAMA_CONTEXT) {
    memory.mayOverflowUnseen = false;
    emit({ type: 'notice', message: OLLAMA_NOTICE });
  }

  let retries = 0;
  let mendings = 0;
  function mend(mending: Mending): boolean {
    // Anthropic ties reasoning to all that came before it, so a trim or a new tool can make it invalid.
    if (mending === 'drop_reasoning') return !model.isChat && history.dropReasoning();
    if (mending === 'drop_images') return history.dropImages();
    budget = fixed + Math.floor(history.tokens * SHORTEN_TO);
    return history.trim(budget - fixed);
  }

  /** Readies the next try, or throws. */
  async function recover(thrown: unknown): Promise<void> {
    if (signal.aborted || thrown instanceof Stop || thrown instanceof ExplainedError) throw thrown;
    const { error, mendings: worthTrying, pauseMs } = readFault(thrown, model);
    const delayMs = retries < MAX_RETRIES ? pauseMs(retries) : undefined;
    if (delayMs !== undefined && delayMs <= MAX_PAUSE_MS) {
      emit({ type: 'retry', attempt: ++retries + mendings, delayMs, message: error.message });
      return sleep(delayMs, undefined, { signal });
    }
    const mended = mendings < MAX_MENDINGS ? worthTrying.find(mend) : undefined;
    if (!mended && worthTrying.includes('shorten'))
      throw new Stop('context_full', `${error.message} Send less, or use fewer tools.`);
    if (!mended) throw error;
    const message = `${error.message} ${MENDED[mended]}`;
    emit({ type: 'retry', attempt: retries + ++mendings, delayMs: 0, message });
  }

  // A mending is a guess at the cause, so it stands only if the API then answers.
  const undoMendings = history.checkpoint();
  try {
    for (;;) {
      const prompt = toMessages(system, history.entries, model);
      const reply = await streamReply(model, { prompt, tools, abortSignal: signal }, emit).catch(recover);
      if (!reply) continue;
      memory.contextTokens = budget;
      return { ...reply, estimatedInput: fixed + history.tokens };
    }
  } catch (error) {
    undoMendings();
    throw error;
  }
}

const MENDED: Record<Mending, string> = {
  shorten: 'The history was trimmed.',
  drop_images: 'The images were left out.',
  drop_reasoning: 'The earlier reasoning was left out.',
};

function contextFull(fixed: number, budget: number): Stop {
  return new Stop(
    'context_full',
    `The task does not fit the context budget of ${budget} tokens, of which the tools and instructions take about ${fixed}. ` +
      'Send less, use fewer tools, or raise the budget.',
  );
}
