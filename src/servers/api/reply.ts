import { isUtf8 } from 'node:buffer';
import { ToolError } from '../../author/index.ts';
import { type HttpReply, isRead, MAY_HAVE_RUN } from '../http/client.ts';
import { whenToRetry } from '../http/retry.ts';
import { parseExact } from './exact-json.ts';
import { isJsonType } from './openapi.ts';

/** Those that say where the next page or the new thing is, or that a later call must quote. */
const USEFUL_HEADER = /^(location|link|etag|content-range|x-(total|next|page|pagination)[\w-]*)$/;
const MAX_MESSAGE_LENGTH = 2000;
/** Longer JSON stays text: a model reads it in pages anyway, and parsing it would hold up other calls. */
const MAX_PARSED_LENGTH = 500_000;
const NOT_VALID =
  'The service did not name the right character set, so each \ufffd stands for bytes that could not be read.';

interface ApiResult {
  status: number;
  headers?: Record<string, string>;
  body?: unknown;
  note?: string;
}

/** The result of a tool, or an error in the service's own words. */
export function readReply(reply: HttpReply, method: string, mask: (text: string) => string): ApiResult {
  const { status, body } = reply;
  const type = reply.headers['content-type'] ?? '';
  const decoded = textOf(body, type);
  const text = decoded && mask(decoded);
  // 303 is how a write says that it is done and where its result is.
  if (status >= 300 && status !== 303 && status !== 304)
    throw failure(reply, method, readable(text ?? '', type));

  const headers = Object.entries(reply.headers).flatMap(([name, value = '']) =>
    USEFUL_HEADER.test(name) ? [[name, mask(value)]] : [],
  );
  const content =
    text === undefined ? { contentType: type, base64: body.toString('base64') } : dataOf(text, type);
  return {
    status,
    ...(headers.length > 0 && { headers: Object.fromEntries(headers) }),
    ...(text?.includes('\ufffd') && !isUtf8(body) && { note: NOT_VALID }),
    ...(body.length > 0 && { body: content }),
  };
}

/** `undefined` for bytes that are no text. */
function textOf(body: Buffer, type: string): string | undefined {
  const [, charset] = /charset="?([\w-]+)/i.exec(type) ?? [];
  if (!charset && !isJsonType(type) && (!isUtf8(body) || body.includes(0))) return undefined;
  try {
    return new TextDecoder(charset).decode(body);
  } catch {
    return undefined;
  }
}

function dataOf(text: string, type: string): unknown {
  if (text.length > MAX_PARSED_LENGTH) return text;
  try {
    return isJsonType(type) || /^\s*[{[]/.test(text) ? parseExact(text) : text;
  } catch {
    return text;
  }
}

/** JSON is written again, so that escaped Chinese can be read; a gateway's error page loses its markup. */
function readable(text: string, type: string): string {
  const data = dataOf(text, type);
  const whole = (typeof data === 'string' ? data : JSON.stringify(data)).slice(0, 10 * MAX_MESSAGE_LENGTH);
  const plain = type.includes('html') ? whole.replace(/<(style|script).*?<\/\1>|<[^<>]*>/gis, ' ') : whole;
  return plain.replace(/\s+/g, ' ').trim().slice(0, MAX_MESSAGE_LENGTH);
}

function failure(reply: HttpReply, method: string, words: string): ToolError {
  const { status } = reply;
  const message = `The service answered HTTP ${status}${words ? `: ${words}` : '.'}`;
  const error = (code: string, hint: string): ToolError => new ToolError(message, { code, hint });
  if (status === 401 || status === 403) {
    return error('denied', "The server's credentials are missing, wrong or not enough. Tell the user.");
  }
  if (status === 404) return error('not_found', 'Check the ids in the arguments.');
  if (status === 429) return error('quota', whenToRetry(reply));
  if (status >= 400 && status < 500) return error('refused', 'Correct the request before trying again.');
  if (isRead(method)) return error('unavailable', whenToRetry(reply));
  return error(
    'outcome_unknown',
    status < 400 ? `A write does not follow this redirect. ${MAY_HAVE_RUN}` : MAY_HAVE_RUN,
  );
}
