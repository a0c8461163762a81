import type { ContentBlock } from '@modelcontextprotocol/server';
import { UsageError } from '../core/errors.ts';
import { partsOf, textOf, textPart } from './content.ts';
import type { Entry } from './history.ts';
import type { Requester } from './requester.ts';

/** Plain text, or any of these parts together. */
export type Message =
  | string
  | {
      text?: string | undefined;
      /** MCP content, such as an image. */
      content?: ContentBlock[] | undefined;
      /** The URIs of resources to read and send along. */
      attach?: string[] | undefined;
      /** One of the service's prompts. Its messages come first. */
      prompt?: { name: string; arguments?: Record<string, string> | undefined } | undefined;
    };

/** Fetches what a message refers to. The result starts and ends with the user, as the APIs require. */
export async function readTask(message: Message, { request }: Requester): Promise<Entry[]> {
  const {
    text = '',
    content = [],
    attach = [],
    prompt,
  } = typeof message === 'string' ? { text: message } : message;
  const entries: Entry[] = [];
  const add = (role: 'user' | 'assistant', blocks: ContentBlock[]): void => {
    const parts = partsOf(blocks);
    if (parts.length === 0) return;
    const isModel = role === 'assistant' && textOf(parts) !== '';
    if (isModel && entries.length === 0) entries.push({ role: 'user', parts: [textPart('Begin.')] });
    entries.push(
      isModel ? { role: 'model', said: [textPart(textOf(parts))], results: [] } : { role: 'user', parts },
    );
  };

  if (prompt)
    for (const each of (await request('prompts/get', prompt)).messages) add(each.role, [each.content]);
  for (const uri of attach) {
    const { contents } = await request('resources/read', { uri });
    add(
      'user',
      contents.map((resource) => ({ type: 'resource', resource })),
    );
  }
  add('user', [...content, textPart(text)]);
  if (entries.length === 0) throw new UsageError('The message is empty.');
  if (entries.at(-1)?.role === 'model') add('user', [textPart('Continue.')]);
  return entries;
}
