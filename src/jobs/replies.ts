import type { CallToolResult } from '@modelcontextprotocol/server';
import { ToolError } from '../core/errors.ts';
import { CANCEL_JOB, CHECK_JOB, describeProgress, type Job, type JobNote, jobMeta } from '../core/jobs.ts';
import { failedResult } from '../core/outcomes.ts';
import type { Progress } from '../core/service.ts';

const SUGGESTED_WAIT_SECONDS = 30;

function howToCheck(jobId: string): string {
  return `For its result, call the tool ${CHECK_JOB} with ${JSON.stringify({ jobId, wait: SUGGESTED_WAIT_SECONDS })}.`;
}

function state(note: JobNote, text: string, progress?: Progress): CallToolResult {
  return {
    content: [{ type: 'text', text }],
    structuredContent: { jobId: note.id, status: note.status, ...(progress && { progress }), message: text },
    _meta: jobMeta(note),
  };
}

export function textOf({ content }: CallToolResult): string {
  return content.map((block) => (block.type === 'text' ? block.text : '')).join('');
}

export function noSuchJob(): ToolError {
  return new ToolError('You have no job with this id.', {
    hint: 'Give the id exactly as the accepted call did. A job is kept for 24 hours after it ends.',
    code: 'not_found',
  });
}

export function accepted(id: string): CallToolResult {
  const text = `Accepted: it runs in the background as ${id}. ${howToCheck(id)} To stop it, call ${CANCEL_JOB}.`;
  return state({ id, status: 'accepted' }, text);
}

/** The tool's own result if there is one, and otherwise how the job stands. */
export function checked({ id, status, progress, result, error }: Job): CallToolResult {
  const note = { id, status };
  const code = status === 'interrupted' ? 'interrupted' : 'failed';
  const ending = result ?? (error && failedResult(new ToolError(error.message, { code })));
  if (ending) return { ...ending, _meta: { ...ending._meta, ...jobMeta(note) } };
  if (status === 'cancelled')
    return state(note, 'The job was cancelled. What it had already done was not undone.', progress);
  if (status === 'asking') {
    const text = `The job waits for the user's answer to a question. Call ${CHECK_JOB} from a client that can ask the user, or call ${CANCEL_JOB}.`;
    return state(note, text, progress);
  }
  if (status === 'queued' && progress) return state(note, `The job is queued. ${progress.message}`);
  const howFar = progress ? ` (${describeProgress(progress)})` : '';
  return state(note, `The job is ${status}${howFar}. ${howToCheck(id)}`, progress);
}

export function cancelled(job: Job): CallToolResult {
  const { id, status } = job;
  if (status === 'cancelled') return checked(job);
  return state(
    { id, status },
    `The job had already ended (${status}), so nothing was cancelled. ${howToCheck(id)}`,
  );
}
