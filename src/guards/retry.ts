import { setTimeout as sleep } from 'node:timers/promises';
import type { CallToolResult } from '@modelcontextprotocol/server';
import { type Action, withDestination } from '../core/around.ts';
import { failureOf } from '../core/outcomes.ts';
import type { Middleware } from '../core/service.ts';
import type { RulesFor } from './policies.ts';
import { assertUnchanged } from './unchanged.ts';

const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 5000;

/** Tries again after a fault that may pass, where a second run does no more than the first. */
export function retry(rulesFor: RulesFor): Middleware {
  return withDestination(async (call, destination, inner) => {
    const { tool } = destination;
    const isRepeatable = call.method !== 'tools/call' || tool?.effect === 'read' || tool?.idempotent === true;
    const retries = isRepeatable ? rulesFor(destination).retries : 0;
    for (let attempt = 0; attempt < retries; attempt++) {
      try {
        const outcome = await inner.handle<Action>(call);
        if (outcome.kind === 'input' || !('isError' in outcome.result)) return outcome;
        if (!failureOf(outcome.result as CallToolResult)?.retryable) return outcome;
      } catch (error) {
        if (!(error instanceof Error && failureOf(error)?.retryable)) throw error;
      }
      // Jitter keeps calls that failed together from coming back together.
      const pause = Math.min(FIRST_PAUSE_MS * 2 ** attempt, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
      await sleep(pause, undefined, { signal: call.signal });
      await assertUnchanged(inner, call, destination);
    }
    return inner.handle<Action>(call);
  });
}
