import { backoff, retryAfter } from '../../core/http.ts';
import type { HttpReply } from './client.ts';

const PASSING_FAULTS = new Set([408, 502, 503, 504]);

/** How long to wait before asking again; `undefined` when that would not help. */
export function pauseAfter(reply: HttpReply, attempt: number): number | undefined {
  // A quota that names no time may last all day.
  if (reply.status === 429) return retryAfter(reply.headers);
  return PASSING_FAULTS.has(reply.status) ? (retryAfter(reply.headers) ?? backoff(attempt)) : undefined;
}

/** The next step for a caller who has been turned away for now. */
export function whenToRetry(reply: HttpReply): string {
  const pause = retryAfter(reply.headers);
  return pause ? `Try again in ${Math.ceil(pause / 1000)} s.` : 'Try again later.';
}
