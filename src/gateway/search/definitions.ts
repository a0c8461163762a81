import type { Tool } from '@modelcontextprotocol/server';
import { conformer } from '../../core/conform.ts';
import { annotationsFor } from '../../core/effects.ts';
import { ToolError } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { REQUEST_ID } from '../../core/request-id.ts';
import type { JsonSchema } from '../../core/schema.ts';
import type { Call, ToolInfo } from '../../core/service.ts';

export const SEARCH = 'search_tools';
export const CALL_READ = 'call_read_tool';
export const CALL_WRITE = 'call_write_tool';

const DEFAULT_LIMIT = 5;
const MAX_LIMIT = 25;
const MAX_QUERY_LENGTH = 2000;

const searchInput = {
  type: 'object',
  properties: {
    query: { type: 'string', description: "What you want to do, in a few words, or a tool's name." },
    limit: { type: 'integer', minimum: 1, maximum: MAX_LIMIT, default: DEFAULT_LIMIT },
  },
  required: ['query'],
} satisfies Tool['inputSchema'];

const callInput = {
  type: 'object',
  properties: {
    name: { type: 'string', description: `A name that ${SEARCH} gave.` },
    arguments: {
      type: 'object',
      additionalProperties: true,
      description: "As that tool's inputSchema says.",
    },
  },
  required: ['name'],
} satisfies Tool['inputSchema'];

const writeInput = { ...callInput, properties: { ...callInput.properties, requestId: REQUEST_ID } };

const found = {
  type: 'object',
  properties: {
    name: { type: 'string' },
    description: { type: 'string' },
    inputSchema: { type: 'object' },
    callWith: { type: 'string' },
  },
  required: ['name', 'description', 'inputSchema'],
};

const definitions: Tool[] = [
  {
    name: SEARCH,
    description:
      'Find tools that are not in this list, and get their definitions, best first. Search before you decide ' +
      'that something cannot be done. It matches words, so if nothing fits, try other words, or English.',
    inputSchema: searchInput,
    outputSchema: {
      type: 'object',
      properties: { tools: { type: 'array', items: found } },
      required: ['tools'],
    },
    annotations: annotationsFor('read', true),
  },
  {
    name: CALL_READ,
    description: `Call a tool that ${SEARCH} found and that changes nothing.`,
    inputSchema: callInput,
    annotations: annotationsFor('read', true),
  },
  {
    name: CALL_WRITE,
    description: `Call a tool that ${SEARCH} found and that may change or delete something.`,
    inputSchema: writeInput,
    annotations: annotationsFor('destroy', false),
  },
];

export const OWN_TOOLS = new Map<string, ToolInfo>(
  definitions.map((definition) => {
    const isRead = definition.name !== CALL_WRITE;
    return [definition.name, { definition, effect: isRead ? 'read' : 'destroy', idempotent: isRead }];
  }),
);

export function readSearch(given: unknown): { query: string; limit: number } {
  const { query, limit = DEFAULT_LIMIT } = read(searchInput, given);
  if (typeof query !== 'string' || query.trim() === '') throw invalid('"query" must be some text.');
  if (!Number.isInteger(limit) || Number(limit) < 1) throw invalid('"limit" must be a whole number from 1.');
  return { query: query.slice(0, MAX_QUERY_LENGTH), limit: Math.min(Number(limit), MAX_LIMIT) };
}

/** The call that one of the two call tools stands for. */
export function realCall(call: Call<'tools/call'>): Call<'tools/call'> {
  const schema = call.params.name === CALL_WRITE ? writeInput : callInput;
  const { name, arguments: args = {}, requestId = '' } = read(schema, call.params.arguments);
  if (typeof name !== 'string') throw invalid(`"name" must be a name that ${SEARCH} gave.`);
  if (!isObject(args)) throw invalid('"arguments" must be an object.');
  if (typeof requestId === 'object') throw invalid('"requestId" must be some text.');
  const params = { ...call.params, name, arguments: args };
  return { ...call, params, requestId: String(requestId) || call.requestId };
}

function read(schema: Tool['inputSchema'], given: unknown): Record<string, unknown> {
  const { value, problems } = conformer(schema as JsonSchema)(given ?? {});
  if (problems.length > 0) throw invalid(problems.join(' '));
  return value as Record<string, unknown>;
}

function invalid(problem: string): ToolError {
  return new ToolError(`Invalid arguments. ${problem}`, {
    hint: 'Nothing was done; correct them and try again.',
    code: 'invalid_arguments',
  });
}
