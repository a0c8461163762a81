import type { LimitFunction } from 'p-limit';

type Limiter = <T>(signal: AbortSignal, task: () => Promise<T>) => Promise<T>;

/** Runs so many tasks at once. One that is cancelled while it waits never starts. */
export function createLimiter(concurrency: number): Limiter {
  let limit: Promise<LimitFunction> | undefined;
  return async (signal, task) => {
    limit ??= import('p-limit').then(({ default: pLimit }) => pLimit(concurrency));
    return (await limit)(() => {
      signal.throwIfAborted();
      return task();
    });
  };
}
