import type { ToolCall } from '../../core/around.ts';
import { ToolError } from '../../core/errors.ts';
import { digest } from '../../core/json.ts';
import { MiB } from '../../core/limits.ts';

const MAX_ARGUMENTS_LENGTH = MiB;
const MAX_REASON_LENGTH = 64 * 1024;
/** Past this, a host's dialog may cut the text. */
const LONG = 1000;
const LONG_WORD = /[\w-]{16,}/g;

/** One caller's use of one tool, as that tool is defined now. */
export interface ToolUse {
  caller: string;
  server: string;
  tool: string;
  /** A digest of the tool's definition, and of its reason to ask where that counts. */
  definition: string;
}

/** What a person is asked to approve. */
export interface Subject extends ToolUse {
  /** A digest of the use and the exact arguments. */
  fingerprint: string;
  arguments: Record<string, unknown>;
  /** The tool's own words on why this call needs approval. */
  reason: string | undefined;
}

/** A tool that is mostly harmless asks for one reason at a time, so allowing it covers only that reason. */
export function toolUseOf({ caller, server, tool }: ToolCall, verdict: boolean | string): ToolUse {
  return {
    caller: caller.id,
    server: server.name,
    tool: tool.definition.name,
    definition: digest([tool.definition, tool.effect === 'destroy' || verdict]),
  };
}

export function subjectOf(
  use: ToolUse,
  given: Record<string, unknown>,
  reason: string | undefined,
  redact: (text: string) => string,
): Subject {
  const text = JSON.stringify(given);
  if (text.length > MAX_ARGUMENTS_LENGTH || (reason?.length ?? 0) > MAX_REASON_LENGTH) {
    throw new ToolError(
      'This call needs approval, but it is too large for a person to review (over 1 MiB).',
      {
        hint: 'Nothing was done. Split it into smaller calls, or ask the user to pre-approve the tool in the policy.',
        code: 'approval_too_large',
      },
    );
  }
  // Only single words are masked. A mask over more, such as a whole key block, could hide a command.
  const hideTokens = (words: string): string => words.replace(LONG_WORD, (word) => redact(word));
  return {
    ...use,
    fingerprint: digest([use, given]),
    arguments:
      text.search(LONG_WORD) === -1
        ? given
        : JSON.parse(text, (_key, value) => (typeof value === 'string' ? hideTokens(value) : value)),
    reason: reason && redact(reason),
  };
}

// Whatever has no shape of its own, or changes the order of the text around it.
const UNSEEN = /(?:(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]){1,4096}/gu;

/** One line, with whatever cannot be seen spelled out. */
export function visible(text: string): string {
  const spell = (run: string): string =>
    Buffer.from(run, 'utf16le').swap16().toString('hex').replace(/..../g, '\\u$&');
  return text
    .replaceAll('\n', '\\n')
    .replace(UNSEEN, spell)
    .replace(/(?<! ) {40,}/g, (run) => `⟨${run.length} spaces⟩`);
}

/** A call for a person to read: all of it, one argument a line, with nothing that can hide or pose as ours. */
export function describeCall(
  call: Pick<Subject, 'caller' | 'server' | 'tool' | 'arguments' | 'reason'>,
): string {
  const values = Object.entries(call.arguments).map(([name, value]) =>
    visible(`  ${/^[\w-]+$/.test(name) ? name : JSON.stringify(name)}: ${JSON.stringify(value)}`),
  );
  const length = values.reduce((sum, line) => sum + line.length, 0);
  const tool = visible(`${call.tool} (server ${call.server}, caller ${call.caller})`);
  const head = [`Tool: ${tool}`, ...(call.reason ? [`Why: ${visible(call.reason)}`] : [])];
  if (values.length === 0) return [...head, 'Arguments: none'].join('\n');
  if (length + (call.reason?.length ?? 0) <= LONG) return [...head, 'Arguments:', ...values].join('\n');
  const warning = `This is long (${length} characters of arguments). If you cannot read down to the line "End of the call", cancel.`;
  return [warning, ...head, 'Arguments:', ...values, `End of the call to ${tool}.`].join('\n');
}
