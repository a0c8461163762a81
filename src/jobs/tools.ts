import { annotationsFor } from '../core/effects.ts';
import { CANCEL_JOB, CHECK_JOB } from '../core/jobs.ts';
import type { Effect, ToolInfo } from '../core/service.ts';

/** Hosts give up on a call after 60 s. */
export const MAX_WAIT_SECONDS = 50;

function define(name: string, effect: Effect, description: string, more?: object): [string, ToolInfo] {
  const properties = { jobId: { type: 'string' }, ...more };
  const inputSchema = { type: 'object' as const, properties, required: ['jobId'] };
  const definition = { name, description, inputSchema, annotations: annotationsFor(effect, true) };
  return [name, { definition, effect, idempotent: true }];
}

/** How a client without the tasks extension deals with its jobs. */
export const JOB_TOOLS = new Map([
  define(
    CHECK_JOB,
    'read',
    "Get a background job's progress or, once it is done, its result. If it has a question, the user is asked.",
    { wait: { type: 'number', description: `Seconds to wait for it to end, at most ${MAX_WAIT_SECONDS}.` } },
  ),
  define(CANCEL_JOB, 'write', 'Stop a background job. What it has already done is not undone.'),
]);
