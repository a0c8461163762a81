import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/server';
import { isObject, type Json, toJson } from '../core/json.ts';
import { withText } from '../core/outcomes.ts';
import { portableSchema } from '../core/portable-schema.ts';
import { describeIssues, type JsonSchema, listedSchema, type Schema } from '../core/schema.ts';

/** The result of a tool: what is published, and how a handler's return value is sent. */
interface Output {
  published: JsonSchema | undefined;
  write(returned: unknown): CallToolResult | Promise<CallToolResult>;
}

const RESULT_KEYS = new Set(['content', 'structuredContent', 'isError', '_meta']);

export function prepareOutput(schema: Schema | undefined, owner: string): Output {
  if (!schema) return { published: undefined, write: writeUntyped };
  const portable = portableSchema(listedSchema(schema, 'output', `The output of ${owner}`));
  // Most hosts take only an object as structured content.
  const isWrapped = portable.type !== 'object';

  return {
    published: isWrapped
      ? { type: 'object', properties: { result: portable }, required: ['result'] }
      : portable,
    async write(returned) {
      const whole = isWholeResult(returned) ? returned : undefined;
      if (whole?.isError) return writeUntyped(whole);
      const isSplit = whole !== undefined && 'structuredContent' in whole;
      const checked = await schema['~standard'].validate(isSplit ? whole.structuredContent : returned);
      if (checked.issues) {
        throw new Error(
          `The result of ${owner} does not fit its output. ${describeIssues(checked.issues).join(' ')}`,
        );
      }
      const result = structured(toJson(checked.value) ?? null, isWrapped);
      return isSplit ? writeUntyped({ ...whole, structuredContent: result.structuredContent }) : result;
    },
  };
}

function writeUntyped(returned: unknown): CallToolResult {
  if (typeof returned === 'string') return { content: [{ type: 'text', text: returned }] };
  const value = toJson(returned);
  if (value === undefined) return { content: [{ type: 'text', text: 'Done.' }] };
  if (isWholeResult(value)) return withText(value);
  if (isContentBlock(value)) return { content: [value] };
  if (isContentList(value)) return { content: value };
  return structured(value, !isObject(value));
}

/** Some hosts show only the text and some only the structured content, so each holds everything. */
function structured(value: Json, isWrapped: boolean): CallToolResult {
  return {
    content: [{ type: 'text', text: typeof value === 'string' ? value : JSON.stringify(value) }],
    structuredContent: isWrapped ? { result: value } : value,
  };
}

function isWholeResult(value: unknown): value is CallToolResult {
  if (!isObject(value) || !Object.keys(value).every((key) => RESULT_KEYS.has(key))) return false;
  // An empty `content` alone may be somebody's data.
  const isBare = Array.isArray(value.content) && value.content.length === 0;
  return isBare ? 'structuredContent' in value || 'isError' in value : isContentList(value.content);
}

function isContentList(value: unknown): value is ContentBlock[] {
  return Array.isArray(value) && value.length > 0 && value.every(isContentBlock);
}

const BLOCK_FIELDS = new Map<unknown, { needs: string[]; allows?: string[] }>([
  ['text', { needs: ['text'] }],
  ['image', { needs: ['data', 'mimeType'] }],
  ['audio', { needs: ['data', 'mimeType'] }],
  ['resource', { needs: ['resource'] }],
  [
    'resource_link',
    { needs: ['uri', 'name'], allows: ['title', 'description', 'mimeType', 'size', 'icons'] },
  ],
]);

/** Strict, so that a user's data that merely has a `type` is sent whole, as data. */
function isContentBlock(value: unknown): value is ContentBlock {
  if (!isObject(value)) return false;
  const fields = BLOCK_FIELDS.get(value.type);
  if (!fields?.needs.every((key) => key in value)) return false;
  const known = ['type', 'annotations', '_meta', ...fields.needs, ...(fields.allows ?? [])];
  return Object.keys(value).every((key) => known.includes(key));
}
