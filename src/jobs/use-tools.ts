import { abilityFor } from '../core/ask.ts';
import { conformer } from '../core/conform.ts';
import { ToolError } from '../core/errors.ts';
import { CANCEL_JOB, type Job, type Jobs } from '../core/jobs.ts';
import { done } from '../core/outcomes.ts';
import type { JsonSchema } from '../core/schema.ts';
import type { Call, Outcome, ToolInfo } from '../core/service.ts';
import { cancelled, checked } from './replies.ts';
import { MAX_WAIT_SECONDS } from './tools.ts';

/** Answers a call to `check_job` or `cancel_job`. Gives nothing if the caller has no such job. */
export async function useTool(
  jobs: Jobs,
  tool: ToolInfo,
  call: Call<'tools/call'>,
): Promise<Outcome<'tools/call'> | undefined> {
  const { jobId, wait } = readArguments(tool, call);
  const caller = call.caller.id;
  if (call.params.name === CANCEL_JOB) {
    const job = await jobs.cancel(caller, jobId);
    return job && done<'tools/call'>(cancelled(job));
  }
  const first = await (call.answers ? jobs.answer(caller, jobId, call.answers) : jobs.get(caller, jobId));
  if (!first) return undefined;
  const job = wait > 0 ? await waitFor(jobs, first, wait, call) : first;
  const { questions } = job;
  if (questions && Object.values(questions).every((request) => call.client.can[abilityFor(request)]))
    return { kind: 'input', requests: questions };
  return done<'tools/call'>(checked(job));
}

/** Passes on the job's progress until it ends, it asks, or time is up. */
async function waitFor(jobs: Jobs, first: Job, seconds: number, call: Call<'tools/call'>): Promise<Job> {
  const waiting = new AbortController();
  const stop = (): void => waiting.abort();
  const timer = setTimeout(stop, Math.min(seconds, MAX_WAIT_SECONDS) * 1000);
  call.signal.addEventListener('abort', stop);
  let job = first;
  try {
    for await (job of jobs.follow(call.caller.id, first.id, waiting.signal)) {
      if (job.progress) call.progress(job.progress);
      if (job.status === 'asking') break;
    }
    return job;
  } finally {
    clearTimeout(timer);
    call.signal.removeEventListener('abort', stop);
  }
}

function readArguments({ definition }: ToolInfo, call: Call<'tools/call'>): { jobId: string; wait: number } {
  // The command line offers a requestId to every tool that changes something; cancelling twice does no harm.
  const { requestId: _, ...given } = call.params.arguments ?? {};
  const { value, problems } = conformer(definition.inputSchema as JsonSchema)(given);
  const { jobId, wait = 0 } = value as Record<string, unknown>;
  if (typeof jobId !== 'string') problems.push('jobId: required (the id that the accepted call gave).');
  if (typeof wait !== 'number') problems.push('wait: expected a number of seconds.');
  if (problems.length === 0) return { jobId: String(jobId).trim(), wait: Number(wait) };
  throw new ToolError(`Invalid arguments. ${problems.join(' ')}`, {
    hint: 'Nothing was done; correct them and try again.',
    code: 'invalid_arguments',
  });
}
