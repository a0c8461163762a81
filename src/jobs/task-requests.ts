import { createCall, NO_ABILITIES } from '../core/calls.ts';
import { INTERNAL_ERROR, RequestError } from '../core/errors.ts';
import type { Job } from '../core/jobs.ts';
import { done, fail } from '../core/outcomes.ts';
import type { Outcome, Service, ToolInfo } from '../core/service.ts';
import { noSuchJob, textOf } from './replies.ts';

/** The guards see the request as a call to a tool of its name. The audit log shows it under the job's id. */
export async function guardTaskRequest(
  stack: Service,
  name: string,
  caller: string,
  taskId: string,
  work: () => Promise<Job | undefined>,
): Promise<Job | undefined> {
  const tool: ToolInfo = {
    definition: { name, inputSchema: { type: 'object' } },
    effect: name === 'tasks/get' ? 'read' : 'write',
    idempotent: true,
  };
  let answered: { job: Job | undefined } | undefined;
  async function answer(): Promise<Outcome<'tools/call'>> {
    answered = { job: await work() };
    if (!answered.job) return fail('tools/call', noSuchJob());
    return done<'tools/call'>({ content: [{ type: 'text', text: answered.job.status }] });
  }
  const client = { connection: taskId, can: NO_ABILITIES };
  const options = { caller: { id: caller }, client, atDesk: { tool, answer } };
  const outcome = await stack.handle(createCall('tools/call', { name }, options));
  if (answered || outcome.kind !== 'done') return answered?.job;
  throw new RequestError(textOf(outcome.result), { code: INTERNAL_ERROR, data: outcome.result._meta });
}
