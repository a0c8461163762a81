import type { CallToolResult } from '@modelcontextprotocol/server';
import type { Next, ToolCall } from '../core/around.ts';
import { INVALID_PARAMS, RequestError } from '../core/errors.ts';
import { failureOf } from '../core/outcomes.ts';
import type { Outcome } from '../core/service.ts';

/** How a connection, or another mcpwright, says that it turned a call away. */
const TURNED_AWAY = new Set([
  'unknown_tool',
  'unreachable',
  'forbidden',
  'rate_limited',
  'server_busy',
  'approval_required',
  'approval_declined',
]);

/** How servers built on the official TypeScript SDK refuse arguments, before their handler runs. */
const SDK_VALIDATION_ERROR = /^(MCP error -32602: )?Input validation error: /;

/**
 * How far a call got.
 * - `refused`: it did nothing.
 * - `paused`: it waits for an answer, and will be made again.
 * - `ended`: it ran, and its result says how that went.
 * - `unknown`: it began and was cut off.
 */
type Fate = 'refused' | 'paused' | 'ended' | 'unknown';

/** Runs the rest of the chain, and has `settle` record the call's fate before the outcome is passed on. */
export async function runAndSettle(
  call: ToolCall,
  next: Next<'tools/call'>,
  settle: (fate: Fate, result?: CallToolResult) => Promise<void>,
): Promise<Outcome<'tools/call'>> {
  let hasStarted = false;
  const onStart = (): void => {
    hasStarted = true;
    call.onStart?.();
  };
  let outcome: Outcome<'tools/call'>;
  try {
    outcome = await next({ ...call, onStart });
  } catch (error) {
    await settle(!hasStarted || isRefusal(error, call) ? 'refused' : 'unknown');
    throw error;
  }
  if (outcome.kind === 'input') await settle('paused');
  else await settle(hasStarted ? fateOf(outcome.result, call) : 'refused', outcome.result);
  return outcome;
}

function fateOf(result: CallToolResult, call: ToolCall): Fate {
  const code = failureOf(result)?.code;
  if (code === undefined) return 'ended';
  const [first] = result.content;
  const isInvalid = call.server.thirdParty && first?.type === 'text' && SDK_VALIDATION_ERROR.test(first.text);
  if (isInvalid || meansNothingDone(code, call)) return 'refused';
  return code === 'outcome_unknown' || call.signal.aborted ? 'unknown' : 'ended';
}

function isRefusal(error: unknown, call: ToolCall): boolean {
  if (!(error instanceof Error)) return false;
  const code = failureOf(error)?.code ?? 'failed';
  if (code !== 'failed') return meansNothingDone(code, call);
  // Many servers report invalid arguments as a JSON-RPC error.
  return call.server.thirdParty === true && error instanceof RequestError && error.code === INVALID_PARAMS;
}

/** An author may well report `forbidden` or `rate_limited` halfway through the work. */
function meansNothingDone(code: string, { server }: ToolCall): boolean {
  return code === 'invalid_arguments' || (server.thirdParty === true && TURNED_AWAY.has(code));
}
