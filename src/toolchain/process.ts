import { ChildProcess } from 'node:child_process';
import type { Log } from '../core/log.ts';

const SIGNALS = ['SIGTERM', 'SIGINT', 'SIGHUP'] as const;

/** Makes this process a server's: it survives stray errors, stops on a signal, and takes its children along. */
export function ownProcess(log: Log, stop: () => void): void {
  process.on('unhandledRejection', (error) =>
    log.error('A promise was rejected and nothing handled it', { error }),
  );
  process.on('uncaughtException', (error) =>
    log.error('An exception was thrown outside any call', { error }),
  );
  // Logging a broken stderr to stderr would never end.
  process.stderr.on('error', () => {});
  for (const signal of SIGNALS) process.on(signal, stop);
  endChildrenOnExit();
}

/** A child that was started `detached` is meant to outlive us, or is ended by whoever started it. */
function endChildrenOnExit(): void {
  const children = new Set<ChildProcess>();
  const prototype = ChildProcess.prototype as ChildProcess & {
    spawn(options: { detached?: boolean }): unknown;
  };
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    if (!options.detached) {
      children.add(this);
      this.once('close', () => children.delete(this));
    }
    return spawn.call(this, options);
  };
  process.on('exit', () => {
    for (const child of children) child.kill('SIGKILL');
  });
}
