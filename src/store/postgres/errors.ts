import { messageOf, type ToolError } from '../../core/errors.ts';
import { storeError } from '../errors.ts';

function sqlState(cause: unknown): string | undefined {
  return cause instanceof Error && 'severity' in cause ? String(Reflect.get(cause, 'code')) : undefined;
}

/** For the log. A host name with several addresses fails with one error for each. */
export function reasonOf(cause: unknown): string {
  return cause instanceof AggregateError ? cause.errors.map(messageOf).join('; ') : messageOf(cause);
}

export function isFull(cause: unknown): boolean {
  return sqlState(cause) === '53300';
}

/** No connection could be made, so nothing was sent. */
export function cannotConnect(cause: unknown): ToolError {
  const state = sqlState(cause);
  if (state?.startsWith('28') || /^SASL:/.test(messageOf(cause))) {
    return storeError('refused the login', 'Check the user and the password in its URL.', { cause });
  }
  if (state === '3D000') {
    return storeError('has no database', 'Create the database that its URL names.', { cause });
  }
  if (isFull(cause)) {
    const hint = "Try again shortly, or raise PostgreSQL's max_connections.";
    return storeError('has no connection to spare', hint, { cause, retryable: true });
  }
  // A message that comes with a code may name the host, which callers are not told.
  const { code = messageOf(cause) } = cause as { code?: string };
  const hint = 'Try again shortly; service resumes by itself when PostgreSQL is back.';
  return storeError(`cannot be reached (${code})`, hint, { cause, retryable: true });
}

/** Whether a query failed because its connection ended. PostgreSQL's own refusals have a state. */
export function isConnectionLost(cause: unknown): boolean {
  return /^(08|57P|25P03)/.test(sqlState(cause) ?? '08');
}

/** Explains a failed query where the store is at fault, and not the query. */
export function explain(cause: unknown): unknown {
  if (isConnectionLost(cause)) {
    const hint = 'A change that was under way may or may not have been kept. Check shortly.';
    return storeError('stopped answering', hint, { cause, retryable: true });
  }
  const state = sqlState(cause) ?? '';
  if (/^(55P03|40P01|57014)/.test(state)) {
    return storeError('is locked by another process', 'Try again shortly.', { cause, retryable: true });
  }
  if (/^(53|58|25006)/.test(state)) {
    return storeError('cannot be written', 'Check that PostgreSQL has free space and is not a standby.', {
      cause,
    });
  }
  if (state === '42501') {
    const hint =
      'Its user must own the schema "mcpwright" (or the one in its URL), or be allowed to create it.';
    return storeError('refused access', hint, { cause });
  }
  return cause;
}
