import type { LanguageModelV3FunctionTool } from '@ai-sdk/provider';
import type { Tool } from '@modelcontextprotocol/server';
import { effectOf } from '../core/effects.ts';
import { isObject } from '../core/json.ts';
import { expose } from '../core/legal-names.ts';
import { portableSchema } from '../core/portable-schema.ts';
import { REQUEST_ID } from '../core/request-id.ts';
import type { JsonSchema } from '../core/schema.ts';

export interface OfferedTool {
  /** The name by which the service knows it. */
  name: string;
  isRead: boolean;
  /** Whether it has the idempotency guard's `requestId`, which the agent fills in and the model never sees. */
  takesKey: boolean;
  definition: LanguageModelV3FunctionTool;
}

/** By the names that the model is given. */
export type Toolbox = Map<string, OfferedTool>;

/** The tools, with names and schemas that every model API takes. */
export function offer(tools: readonly Tool[]): Toolbox {
  const legalNames = new Map<string, string>();
  expose(
    '',
    tools.map(({ name }) => name),
    legalNames,
  );
  return new Map(
    tools.map(({ name, title, description = title, inputSchema, annotations }) => {
      const { properties = {}, anyOf, allOf, ...schema } = portableSchema(inputSchema as JsonSchema);
      const { requestId, ...others } = properties;
      const takesKey = isObject(requestId) && requestId.description === REQUEST_ID.description;
      const legalName = legalNames.get(name) ?? name;
      const definition = {
        type: 'function',
        name: legalName,
        description,
        inputSchema: { ...schema, type: 'object', properties: takesKey ? others : properties },
      } as LanguageModelV3FunctionTool;
      return [legalName, { name, isRead: effectOf(annotations) === 'read', takesKey, definition }];
    }),
  );
}
