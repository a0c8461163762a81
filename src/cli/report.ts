import { inspect } from 'node:util';
import { ExplainedError, UsageError } from '../core/errors.ts';
import { failureOf } from '../core/outcomes.ts';
import { EXIT, exitCodeOf } from './exit.ts';
import { noteError } from './output.ts';

/** Prints an error and gives the exit code for it. Only a fault shows its stack. */
export function reportError(error: unknown): number {
  if (error instanceof ExplainedError) {
    noteError([error.message, error.hint].filter(Boolean).join('\n'));
    return error instanceof UsageError ? EXIT.usage : exitCodeOf(failureOf(error));
  }
  const isFromSystem = error instanceof Error && 'syscall' in error;
  noteError(isFromSystem ? error.message : inspect(error));
  return EXIT.failed;
}
