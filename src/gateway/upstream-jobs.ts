import type { CallToolResult } from '@modelcontextprotocol/server';
import { CANCEL_JOB, CHECK_JOB, jobNoteOf } from '../core/jobs.ts';
import { isObject } from '../core/json.ts';

const JOB_TOOLS = new RegExp(`\\b(${CHECK_JOB}|${CANCEL_JOB})\\b`, 'g');

/** Another mcpwright's word on one of its jobs names its tools, which have a prefix here. */
export function withPrefixedJobTools(result: CallToolResult, stem: string): CallToolResult {
  const { content, structuredContent: state } = result;
  const note = jobNoteOf(result);
  if (!note || !isObject(state) || state.jobId !== note.id || typeof state.message !== 'string')
    return result;
  const message = state.message.replace(JOB_TOOLS, (name) => stem + name);
  return {
    ...result,
    content: content.map((block) =>
      block.type === 'text' && block.text === state.message ? { ...block, text: message } : block,
    ),
    structuredContent: { ...state, message },
  };
}
