import { messageOf, ToolError } from '../../core/errors.ts';

const MAX_MESSAGE_LENGTH = 1000;

export function queryError(message: string, hint?: string): ToolError {
  return new ToolError(`The query failed: ${message.slice(0, MAX_MESSAGE_LENGTH).replace(/\.?$/, '.')}`, {
    hint: hint ?? 'list_tables and describe_table show what there is to query.',
    code: 'query_failed',
  });
}

export function readOnlyError(reason: string): ToolError {
  return new ToolError(`The database is read-only: ${reason.replace(/\.?$/, '.')}`, {
    hint: 'Nothing was changed. Send one query, such as a SELECT.',
    code: 'read_only',
  });
}

export function notAllowed(what: string): ToolError {
  return new ToolError(`${what} is not allowed: this server may query only some tables.`, {
    hint: 'list_tables shows them.',
    code: 'not_allowed',
  });
}

export function unsafeRole(role: string, power: string, safeRoleSql: string[]): ToolError {
  return new ToolError(
    `The database role "${role}" is refused: it ${power}, which read-only mode does not stop.`,
    {
      hint: `Have an administrator run this, and put the new role in the url:\n${safeRoleSql.join('\n')}`,
      code: 'unsafe_role',
    },
  );
}

export function cannotConnect(cause: unknown): ToolError {
  // A host with several addresses fails with an AggregateError, which has no message.
  const reason = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
  return new ToolError(`Cannot open the database: ${reason}.`, {
    hint: 'Check the url in the config, and that the database is there.',
    code: 'connection_failed',
  });
}

export function connectionLost(): ToolError {
  return new ToolError('The connection to the database was lost.', {
    hint: 'Try again.',
    code: 'connection_failed',
    retryable: true,
  });
}

export function rowTooLarge(): ToolError {
  return new ToolError('One row of the result is too large to send.', {
    hint: 'Select fewer columns, or part of a long value with substr().',
    code: 'too_large',
  });
}
