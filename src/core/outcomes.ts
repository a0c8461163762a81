import type { CallToolResult } from '@modelcontextprotocol/server';
import { RequestError, ToolError } from './errors.ts';
import { isObject } from './json.ts';
import type { Method, Outcome, Result } from './service.ts';
import { didYouMean } from './suggest.ts';

const FAILURE_KEY = 'mcpwright/error';

export interface Failure {
  code: string;
  retryable: boolean;
}

export function done<M extends Method>(result: Result<M>): Outcome<M> {
  return { kind: 'done', result };
}

/** Answers a tool call with `error` as its result. Other methods have no failed result, so there it throws. */
export function fail<M extends Method>(method: M, error: ToolError): Outcome<M> {
  const result = failedResult(error);
  if (method === 'tools/call') return done<M>(result);
  throw new RequestError(error.message, { hint: error.hint, data: result._meta });
}

/** As `fail` for a `ToolError`. Any other error goes on up. */
export function failOrThrow<M extends Method>(method: M, error: unknown): Outcome<M> {
  if (error instanceof ToolError) return fail(method, error);
  throw error;
}

/** Some hosts show only the text, so structured content never goes without it. */
export function withText(result: CallToolResult): CallToolResult {
  if (result.structuredContent === undefined || result.content.length > 0) return result;
  return { ...result, content: [{ type: 'text', text: JSON.stringify(result.structuredContent) }] };
}

export function failedResult(error: ToolError): CallToolResult {
  const failure: Failure = { code: error.code, retryable: error.retryable };
  return {
    content: [{ type: 'text', text: error.explanation }],
    isError: true,
    _meta: { [FAILURE_KEY]: failure },
  };
}

/** Why a tool's result or a thrown error is a failure; `undefined` for a result that is not one. */
export function failureOf(subject: CallToolResult | Error): Failure | undefined {
  if (subject instanceof ToolError) return { code: subject.code, retryable: subject.retryable };
  if (!(subject instanceof Error) && !subject.isError) return undefined;
  const meta = subject instanceof Error ? Reflect.get(subject, 'data') : subject._meta;
  const stated = isObject(meta) && isObject(meta[FAILURE_KEY]) ? meta[FAILURE_KEY] : {};
  return {
    code: typeof stated.code === 'string' ? stated.code : 'failed',
    retryable: stated.retryable === true,
  };
}

export function notFound(
  kind: 'tool' | 'prompt' | 'resource',
  name: string,
  known: Iterable<string>,
): RequestError {
  return new RequestError(`Unknown ${kind} ${JSON.stringify(name.slice(0, 200))}.`, {
    hint: didYouMean(name, known) ?? `List the ${kind}s to see what there is.`,
    data: {
      ...(kind === 'resource' && { uri: name }),
      [FAILURE_KEY]: { code: `unknown_${kind}`, retryable: false },
    },
  });
}
