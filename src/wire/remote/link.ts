import type { JSONRPCMessage, RequestId, Transport } from '@modelcontextprotocol/client';
import { INTERNAL_ERROR } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';

/** A Transport that can say why it closed. */
export interface Link extends Transport {
  readonly closeReason: string | undefined;
  /** Called as a message arrives on the stream of one call: with the `relatedRequestId` that it was sent with. */
  onRelated?: ((message: JSONRPCMessage, related: RequestId) => void) | undefined;
}

/** A failure before the server could have acted on the request. */
export class NotSent extends Error {
  readonly hint: string | undefined;

  constructor(message: string, hint?: string) {
    super(message);
    this.hint = hint;
  }
}

const LOST = { lostReply: true };

/** Stands in for a reply that will never come, which the SDK would wait for without end. */
export function lostReply(id: RequestId, reason: string): JSONRPCMessage {
  return { jsonrpc: '2.0', id, error: { code: INTERNAL_ERROR, message: reason, data: LOST } };
}

export function isLostReply(data: unknown): boolean {
  return isObject(data) && data.lostReply === true;
}
