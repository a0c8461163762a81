import type { LanguageModelV3Message, LanguageModelV3ToolResultOutput } from '@ai-sdk/provider';
import { type Part, textOf, textPart } from '../content.ts';
import type { CallResult, Entry, Said } from '../history.ts';
import type { Model } from './providers.ts';

type Message = LanguageModelV3Message;

const CACHED = { anthropic: { cacheControl: { type: 'ephemeral' } } };

/** The history as the provider's library takes it. */
export function toMessages(system: string, entries: readonly Entry[], model: Model): Message[] {
  const messages: Message[] = [{ role: 'system', content: system, providerOptions: CACHED }];
  // Some APIs refuse two user messages in a row.
  let unsent: Part[] = [];
  function sendUserParts(): void {
    if (unsent.length > 0) messages.push(userMessage(unsent));
    unsent = [];
  }

  for (const entry of entries) {
    if (entry.role === 'user') unsent.push(...entry.parts);
    else if (entry.said.some(({ type }) => type !== 'reasoning')) {
      sendUserParts();
      messages.push(assistantMessage(entry.said, model));
      if (entry.results.length > 0) messages.push(toolMessage(entry.results, model));
      unsent = entry.results.flatMap((result) => imagesToFollow(result, model));
    }
  }
  sendUserParts();
  const last = messages.at(-1);
  if (last) last.providerOptions = { ...last.providerOptions, ...CACHED };
  return messages;
}

/** Plain text goes as one string, which is all that some compatible servers read. */
function userMessage(parts: Part[]): Message {
  const content = parts.every(({ type }) => type === 'text') ? [textPart(textOf(parts, '\n\n'))] : parts;
  return {
    role: 'user',
    content: content.map((part) => (part.type === 'text' ? part : { ...part, type: 'file' })),
  };
}

/** The library would leave out empty reasoning, which DeepSeek needs, and knows only one name for the field. */
function assistantMessage(said: Said[], { isChat, reasoningField }: Model): Message {
  if (!isChat || !reasoningField) return { role: 'assistant', content: said };
  const reasoning = said.map((part) => (part.type === 'reasoning' ? part.text : '')).join('');
  return {
    role: 'assistant',
    content: said.filter(({ type }) => type !== 'reasoning'),
    providerOptions: { openaiCompatible: { [reasoningField]: reasoning } },
  };
}

function toolMessage(results: CallResult[], model: Model): Message {
  return {
    role: 'tool',
    content: results.map((result) => ({
      type: 'tool-result',
      toolCallId: result.id,
      toolName: result.name,
      output: outputOf(result, model),
    })),
  };
}

function outputOf({ parts, isError }: CallResult, { isChat }: Model): LanguageModelV3ToolResultOutput {
  const hasImages = parts.some(({ type }) => type === 'image');
  if (hasImages && !isChat && !isError) {
    const value = parts.map((part) =>
      part.type === 'text' ? part : { ...part, type: 'image-data' as const },
    );
    return { type: 'content', value };
  }
  const text = textOf(hasImages ? [...parts, textPart('[Its images follow the tool results.]')] : parts);
  // Chat Completions has no flag for an error.
  return isError
    ? { type: 'error-text', value: isChat ? `Error: ${text}` : text }
    : { type: 'text', value: text };
}

function imagesToFollow({ id, name, parts, isError }: CallResult, { isChat }: Model): Part[] {
  const images = isChat || isError ? parts.filter(({ type }) => type === 'image') : [];
  if (images.length === 0) return [];
  return [textPart(`[From the tool ${name} (call ${id}), not from the user:]`), ...images];
}
