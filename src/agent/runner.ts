import { randomUUID } from 'node:crypto';
import type { CallToolResult } from '@modelcontextprotocol/server';
import { ExplainedError, messageOf, ToolError } from '../core/errors.ts';
import { fail, failureOf } from '../core/outcomes.ts';
import type { WantedCall } from './calls.ts';
import { unlessCancelled } from './cancel.ts';
import type { Emit } from './events.ts';
import type { Requester } from './requester.ts';

const MAX_CALLS_PER_STEP = 128;
/** How long a cancelled call gets to say how far it got. */
const STOP_LIMIT_MS = 1500;

/** Makes the calls of one turn. Whatever goes wrong becomes a result for the model to read. */
export class CallRunner {
  readonly #requester: Requester;
  readonly #emit: Emit;
  /** By fingerprint, the keys of writes that may or may not have taken effect. */
  readonly #inDoubt = new Map<string, string>();

  constructor(requester: Requester, emit: Emit) {
    this.#requester = requester;
    this.#emit = emit;
  }

  /** Runs a step's calls side by side, unless there is a reason `notToRun`. The results keep their order. */
  async answer(calls: WantedCall[], notToRun?: string): Promise<Map<WantedCall, CallToolResult>> {
    for (const { part, name, arguments: args } of calls)
      this.#emit({ type: 'tool-call', id: part.toolCallId, name, arguments: args });
    // A write in doubt keeps its key, and so cannot run twice, until the model has looked at something else.
    if (!calls.some(({ fingerprint }) => this.#inDoubt.has(fingerprint))) this.#inDoubt.clear();

    const tooMany = `At most ${MAX_CALLS_PER_STEP} calls run in one step.`;
    const answers = calls.map(async (call, index) => {
      const reason = notToRun ?? (index < MAX_CALLS_PER_STEP ? undefined : tooMany);
      const problem = reason ? new ToolError(`Not run. ${reason}`, { code: 'not_run' }) : call.problem;
      let began = performance.now();
      const skipWait = (waited: number): void => {
        began += waited;
      };
      const result = problem ? failedResult(problem) : await this.#run(call, skipWait);
      const { content, structuredContent, isError = false } = result;
      const outcome = { isError, code: failureOf(result)?.code, content, structuredContent };
      const durationMs = Math.round(performance.now() - began);
      this.#emit({ type: 'tool-result', id: call.part.toolCallId, name: call.name, ...outcome, durationMs });
      return [call, result] as const;
    });
    return new Map(await Promise.all(answers));
  }

  async #run(call: WantedCall, onWait: (ms: number) => void): Promise<CallToolResult> {
    const { part, name, fingerprint, isRead, takesKey } = call;
    const { signal } = this.#requester.options;
    const given = part.input as Record<string, unknown>;
    const requestId = isRead ? undefined : (this.#inDoubt.get(fingerprint) ?? randomUUID());
    const running = this.#requester.request(
      'tools/call',
      { name, arguments: takesKey ? { ...given, requestId } : given },
      {
        requestId,
        onWait,
        progress: (update) => this.#emit({ type: 'tool-progress', id: part.toolCallId, name, ...update }),
      },
    );
    const result = await unlessCancelled(running, signal, STOP_LIMIT_MS).catch((error) =>
      this.#explain(error),
    );
    // A call that ends well in spite of a cancellation keeps its result.
    if (result.isError && signal.aborted) {
      const hint = isRead ? undefined : 'It may have taken effect: check before you call it again.';
      return failedResult(new ToolError('The user cancelled this call.', { hint, code: 'cancelled' }));
    }
    if (requestId && failureOf(result)?.code === 'outcome_unknown') this.#inDoubt.set(fingerprint, requestId);
    return result;
  }

  #explain(error: unknown): CallToolResult {
    if (error instanceof ExplainedError)
      return failedResult(new ToolError(error.explanation, { code: failureOf(error)?.code }));
    // Servers' faults are contained by the guards. This one is the application's, and not for the model.
    if (!this.#requester.options.signal.aborted)
      this.#emit({ type: 'notice', message: `Asking the user failed: ${messageOf(error)}` });
    return failedResult(new ToolError('The call has a question, which could not be put to the user.'));
  }
}

function failedResult(error: ToolError): CallToolResult {
  return (fail('tools/call', error) as { result: CallToolResult }).result;
}
