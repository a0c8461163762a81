import { APICallError } from '@ai-sdk/provider';
import { messageOf, ToolError } from '../../core/errors.ts';
import { backoff, retryAfter } from '../../core/http.ts';
import { isObject } from '../../core/json.ts';
import type { Model } from './providers.ts';

/** A change to the history that the API may then accept. */
export type Mending = 'shorten' | 'drop_images' | 'drop_reasoning';

interface Fault {
  /** What to report if nothing helps. */
  error: ToolError;
  /** What to try in turn, where the API may have refused the request for what is in it. */
  mendings: Mending[];
  /** How long to wait before the same request; `undefined` when that would not help. */
  pauseMs(attempt: number): number | undefined;
}

const MAX_QUOTED = 500;
const SPENT_CODE = /"(insufficient_quota|billing_error|Arrearage)"/;
// Anthropic and most compatible servers have no code for these two. A false match only costs a try.
const SPEND_CAP = /spend(ing)?[_ -](cap|limit)|usage limit|余额不足|欠费/i;
const TOO_LONG =
  /context[_ ](length|window|size|limit)|(prompt|input) is too long|range of input length|request too large/i;
/** After a 200, the status that an error's type stands for. */
const STATUS_OF_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
};

/** Reads what the provider's library threw: an HTTP error, an error within the stream, or a lost connection. */
export function readFault(thrown: unknown, model: Model): Fault {
  const details: Record<string, unknown> = isObject(thrown) ? thrown : {};
  const headers = (details.responseHeaders ?? {}) as Record<string, string>;
  const body = thrown instanceof Error ? String(details.responseBody ?? '') : JSON.stringify(thrown);
  const status = statusOf(details, body);
  const said = (!details.data && body && thrown instanceof Error ? body : undefined) ?? describe(thrown);
  const hidden = model.apiKey ? said.replaceAll(model.apiKey, '[key]') : said;
  const quoted = hidden.replace(/\s+/g, ' ').trim().slice(0, MAX_QUOTED);
  const wanted = Number(headers['retry-after-ms']) || retryAfter(headers);

  const isSpent = status === 402 || SPENT_CODE.test(body) || (status === 429 && SPEND_CAP.test(said));
  const isTooLong = status === 413 || body.includes('"context_length_exceeded"') || TOO_LONG.test(said);
  // llama.cpp refuses an image with a 500.
  const isOfContent = !isSpent && [400, 404, 422, 500].includes(status ?? 0);
  const isPermanent = isSpent || isTooLong || headers['x-should-retry'] === 'false';
  const isPassing = status === undefined || [408, 409, 429].includes(status) || status >= 500;

  const isUnreachable = status === undefined && APICallError.isInstance(thrown) && !thrown.statusCode;
  const verdict = isUnreachable ? 'cannot be reached' : status ? `answered ${status}` : 'failed';
  const error = new ToolError(`${model.label} ${verdict}: ${quoted}`, {
    hint: isSpent ? "Check the account's credit and limits." : hintFor(status, isUnreachable, wanted, model),
    code: isUnreachable ? 'unreachable' : 'model_error',
  });
  return {
    error,
    mendings: isTooLong ? ['shorten'] : isOfContent ? ['drop_reasoning', 'drop_images'] : [],
    pauseMs: (attempt) =>
      isPassing && !isPermanent ? Math.round(wanted ?? backoff(attempt + 1)) : undefined,
  };
}

function statusOf({ statusCode, code }: Record<string, unknown>, body: string): number | undefined {
  const stated = Number(statusCode ?? code);
  const typed = Object.entries(STATUS_OF_TYPE).find(([type]) => body.includes(`"${type}"`))?.[1];
  // The library reports an error in the first event of Anthropic's stream as a 500, whatever it is.
  if (stated >= 300 && stated < 600) return stated === 500 ? (typed ?? stated) : stated;
  return typed;
}

function describe(thrown: unknown): string {
  if (!isObject(thrown)) return String(thrown);
  const message = typeof thrown.message === 'string' ? thrown.message : JSON.stringify(thrown);
  const cause =
    thrown.cause instanceof Error ? messageOf(thrown.cause) || Reflect.get(thrown.cause, 'code') : '';
  return cause && !message.includes(cause) ? `${message} (${cause})` : message;
}

function hintFor(
  status: number | undefined,
  isUnreachable: boolean,
  wantedPause: number | undefined,
  model: Model,
): string | undefined {
  if (isUnreachable) return 'Check the base URL, that the server runs, and HTTPS_PROXY if you need a proxy.';
  if (status === 401 || status === 403) return model.keyHint;
  if (status === 404) return "Check the model's name and the base URL, which often ends in /v1.";
  if (status === undefined) return 'Try again, and check that the base URL is that of a model API.';
  if (status < 400) return 'Redirects are not followed. Check the base URL.';
  if (wantedPause) return `Try again in ${Math.ceil(wantedPause / 1000)} s.`;
  return status === 429 || status >= 500 ? 'Try again later.' : undefined;
}
