import type { LanguageModelV3ToolCall, LanguageModelV3ToolCallPart } from '@ai-sdk/provider';
import { ToolError } from '../core/errors.ts';
import { digest, isObject, toJson } from '../core/json.ts';
import { MAX_NAME_LENGTH } from '../core/names.ts';
import type { Toolbox } from './toolbox.ts';

const MAX_QUOTED = 200;

/** A call that the model has asked for. */
export interface WantedCall {
  /** As it goes back to the API, which refuses an illegal name or broken JSON in the history too. */
  part: LanguageModelV3ToolCallPart;
  name: string;
  arguments: Record<string, unknown> | string;
  /** The same for the same tool and arguments. */
  fingerprint: string;
  isRead: boolean;
  takesKey: boolean;
  /** Why it cannot be run. */
  problem?: ToolError | undefined;
}

export function readCall(
  { toolCallId, toolName, input, providerMetadata }: LanguageModelV3ToolCall,
  toolbox: Toolbox,
  isCutOff: boolean,
): WantedCall {
  const tool = toolbox.get(toolName);
  const { value, problem } = readArguments(input, isCutOff);
  const [own] = Object.values(providerMetadata ?? {});
  return {
    part: {
      type: 'tool-call',
      toolCallId,
      toolName: toolName.replace(/[^\w-]/g, '_').slice(0, MAX_NAME_LENGTH) || '_',
      input: value ?? {},
      // Behind any provider's name, the library looks for Gemini's signature under `google`.
      providerOptions: own?.thoughtSignature ? { ...providerMetadata, google: own } : providerMetadata,
    },
    name: tool?.name ?? toolName,
    arguments: value ?? input,
    fingerprint: digest([toolName, value ?? input]),
    isRead: tool?.isRead ?? false,
    takesKey: tool?.takesKey ?? false,
    problem,
  };
}

function readArguments(
  text: string,
  isCutOff: boolean,
): { value?: Record<string, unknown>; problem?: ToolError } {
  const refuse = (why: string, hint: string): { problem: ToolError } => ({
    problem: new ToolError(why, { hint: `Nothing was done. ${hint}`, code: 'invalid_arguments' }),
  });
  if (isCutOff)
    return refuse('Your reply reached its length limit within this call.', 'Send less at a time.');
  try {
    const value = toJson(JSON.parse(text.trim() || '{}') ?? {});
    if (isObject(value)) return { value };
    return refuse(`The arguments are not a JSON object: ${text.slice(0, MAX_QUOTED)}`, 'Send an object.');
  } catch (error) {
    const why = (error as Error).message;
    return refuse(
      `The arguments are not valid JSON (${why}): ${text.slice(0, MAX_QUOTED)}`,
      'Send the call again.',
    );
  }
}
