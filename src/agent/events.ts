import type { ContentBlock } from '@modelcontextprotocol/server';
import type { Progress } from '../core/service.ts';

export interface Usage {
  /** All that was sent, cached or not. */
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
  /** The API did not report all of it, and the rest is our estimate. */
  estimated: boolean;
}

/** Why a turn ended. Only `answered` is success. */
export type EndReason =
  | 'answered'
  | 'max_steps'
  | 'max_tokens'
  | 'repeating'
  | 'context_full'
  | 'cut_off'
  | 'refused'
  | 'cancelled'
  | 'error';

export interface EndEvent {
  type: 'end';
  reason: EndReason;
  /** The model's last text. It is the whole answer only when `reason` is `answered`. */
  text: string;
  /** For any other reason: the cause and the next step. */
  message?: string | undefined;
  /** For an `error`: a short name for programs, such as `unreachable`. */
  code?: string | undefined;
  steps: number;
  usage: Usage;
}

export interface ToolResultEvent {
  type: 'tool-result';
  id: string;
  name: string;
  isError: boolean;
  /** For an error: a short name for programs, such as `approval_declined`. */
  code?: string | undefined;
  content: ContentBlock[];
  structuredContent?: unknown;
  /** Without the time that a person took to answer. */
  durationMs: number;
}

/** What happens in one turn. Every `tool-call` gets a `tool-result`, and `end` always comes last. */
export type AgentEvent =
  | { type: 'step'; step: number }
  | { type: 'text' | 'reasoning'; text: string }
  /** `arguments` is the model's own text where that is not a JSON object. */
  | { type: 'tool-call'; id: string; name: string; arguments: Record<string, unknown> | string }
  | ({ type: 'tool-progress'; id: string; name: string } & Progress)
  | ToolResultEvent
  /** The step starts again: discard its `text` and `reasoning` so far. */
  | { type: 'retry'; attempt: number; delayMs: number; message: string }
  | { type: 'notice'; message: string }
  | EndEvent;

export type Emit = (event: AgentEvent) => void;

/** Ends a turn short of an answer. */
export class Stop extends Error {
  readonly reason: EndReason;

  constructor(reason: EndReason, message: string) {
    super(message);
    this.reason = reason;
  }
}
