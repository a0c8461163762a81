import {
  isJSONRPCNotification,
  isJSONRPCRequest,
  isJSONRPCResponse,
  type JSONRPCMessage,
  type JSONRPCRequest,
  PROTOCOL_VERSION_META_KEY,
  type RequestId,
} from '@modelcontextprotocol/server';
import { INTERNAL_ERROR, INVALID_PARAMS, messageOf } from '../core/errors.ts';
import { isObject, toJson } from '../core/json.ts';
import { MAX_REPLY_BYTES, MiB } from '../core/limits.ts';
import { excessOf, idAtEnds, TOO_LARGE } from './excess.ts';

export const MODERN_REVISION = '2026-07-28';
export const LEGACY_REVISIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'];

const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const SERVER_ERROR = -32000;
export const HEADER_MISMATCH = -32020;
export const MISSING_CAPABILITY = -32021;
export const UNSUPPORTED_REVISION = -32022;

/** An error reply that the wire makes itself. Its id is `null` when the request's could not be read. */
export class Rejection {
  readonly jsonrpc = '2.0';
  readonly id: RequestId | null;
  readonly error: { code: number; message: string; data?: unknown };

  constructor(id: unknown, code: number, message: string, data?: unknown) {
    this.id = typeof id === 'string' || typeof id === 'number' ? id : null;
    this.error = { code, message, data };
  }
}

export type Outgoing = JSONRPCMessage | Rejection;

/** JSON within the limits, or the reply that refuses it. */
export function parse(text: string): unknown {
  const excess = excessOf(text);
  if (excess) return new Rejection(idAtEnds(text, text), INVALID_REQUEST, excess);
  try {
    // Trimming also removes the BOM that PowerShell puts in front of what it pipes.
    return JSON.parse(text.trimStart());
  } catch {
    return new Rejection(null, PARSE_ERROR, 'The message is not valid JSON.');
  }
}

/** The SDK drops a message that is not well formed, so it is refused here, before it gets there. */
export function check(value: unknown): JSONRPCMessage | Rejection {
  if (value instanceof Rejection || isJSONRPCRequest(value)) return value;
  if (isJSONRPCNotification(value) || isJSONRPCResponse(value)) return value;
  const { id, method, params } = isObject(value) ? value : ({} as Record<string, unknown>);
  // The id of a broken response is one of ours; echoing it would answer an unrelated request.
  const isResponse = isObject(value) && ('result' in value || 'error' in value);
  if (isObject(value) && isJSONRPCRequest({ ...value, params: {} }) && params !== undefined) {
    return new Rejection(
      id,
      INVALID_PARAMS,
      `The params of ${method} must be an object, with a valid _meta if any.`,
    );
  }
  const shape =
    'A request has "jsonrpc": "2.0", an id (text or a whole number), a method, and optional params.';
  return new Rejection(isResponse ? null : id, INVALID_REQUEST, `Not a JSON-RPC message. ${shape}`);
}

export function isRequest(message: JSONRPCMessage): message is JSONRPCRequest {
  return 'method' in message && 'id' in message;
}

/** The revision that a 2026-era message names; `undefined` for a 2025-era one. */
export function claimedRevision({ params }: { params?: unknown }): unknown {
  return isObject(params) && isObject(params._meta) ? params._meta[PROTOCOL_VERSION_META_KEY] : undefined;
}

export function tooLarge(head = '', tail = ''): Rejection {
  return new Rejection(idAtEnds(head, tail), INVALID_REQUEST, TOO_LARGE);
}

/** One line of JSON. A reply that cannot be sent becomes an error reply, so that no request goes unanswered. */
export function serialize(message: Outgoing): string {
  try {
    const text = stringify(message);
    if (text.length <= MAX_REPLY_BYTES / 3 || Buffer.byteLength(text) <= MAX_REPLY_BYTES) return text;
    throw new Error(
      `It is larger than ${MAX_REPLY_BYTES / MiB} MiB, which would disconnect clients. Ask for less.`,
    );
  } catch (error) {
    if ('method' in message) throw error;
    const problem = `The request ran, but its reply cannot be sent. ${messageOf(error)}`;
    return JSON.stringify(new Rejection(message.id, INTERNAL_ERROR, problem));
  }
}

function stringify(message: Outgoing): string {
  try {
    return JSON.stringify(message);
  } catch {
    return JSON.stringify(toJson(message));
  }
}
