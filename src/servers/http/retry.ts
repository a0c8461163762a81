import type { HttpReply } from './client.ts';

const PASSING_FAULTS = new Set([408, 502, 503, 504]);
const FIRST_PAUSE_MS = 250;

export function backoff(attempt: number): number {
  return FIRST_PAUSE_MS * 2 ** attempt * (0.75 + Math.random() / 2);
}

/** How long to wait before asking again; `undefined` when that would not help. */
export function pauseAfter(reply: HttpReply, attempt: number): number | undefined {
  // A quota that names no time may last all day.
  if (reply.status === 429) return retryAfter(reply);
  return PASSING_FAULTS.has(reply.status) ? (retryAfter(reply) ?? backoff(attempt)) : undefined;
}

/** The next step for a caller who has been turned away for now. */
export function whenToRetry(reply: HttpReply): string {
  const pause = retryAfter(reply);
  return pause ? `Try again in ${Math.ceil(pause / 1000)} s.` : 'Try again later.';
}

function retryAfter({ headers }: HttpReply): number | undefined {
  const value = headers['retry-after'] ?? '';
  const pause = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(pause) ? undefined : Math.max(0, pause);
}
