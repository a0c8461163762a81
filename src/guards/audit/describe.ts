import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/server';
import { ExplainedError, messageOf } from '../../core/errors.ts';
import { failureOf } from '../../core/outcomes.ts';
import type { AnyCall, Method, Outcome } from '../../core/service.ts';
import { type Cuttable, SHAPES } from '../output-cap/cut.ts';
import { textIn } from '../output-cap/pages.ts';
import { shrink } from '../output-cap/shrink.ts';
import type { Redactor } from '../redaction/redactor.ts';
import { type AuditOutcome, MAX_ARGUMENT_TOKENS } from './table.ts';

/** No token has more than four characters, so the log never keeps more of one text than this. */
export const ARGUMENT_MASKING = { personalData: true, maxLength: 4 * MAX_ARGUMENT_TOKENS };

/** The failures of calls that were stopped before they ran. */
const REFUSALS = new Set([
  ...['forbidden', 'rate_limited', 'server_busy', 'invalid_arguments', 'masked_value'],
  ...['approval_required', 'approval_declined', 'approval_too_large', 'request_id_reused'],
  ...['unknown_tool', 'unknown_prompt', 'unknown_resource', 'tasks_required'],
]);

/** Well past what the log keeps of a result, since masking looks beyond the cut. */
const PREVIEW_LENGTH = 2048;
const UNSTORABLE = /[\0\p{Surrogate}]/gu;

export interface Ending {
  outcome: AuditOutcome;
  code?: string | undefined;
  text: string;
}

function failed(code: string, text: string): Ending {
  return { outcome: REFUSALS.has(code) ? 'refused' : 'error', code, text };
}

export function endingOf(method: Method, outcome: Outcome<Method>): Ending {
  if (outcome.kind === 'input') {
    const questions = Object.values(outcome.requests).map((request) =>
      request.method === 'elicitation/create' ? request.params.message : request.method,
    );
    return { outcome: 'asked', text: questions.join('\n') };
  }
  const result = outcome.result as Cuttable;
  const text =
    previewOf(SHAPES[method]?.blocks(result) ?? []) || JSON.stringify(result.structuredContent) || '';
  const failure = method === 'tools/call' ? failureOf(result as CallToolResult) : undefined;
  return failure ? failed(failure.code, text) : { outcome: 'ok', text };
}

export function endingOfError(call: AnyCall, error: unknown): Ending {
  if (error instanceof ExplainedError) return failed(failureOf(error)?.code ?? 'failed', error.explanation);
  return failed(call.signal.aborted ? 'cancelled' : 'internal', messageOf(error));
}

function previewOf(blocks: ContentBlock[]): string {
  let preview = '';
  for (const block of blocks) {
    if (preview.length > PREVIEW_LENGTH) break;
    preview += `${preview && '\n'}${textIn(block) ?? `[${block.type}]`}`;
  }
  return preview;
}

/** Text as the log keeps it: masked, no longer than `length`, and of characters that any engine stores. */
export function storable(text: string, maxLength: number, redactor: Redactor): string {
  return redactor.text(text, { personalData: true, maxLength }).replace(UNSTORABLE, '\uFFFD');
}

/** Arguments that have been masked, as JSON of bounded size. */
export function boundedJson(masked: unknown): string | null {
  const json = JSON.stringify(masked) ?? null;
  return json && json.length > MAX_ARGUMENT_TOKENS
    ? JSON.stringify(shrink(masked, MAX_ARGUMENT_TOKENS))
    : json;
}
