import { ToolError } from '../core/errors.ts';

/** How long a query waits for another process's lock. */
export const LOCK_LIMIT_MS = 15_000;

/** The store cannot be used. The message has no path, since callers see it; the log has the place. */
export function storeError(
  problem: string,
  hint: string,
  details: { cause?: unknown; retryable?: boolean } = {},
): ToolError {
  return new ToolError(`mcpwright's store ${problem}.`, { hint, code: 'store_unavailable', ...details });
}

/** SQLite's driver would cut the text there without a word, and PostgreSQL refuses it. */
export function refuseNul(parameters: readonly unknown[]): void {
  if (parameters.some((value) => typeof value === 'string' && value.includes('\0'))) {
    throw new ToolError('Text with a NUL character cannot be stored.', { hint: 'Remove it and try again.' });
  }
}
