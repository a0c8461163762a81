import { type Action, withDestination } from '../core/around.ts';
import { ToolError } from '../core/errors.ts';
import { failOrThrow } from '../core/outcomes.ts';
import type { Destination, Middleware } from '../core/service.ts';
import { withDeadline } from './deadline.ts';
import type { RulesFor } from './policies.ts';

/** Stops a call that takes too long. A question ends the round, so waiting for the user never counts. */
export function timeout(rulesFor: RulesFor): Middleware {
  return withDestination((call, destination, inner) =>
    withDeadline(call, rulesFor(destination), inner.handle<Action>, (elapsed, hasStarted) =>
      explainTimeout(destination, elapsed, hasStarted),
    ).catch((error: unknown) => failOrThrow(call.method, error)),
  );
}

export function inSeconds(milliseconds: number): string {
  return `${Number((milliseconds / 1000).toPrecision(3))} s`;
}

function explainTimeout({ server, tool }: Destination, elapsed: number, hasStarted: boolean): ToolError {
  if (!hasStarted) {
    return new ToolError(
      `The server "${server.name}" is busy: the call timed out after waiting ${inSeconds(elapsed)} for its turn.`,
      {
        hint: 'Nothing was done. Try again later.',
        code: 'server_busy',
      },
    );
  }
  const message = `The call timed out after ${inSeconds(elapsed)} and was told to stop.`;
  if (!tool || tool.effect === 'read') {
    return new ToolError(message, {
      hint: 'Ask for less, or tell the user, who can raise "timeout" and "maxTimeout" in the policy.',
      code: 'timeout',
    });
  }
  return new ToolError(`${message} Its result is unknown: it may have taken effect.`, {
    hint: 'Check what happened before you call it again.',
    code: 'outcome_unknown',
  });
}
