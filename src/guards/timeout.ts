import { type Action, withDestination } from '../core/around.ts';
import { ToolError } from '../core/errors.ts';
import { MAX_TIMER_MS } from '../core/limits.ts';
import { failOrThrow } from '../core/outcomes.ts';
import type { Call, Destination, Method, Middleware } from '../core/service.ts';
import type { Rules, RulesFor } from './policies.ts';

/** `hasStarted` is false for a call that was still waiting for its turn. */
type Explain = (elapsed: number, hasStarted: boolean) => ToolError;

/** Stops a call that takes too long. A question ends the round, so waiting for the user never counts. */
export function timeout(rulesFor: RulesFor): Middleware {
  return withDestination((call, destination, inner) =>
    withDeadline(call, rulesFor(destination), inner.handle<Action>, (elapsed, hasStarted) =>
      explainTimeout(destination, elapsed, hasStarted),
    ).catch((error: unknown) => failOrThrow(call.method, error)),
  );
}

/** Aborts `work` and rejects when time is up. A cancelled call is still awaited, so its result is not lost. */
export function withDeadline<C extends Call<Method>, T>(
  call: C,
  rules: Pick<Rules, 'timeout' | 'maxTimeout'>,
  work: (call: C) => Promise<T>,
  explain: Explain,
): Promise<T> {
  return new Promise((resolve, reject) => {
    const controller = new AbortController();
    const cancel = (): void => controller.abort(call.signal.reason);
    let began = performance.now();
    let lastProgress = began;
    let hasStarted = false;
    let timer = setTimeout(check, Math.min(rules.timeout, MAX_TIMER_MS));

    function check(): void {
      const allowed = Math.min(lastProgress - began + rules.timeout, rules.maxTimeout);
      const remaining = began + allowed - performance.now();
      if (remaining > 0) {
        timer = setTimeout(check, Math.min(remaining, MAX_TIMER_MS));
        return;
      }
      const error = explain(allowed, hasStarted);
      fail(error);
      controller.abort(error);
    }

    function stop(): void {
      clearTimeout(timer);
      call.signal.removeEventListener('abort', cancel);
    }

    function fail(error: unknown): void {
      stop();
      reject(error);
    }

    if (call.signal.aborted) cancel();
    else call.signal.addEventListener('abort', cancel);
    const bounded: C = {
      ...call,
      signal: controller.signal,
      onStart() {
        // The time in the queue is not the work's own.
        if (!hasStarted) began = lastProgress = performance.now();
        hasStarted = true;
        call.onStart?.();
      },
      progress(update) {
        if (controller.signal.aborted) return;
        lastProgress = performance.now();
        call.progress(update);
      },
    };
    work(bounded).then((value) => {
      stop();
      resolve(value);
    }, fail);
  });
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
