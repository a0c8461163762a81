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

export interface StepRequest {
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
  let retries = 0;
  let mendings = 0;

  function mend(mending: Mending | undefined): boolean {
    if (mending === 'drop_reasoning') return history.dropReasoning();
    if (mending === 'drop_images') return history.dropImages();
    if (mending !== 'shorten') return false;
    budget = fixed + Math.floor(history.tokens * SHORTEN_TO);
    return history.trim(budget - fixed);
  }

  if (fixed + history.tokens > budget) {
    if (!history.trim(budget - fixed)) throw contextFull(fixed, budget);
    emit({ type: 'notice', message: `The history was trimmed to fit ${budget} tokens of context.` });
  }
  if (memory.mayOverflowUnseen && fixed + history.tokens > OLLAMA_CONTEXT) {
    memory.mayOverflowUnseen = false;
    emit({ type: 'notice', message: OLLAMA_NOTICE });
  }
  for (;;) {
    try {
      const prompt = toMessages(system, history.entries, model);
      const reply = await streamReply(model, { prompt, tools, abortSignal: signal }, emit);
      memory.contextTokens = budget;
      return { ...reply, estimatedInput: fixed + history.tokens };
    } catch (thrown) {
      if (signal.aborted || thrown instanceof Stop || thrown instanceof ExplainedError) throw thrown;
      const { error, mending, pauseMs } = readFault(thrown, model);
      const isMended = mendings < MAX_MENDINGS && mend(mending);
      if (!isMended && mending === 'shorten')
        throw new Stop('context_full', `${error.message} Send less, or use fewer tools.`);
      const delayMs = isMended ? 0 : pauseMs(retries);
      if (delayMs === undefined || delayMs > MAX_PAUSE_MS || (!isMended && retries === MAX_RETRIES))
        throw error;
      if (isMended) mendings++;
      else retries++;
      const message = isMended && mending ? `${error.message} ${MENDED[mending]}` : error.message;
      emit({ type: 'retry', attempt: retries + mendings, delayMs, message });
      await sleep(delayMs, undefined, { signal });
    }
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
