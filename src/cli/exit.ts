import type { Failure } from '../core/outcomes.ts';

export const EXIT = { success: 0, failed: 1, usage: 2, unreachable: 3, interrupted: 130 } as const;

const WRONG_USAGE = ['invalid_arguments', 'unknown_tool', 'unknown_prompt', 'unknown_resource'];

export function exitCodeOf(failure: Failure | undefined): number {
  if (!failure) return EXIT.success;
  if (failure.code === 'unreachable') return EXIT.unreachable;
  return WRONG_USAGE.includes(failure.code) ? EXIT.usage : EXIT.failed;
}

/** Writes to the real stdout, also after `claimStdout` has sent everyone else's writes to stderr. */
export const writeStdout = process.stdout.write.bind(process.stdout);

/** A reader that has seen enough, as `head` has, is no error. */
export function ignoreClosedPipes(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error: NodeJS.ErrnoException) => {
      if (['EPIPE', 'EOF', 'ECONNRESET'].includes(error.code ?? '')) return;
      process.exitCode = EXIT.failed;
      if (stream === process.stdout) process.stderr.write(`error: The output was lost: ${error.message}\n`);
    });
  }
}

export async function exitWhenFlushed(): Promise<never> {
  await new Promise((resolve) => writeStdout('', resolve));
  await new Promise((resolve) => process.stderr.write('', resolve));
  await new Promise(setImmediate); // A failed write is reported a tick after its callback.
  process.exit();
}
