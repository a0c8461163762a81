import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/server';
import { ExplainedError, messageOf } from '../../core/errors.ts';
import { failureOf } from '../../core/outcomes.ts';
import type { AnyCall, Method, Outcome } from '../../core/service.ts';
import { type Cuttable, SHAPES } from '../output-cap/cut.ts';
import { textIn } from '../output-cap/pages.ts';
import { shrink } from '../output-cap/shrink.ts';
import type { Redactor } from '../redaction/redactor.ts';
import { type AuditOutcome, MAX_ARGUMENT_TOKENS } from './table.ts';

export const AUDIT_MASKING = { personalData: true };

/** The failures of calls that were stopped before they ran. */
const REFUSALS = new Set([
  ...['forbidden', 'rate_limited', 'server_busy', 'invalid_arguments', 'masked_value'],
  ...['approval_required', 'approval_declined', 'approval_too_large', 'request_id_reused'],
  ...['unknown_tool', 'unknown_prompt', 'unknown_resource', 'tasks_required'],
]);

/** Masked beyond the cut, so that what lies across it is still recognised. */
const MARGIN = 1024;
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
    if (preview.length > 2 * MARGIN) break;
    preview += `${preview && '\n'}${textIn(block) ?? `[${block.type}]`}`;
  }
  return preview;
}

/** Text as the log keeps it: masked, no longer than `length`, and of characters that any engine stores. */
export function storable(text: string, length: number, redactor: Redactor): string {
  const isLong = text.length > length + MARGIN;
  const masked = redactor.text(isLong ? text.slice(0, length + MARGIN) : text, AUDIT_MASKING);
  const end = Math.max(Math.min(length, isLong ? masked.length - MARGIN / 4 : length), 1);
  return (masked.length > end ? `${masked.slice(0, end - 1)}…` : masked).replace(UNSTORABLE, '\uFFFD');
}

/** No token has more than four characters, so the log never keeps more of one text than this. */
const MAX_ARGUMENT_LENGTH = 4 * MAX_ARGUMENT_TOKENS;

/** Cuts a long text, such as a file's content, before the whole of it is searched for what to mask. */
export function withShortTexts(given: Record<string, unknown> | undefined, redactor: Redactor): unknown {
  const isLong = (value: unknown): value is string =>
    typeof value === 'string' && value.length > MAX_ARGUMENT_LENGTH + MARGIN;
  if (!given || !Object.values(given).some(isLong)) return given;
  return Object.fromEntries(
    Object.entries(given).map(([name, value]) => [
      name,
      isLong(value) ? storable(value, MAX_ARGUMENT_LENGTH, redactor) : value,
    ]),
  );
}

/** Arguments that have been masked, as JSON of bounded size. */
export function boundedJson(masked: unknown): string | null {
  const json = JSON.stringify(masked) ?? null;
  return json && json.length > MAX_ARGUMENT_TOKENS
    ? JSON.stringify(shrink(masked, MAX_ARGUMENT_TOKENS))
    : json;
}
