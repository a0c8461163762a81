import type { CallToolResult } from '@modelcontextprotocol/server';
import { createCall } from '../core/calls.ts';
import { CHECK_JOB, jobNoteOf } from '../core/jobs.ts';
import { harmless, note } from './output.ts';
import type { Session } from './session.ts';

const WAIT_SECONDS = 20;

/**
 * Waits for the job that another mcpwright has accepted: that server may be our child, and end with us.
 * A background tool in this process needs none of this, since it runs as an ordinary call.
 */
export async function followJob(
  name: string,
  first: CallToolResult,
  session: Session,
): Promise<CallToolResult> {
  const job = jobNoteOf(first);
  if (job?.status !== 'accepted') return first;
  const { server, tool } = await session.service.locate(
    createCall('tools/call', { name }, session.callOptions),
  );
  if (!server.thirdParty) return first;
  const prefix = tool?.ownName && name.endsWith(tool.ownName) ? name.slice(0, -tool.ownName.length) : '';
  const check = { name: prefix + CHECK_JOB, arguments: { jobId: job.id, wait: WAIT_SECONDS } };
  note(harmless(`Waiting for ${job.id}.`));
  for (;;) {
    const result = await session.request('tools/call', check);
    const status = jobNoteOf(result)?.status;
    if (status === 'cancelled' || status === 'asking') return { ...result, isError: true };
    if (status !== 'queued' && status !== 'running') return result;
  }
}
