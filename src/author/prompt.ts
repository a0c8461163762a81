import type {
  ContentBlock,
  GetPromptResult,
  Icon,
  Prompt,
  PromptMessage,
} from '@modelcontextprotocol/server';
import { UsageError } from '../core/errors.ts';
import { toJson } from '../core/json.ts';
import type { JsonSchema, Schema } from '../core/schema.ts';
import type { Completer } from './completion.ts';
import type { Context } from './context.ts';
import { prepareInput } from './input.ts';
import type { Arguments } from './tool.ts';

/** Text and content blocks are the user's messages. */
export type PromptPart =
  string | ContentBlock | { role: PromptMessage['role']; content: string | ContentBlock };

export interface PromptOptions<I extends Schema | undefined> {
  description: string;
  input?: I;
  title?: string;
  icons?: Icon[];
  /** Suggestions for arguments. An enum completes by itself. */
  complete?: { [Name in keyof Arguments<I>]?: Completer };
  run(args: Arguments<I>, context: Context): PromptPart | PromptPart[] | Promise<PromptPart | PromptPart[]>;
}

/** A prompt whose types have been checked, ready for `server({ prompts })`. */
export interface PromptDefinition {
  readonly kind: 'prompt';
  prepare(name: string): PreparedPrompt;
}

export interface PreparedPrompt {
  definition: Prompt;
  completers: Map<string, Completer | undefined>;
  get(given: Record<string, string> | undefined, context: Context): Promise<GetPromptResult>;
}

export function prompt<I extends Schema | undefined = undefined>(
  options: PromptOptions<I>,
): PromptDefinition {
  return { kind: 'prompt', prepare: (name) => preparePrompt(options, name) };
}

function preparePrompt<I extends Schema | undefined>(
  options: PromptOptions<I>,
  name: string,
): PreparedPrompt {
  const { description, title, icons } = options;
  if (typeof options.run !== 'function') throw new UsageError(`The prompt "${name}" needs a run function.`);
  const input = prepareInput(options.input, `prompt "${name}"`);
  const { properties = {}, required = [] } = input.published;
  const fields = Object.entries(properties);
  const completers: Record<string, Completer | undefined> = options.complete ?? {};

  return {
    definition: {
      name,
      ...(title && { title }),
      description,
      arguments: fields.map(([key, field]) => ({
        name: key,
        ...describe(field),
        required: required.includes(key),
      })),
      ...(icons && { icons }),
    },
    completers: new Map(fields.map(([key, field]) => [key, completers[key] ?? field.enum?.map(String)])),
    async get(given = {}, context) {
      // Hosts send an empty string for an optional field that the user left blank.
      const filled = Object.entries(given).filter(([key, value]) => value !== '' || required.includes(key));
      const args = (await input.read(Object.fromEntries(filled))) as Arguments<I>;
      const parts = toJson([await options.run(args, context)].flat()) as PromptPart[];
      return { description, messages: parts.map(toMessage) };
    },
  };
}

/** A prompt's argument has no schema on the wire, so its choices go into the description. */
function describe(field: JsonSchema): { description?: string } {
  const description = [field.description, field.enum && `One of: ${field.enum.join(', ')}.`]
    .filter(Boolean)
    .join(' ');
  return description ? { description } : {};
}

function toMessage(part: PromptPart): PromptMessage {
  const { role, content } =
    typeof part === 'object' && 'role' in part ? part : { role: 'user' as const, content: part };
  return { role, content: typeof content === 'string' ? { type: 'text', text: content } : content };
}
