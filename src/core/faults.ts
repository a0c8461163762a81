import { randomBytes } from 'node:crypto';
import { ExplainedError, INTERNAL_ERROR, RequestError, ToolError } from './errors.ts';
import type { Log } from './log.ts';
import { fail } from './outcomes.ts';
import { hidePaths } from './paths.ts';
import type { Call, Method, Middleware, Outcome } from './service.ts';

/** Logs an unexpected exception, and gives the error for the caller, which has only a reference to it. */
export function reportFault(log: Log, error: unknown, fields?: Record<string, unknown>): ToolError {
  const reference = randomBytes(4).toString('hex');
  log.error('Unexpected error', { reference, ...fields, error });
  return new ToolError(`The server hit an unexpected error (reference ${reference}).`, {
    hint: "The details are in the server's log under that reference. Tell the user.",
    code: 'internal',
  });
}

/** The outermost layer: the text of an unexpected exception never reaches a caller. */
export function containFaults(log: Log): Middleware {
  function contain<M extends Method>({ method, params, signal }: Call<M>, error: unknown): Outcome<M> {
    if (error instanceof RequestError) throw error;
    if (error instanceof ToolError) return fail(method, error);
    if (error instanceof ExplainedError) return fail(method, new ToolError(hidePaths(error.explanation)));
    if (signal.aborted) return fail(method, new ToolError('The call was cancelled.', { code: 'cancelled' }));
    const subject = Reflect.get(params, 'name') ?? Reflect.get(params, 'uri');
    const fault = reportFault(log, error, { method, subject });
    if (method === 'tools/call') return fail(method, fault);
    throw new RequestError(fault.explanation, { code: INTERNAL_ERROR });
  }

  return (inner) => ({
    ...inner,
    handle: (call) => inner.handle(call).catch((error) => contain(call, error)),
  });
}
