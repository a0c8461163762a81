import type { CallToolResult, Tool } from '@modelcontextprotocol/server';
import { annotationsFor } from '../../core/effects.ts';
import { PAGER_NAME } from '../../core/paging.ts';
import type { JsonSchema } from '../../core/schema.ts';
import type { ToolInfo } from '../../core/service.ts';
import { loosen } from '../redaction/output-schema.ts';
import { cursorOf, type Place } from './shelf.ts';

/** The key under which structured content says that it was cut. */
export const NOTE_KEY = '_truncated';

export const PAGER: ToolInfo = {
  definition: {
    name: PAGER_NAME,
    description: 'Get the next page of a result that was truncated.',
    inputSchema: { type: 'object', properties: { cursor: { type: 'string' } }, required: ['cursor'] },
    annotations: annotationsFor('read', true),
  },
  effect: 'read',
  idempotent: true,
};

/** `place` is missing when the store could not keep the rest. */
export function howToRead(what: string, place: Place | undefined): string {
  if (!place) return 'The rest could not be kept. Ask for less at a time.';
  const left = place.pages - place.page + 1;
  const cursor = JSON.stringify({ cursor: cursorOf(place) });
  return `For ${what} (${left} ${left === 1 ? 'page' : 'pages'}), call the tool ${PAGER_NAME} with ${cursor}.`;
}

/** For programs, which should not have to read the note. */
export function cutMeta(next: Place | undefined): Record<string, unknown> {
  return { 'mcpwright/truncated': next ? { cursor: cursorOf(next) } : {} };
}

export function pageResult({ content, ...place }: Place & Pick<CallToolResult, 'content'>): CallToolResult {
  if (place.page === place.pages) return { content };
  const next = { ...place, page: place.page + 1 };
  return {
    content: [...content, { type: 'text', text: `[${howToRead('the rest', next)}]` }],
    _meta: cutMeta(next),
  };
}

const listed = new WeakMap<Tool, Tool>();

/** The tool with an output schema that a shortened result and its note fit. */
export function withRoomForNote(tool: Tool): Tool {
  if (!tool.outputSchema) return tool;
  const known = listed.get(tool);
  if (known) return known;
  const schema = loosen(tool.outputSchema as JsonSchema);
  if (schema.additionalProperties === false) delete schema.additionalProperties;
  if (schema.additionalProperties)
    schema.properties = { ...schema.properties, [NOTE_KEY]: { type: 'string' } };
  const changed = { ...tool, outputSchema: schema } as Tool;
  listed.set(tool, changed);
  return changed;
}
