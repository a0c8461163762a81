import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import { isObject } from '../../core/json.ts';

// Each copy of a session numbers its questions from 0, so on the way out an id gets the copy's mark.

export function markQuestion(message: JSONRPCMessage, mark: string): JSONRPCMessage {
  if (!('method' in message)) return message;
  if ('id' in message) return { ...message, id: `${mark}:${message.id}` };
  if (message.method !== 'notifications/cancelled') return message;
  return { ...message, params: { ...message.params, requestId: `${mark}:${message.params?.requestId}` } };
}

export function isAnswerTo(message: unknown, mark: string): message is { id: string } {
  return isObject(message) && !('method' in message) && String(message.id).startsWith(`${mark}:`);
}

/** An answer to a question with this mark gets its first id back. Any other message stays as it is. */
export function unmarkAnswer(message: unknown, mark: string): unknown {
  return isAnswerTo(message, mark) ? { ...message, id: Number(message.id.slice(mark.length + 1)) } : message;
}
