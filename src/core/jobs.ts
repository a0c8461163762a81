import type { CallToolResult, InputRequest } from '@modelcontextprotocol/server';
import { isObject, type Json } from './json.ts';
import type { Call, NeedsInput, Progress } from './service.ts';

export const CHECK_JOB = 'check_job';
export const CANCEL_JOB = 'cancel_job';
/** The failure code for a call to a `background: 'required'` tool from a client without tasks. */
export const TASKS_REQUIRED = 'tasks_required';

/** How long a job is kept after its last step. */
export const JOB_RETENTION_MS = 24 * 3_600_000;

const JOB_KEY = 'mcpwright/job';

/** What a tool that runs as a job adds to its `ToolInfo`. */
export interface Background {
  /** The same in every process that serves this tool, whatever a gateway calls it. */
  kind: string;
  isRequired: boolean;
  /** All that comes before "accepted". Throws a `ToolError` to refuse the call. */
  admit(call: Call<'tools/call'>): Promise<NeedsInput | { kind: 'ready'; prepared: Json | undefined }>;
}

export type JobStatus =
  'queued' | 'running' | 'asking' | 'completed' | 'failed' | 'cancelled' | 'interrupted';

export const UNFINISHED: readonly JobStatus[] = ['queued', 'running', 'asking'];

/** A job as its caller may see it. Times are milliseconds. */
export interface Job {
  id: string;
  tool: string;
  status: JobStatus;
  createdAt: number;
  updatedAt: number;
  expiresAt: number;
  progress?: Progress | undefined;
  /** While `asking`: those that have no answer yet. No key is used twice in one job. */
  questions?: Record<string, InputRequest> | undefined;
  /** Once `completed`. It may be the tool's own failure. */
  result?: CallToolResult | undefined;
  /** Once `failed` or `interrupted`. */
  error?: { code: number; message: string; data?: unknown } | undefined;
}

/** The jobs of a service. To any caller but its own, a job does not exist. */
export interface Jobs {
  get(caller: string, id: string): Promise<Job | undefined>;
  /** Answers to anything but an open question are ignored. */
  answer(caller: string, id: string, answers: Record<string, unknown>): Promise<Job | undefined>;
  cancel(caller: string, id: string): Promise<Job | undefined>;
  /** The job as it is and after each change, until it has ended or `signal` aborts. */
  follow(caller: string, id: string, signal: AbortSignal): AsyncIterable<Job>;
  /** Runs a client's `tasks/*` request behind audit and the rate limit, which may refuse it. */
  guard(
    method: string,
    caller: string,
    id: string,
    work: () => Promise<Job | undefined>,
  ): Promise<Job | undefined>;
  /** Has this process take on jobs until `signal` aborts. A short-lived command should not. */
  work(signal: AbortSignal): void;
  /** Whether none runs in this process. */
  isIdle(): boolean;
}

/** How a result says which job it is about. */
export interface JobNote {
  id: string;
  status: JobStatus | 'accepted';
}

export function jobMeta(note: JobNote): Record<string, unknown> {
  return { [JOB_KEY]: note };
}

export function jobNoteOf({ _meta }: { _meta?: Record<string, unknown> | undefined }): JobNote | undefined {
  const note = _meta?.[JOB_KEY];
  return isObject(note) && typeof note.id === 'string' ? (note as unknown as JobNote) : undefined;
}

/** Such as `3 of 10: Copying`. */
export function describeProgress({ progress, total, message }: Progress): string {
  return `${progress}${total === undefined ? '' : ` of ${total}`}${message ? `: ${message}` : ''}`;
}
