import { setTimeout as sleep } from 'node:timers/promises';
import { isSpecType, ProtocolError } from '@modelcontextprotocol/client';
import type { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import type { Action } from '../../core/around.ts';
import { messageOf, ToolError } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import type { Call, Outcome } from '../../core/service.ts';
import { MISSING_CAPABILITY } from '../messages.ts';
import { hasTasks } from '../tasks/negotiation.ts';
import { fromUpstream } from './translate.ts';

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 5000;

/** The server has refused a call, without running it, because the tasks extension was not declared. */
export function wantsTasks(error: unknown): boolean {
  if (!(error instanceof ProtocolError) || error.code !== MISSING_CAPABILITY) return false;
  return isObject(error.data) && hasTasks(Object(error.data.requiredCapabilities));
}

/** The task that asked the questions which this round answers. */
export function taskOf({ resume }: Call<Action>): string | undefined {
  return isObject(resume) && typeof resume.task === 'string' ? resume.task : undefined;
}

/** Waits for a task as for an ordinary call. Each look counts as progress, and giving up cancels the task. */
export async function followTask(
  tasks: TasksClientExtension,
  id: string,
  call: Call<Action>,
): Promise<Outcome<Action>> {
  const { signal, answers } = call;
  try {
    if (taskOf(call) && answers) await tasks.update(id, answers as never, { signal });
    for (let looks = 1; ; looks++) {
      const task = await tasks.get(id, { signal });
      if (task.status === 'completed') {
        const { resultType: _, ...result } = task.result;
        if (!isSpecType.CallToolResult(result)) throw new Error("its task did not end with a tool's result");
        return fromUpstream({ content: [], ...result });
      }
      if (task.status === 'failed')
        throw new ProtocolError(task.error.code, task.error.message, task.error.data);
      if (task.status === 'cancelled')
        throw new ToolError('The server cancelled the task. What it had done was not undone.', {
          code: 'cancelled',
        });
      // A server may go on showing a question for a while after it has the answer.
      const open = Object.entries(task.status === 'input_required' ? task.inputRequests : {}).filter(
        ([key]) => !(taskOf(call) && answers && Object.hasOwn(answers, key)),
      );
      if (open.length > 0) {
        const asked = fromUpstream({ resultType: 'input_required', inputRequests: Object.fromEntries(open) });
        return { ...asked, resume: { task: id } } as Outcome<Action>;
      }
      call.progress({ progress: looks, message: task.statusMessage });
      const pause = Math.min(FIRST_PAUSE_MS * 2 ** looks, task.pollIntervalMs ?? 1000, LONGEST_PAUSE_MS);
      await sleep(Math.max(pause, FIRST_PAUSE_MS), undefined, { signal });
    }
  } catch (error) {
    if (signal.aborted) tasks.cancel(id).catch(() => {});
    // The call has run, so no failure to look at its task may be reported as a call that was not sent.
    throw error instanceof ProtocolError || error instanceof ToolError ? error : new Error(messageOf(error));
  }
}
