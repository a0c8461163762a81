import { randomBytes } from 'node:crypto';
import { ExplainedError, INTERNAL_ERROR, RequestError, ToolError } from './errors.ts';
import type { Log } from './log.ts';
import { fail } from './outcomes.ts';
import { hidePaths } from './paths.ts';
import type { Middleware } from './service.ts';

/** The outermost layer: an unexpected exception goes to the log, and the caller gets only a reference to it. */
export function containFaults(log: Log): Middleware {
  return (inner) => ({
    ...inner,
    handle: (call) =>
      inner.handle(call).catch((error: unknown) => {
        if (error instanceof RequestError) throw error;
        if (error instanceof ToolError) return fail(call.method, error);
        if (error instanceof ExplainedError)
          return fail(call.method, new ToolError(hidePaths(error.explanation)));
        if (call.signal.aborted)
          return fail(call.method, new ToolError('The call was cancelled.', { code: 'cancelled' }));

        const reference = randomBytes(4).toString('hex');
        const subject = Reflect.get(call.params, 'name') ?? Reflect.get(call.params, 'uri');
        log.error('A handler failed unexpectedly', { reference, method: call.method, subject, error });
        const message = `The server hit an unexpected error (reference ${reference}).`;
        const hint = "The details are in the server's log under that reference. Tell the user.";
        if (call.method !== 'tools/call') throw new RequestError(message, { hint, code: INTERNAL_ERROR });
        return fail(call.method, new ToolError(message, { hint, code: 'internal' }));
      }),
  });
}
