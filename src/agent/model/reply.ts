import type {
  LanguageModelV3CallOptions,
  LanguageModelV3FinishReason,
  LanguageModelV3StreamPart,
  LanguageModelV3ToolCall,
  LanguageModelV3Usage,
} from '@ai-sdk/provider';
import { isObject } from '../../core/json.ts';
import { MAX_MESSAGE_BYTES } from '../../core/limits.ts';
import { type Emit, Stop } from '../events.ts';
import type { Said } from '../history.ts';
import type { Model } from './providers.ts';

type Words = Exclude<Said, { type: 'tool-call' }>;
type WordsEvent = Extract<LanguageModelV3StreamPart, { type: `${'text' | 'reasoning'}-${string}` }>;

export interface Reply {
  /** In the order in which it came, which Anthropic checks. */
  content: (Words | LanguageModelV3ToolCall)[];
  finishReason: LanguageModelV3FinishReason;
  usage: LanguageModelV3Usage;
}

const REASONING_FIELDS = ['reasoning_content', 'reasoning'];

/** One request. It throws unless the reply arrives whole, so no call of a broken reply is ever run. */
export async function streamReply(
  model: Model,
  request: Pick<LanguageModelV3CallOptions, 'prompt' | 'tools' | 'abortSignal'>,
  emit: Emit,
): Promise<Reply> {
  const { stream } = await (await model.open()).doStream({
    ...request,
    ...model.settings(Boolean(request.tools?.length)),
    includeRawChunks: model.isChat && !model.reasoningField,
  });
  const content: Reply['content'] = [];
  const open = new Map<string, Words>();
  let length = 0;

  function addWords(event: WordsEvent): void {
    const type = event.type.startsWith('text') ? 'text' : 'reasoning';
    const key = `${type}:${event.id}`;
    const words: Words = open.get(key) ?? { type, text: '' };
    if (!open.has(key)) content.push(words);
    if (event.type.endsWith('-end')) open.delete(key);
    else open.set(key, words);
    if (event.providerMetadata) words.providerOptions = event.providerMetadata;
    if (!('delta' in event) || event.delta === '') return;
    words.text += event.delta;
    emit({ type, text: event.delta });
  }

  let finish: Omit<Reply, 'content'> | undefined;
  for await (const event of stream) {
    if ('delta' in event) length += event.delta.length;
    if (length > MAX_MESSAGE_BYTES) throw new Stop('cut_off', 'The reply does not come to an end.');
    if (event.type === 'error') throw event.error;
    if (event.type === 'finish') finish = event;
    else if (event.type === 'tool-call') content.push(event);
    else if (event.type === 'raw') model.reasoningField ??= reasoningFieldOf(event.rawValue);
    else if (/^(text|reasoning)-/.test(event.type)) addWords(event as WordsEvent);
  }
  if (!finish) throw new Error('The reply broke off before its end.');
  return { ...finish, content: content.filter((part) => part.type !== 'text' || part.text.trim() !== '') };
}

/** A server wants its reasoning back in the field in which it gave it. */
function reasoningFieldOf(chunk: unknown): string | undefined {
  const delta = isObject(chunk) && Array.isArray(chunk.choices) ? chunk.choices[0]?.delta : undefined;
  return REASONING_FIELDS.find((field) => typeof delta?.[field] === 'string');
}
