import type { Tool } from '@modelcontextprotocol/server';
import { ToolError } from '../../core/errors.ts';
import { portableSchema } from '../../core/portable-schema.ts';
import { REQUEST_ID } from '../../core/request-id.ts';
import type { JsonSchema } from '../../core/schema.ts';
import type { ToolInfo } from '../../core/service.ts';

const MAX_ID_LENGTH = 256;

// Outer layers cache by the identity of a definition, so each gets the same copy every time.
const withId = new WeakMap<Tool, Tool>();
const withoutId = new WeakMap<Tool, Tool>();

export function hasOwnRequestId({ inputSchema }: Tool): boolean {
  const schema = inputSchema as JsonSchema;
  const isComposed = schema.$ref ?? schema.anyOf ?? schema.oneOf ?? schema.allOf;
  return (isComposed ? portableSchema(schema) : schema).properties?.requestId !== undefined;
}

/** A definition that says whether the tool is idempotent and, with `takesId`, offers `requestId`. */
export function publish(definition: Tool, { idempotent, effect }: ToolInfo, takesId: boolean): Tool {
  const { inputSchema, annotations } = definition;
  const idempotentHint = idempotent || effect === 'read';
  if (!takesId && annotations?.idempotentHint === idempotentHint) return definition;
  const known = takesId ? withId : withoutId;
  const published = known.get(definition) ?? {
    ...definition,
    annotations: { ...annotations, idempotentHint },
    inputSchema: takesId
      ? { ...inputSchema, properties: { ...inputSchema.properties, requestId: REQUEST_ID } }
      : inputSchema,
  };
  known.set(definition, published);
  return published;
}

/** Models send `null` or an empty string for an optional field that they do not use. */
export function readId(given: unknown): string | undefined {
  if (given === undefined || given === null || given === '') return undefined;
  if (Number.isSafeInteger(given)) return String(given);
  if (typeof given === 'string' && given.length <= MAX_ID_LENGTH) return given;
  throw new ToolError(`Invalid arguments. requestId: expected text of at most ${MAX_ID_LENGTH} characters.`, {
    hint: 'Nothing was done; correct it and try again.',
    code: 'invalid_arguments',
  });
}
