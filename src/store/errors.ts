import { ToolError } from '../core/errors.ts';

/** The store cannot be used. The message has no path, since callers see it; the log has the place. */
export function storeError(
  problem: string,
  hint: string,
  details: { cause?: unknown; retryable?: boolean } = {},
): ToolError {
  return new ToolError(`mcpwright's store ${problem}.`, { hint, code: 'store_unavailable', ...details });
}
