import type { DetailedTask, Task, TaskStatus } from '@modelcontextprotocol/server/ext/tasks';
import { describeProgress, type Job, type JobStatus } from '../../core/jobs.ts';

const POLL_INTERVAL_MS = 1000;

const STATUSES: Record<JobStatus, TaskStatus> = {
  queued: 'working',
  running: 'working',
  asking: 'input_required',
  completed: 'completed',
  failed: 'failed',
  interrupted: 'failed',
  cancelled: 'cancelled',
};

export function toTask(job: Job): Task {
  const statusMessage = messageOf(job);
  return {
    taskId: job.id,
    status: STATUSES[job.status],
    ...(statusMessage && { statusMessage }),
    createdAt: new Date(job.createdAt).toISOString(),
    lastUpdatedAt: new Date(job.updatedAt).toISOString(),
    ttlMs: job.expiresAt - job.createdAt,
    pollIntervalMs: POLL_INTERVAL_MS,
  };
}

export function toDetailedTask(job: Job): DetailedTask {
  const { questions, result, error } = job;
  return {
    ...toTask(job),
    ...(questions && { inputRequests: questions }),
    ...(result && { result: { resultType: 'complete', ...result } }),
    ...(error && { error }),
  } as DetailedTask;
}

function messageOf({ status, progress, error }: Job): string | undefined {
  if (status === 'queued') return progress?.message ?? 'Waiting for its turn.';
  return status === 'running' ? progress && describeProgress(progress) : error?.message;
}
