import { ToolError } from '../../author/index.ts';
import { createLimiter } from '../outside/limiter.ts';
import type { Engine, Rows, Session, Statement } from './engine.ts';

const IDLE_MS = 60_000;

export interface Pool {
  /** Stops the statement in the engine when `signal` aborts or the time is up. */
  run(statement: Statement, signal: AbortSignal): Promise<Rows>;
  close(): Promise<void>;
}

export function createPool(
  engine: Engine,
  { concurrency, timeout }: { concurrency: number; timeout: number },
): Pool {
  const inTurn = createLimiter(concurrency);
  const idle: { session: Session; timer: NodeJS.Timeout }[] = [];
  const running = new Map<AbortController, Promise<unknown>>();

  async function take(): Promise<Session> {
    for (let entry = idle.pop(); entry; entry = idle.pop()) {
      clearTimeout(entry.timer);
      if (entry.session.isOpen()) return entry.session;
    }
    return engine.open();
  }

  async function runOnSession(statement: Statement, stop: AbortController): Promise<Rows> {
    const { signal } = stop;
    const session = await take();
    const timer = setTimeout(() => stop.abort(timedOut(timeout)), timeout);
    try {
      signal.throwIfAborted();
      return await new Promise((resolve, reject) => {
        signal.addEventListener('abort', () => reject(signal.reason));
        session.run(statement).then(resolve, reject);
      });
    } finally {
      clearTimeout(timer);
      if (signal.aborted) await session.close();
      else idle.push({ session, timer: setTimeout(() => session.close(), IDLE_MS).unref() });
    }
  }

  return {
    async run(statement, signal) {
      signal.throwIfAborted();
      const stop = new AbortController();
      const cancel = (): void => stop.abort(signal.reason);
      const result = inTurn(stop.signal, () => runOnSession(statement, stop));
      signal.addEventListener('abort', cancel);
      running.set(stop, result);
      return result.finally(() => {
        signal.removeEventListener('abort', cancel);
        running.delete(stop);
      });
    },
    async close() {
      const reason = new ToolError('The server is shutting down.', { code: 'cancelled' });
      for (const stop of running.keys()) stop.abort(reason);
      await Promise.allSettled(running.values());
      await Promise.all(idle.splice(0).map(({ session }) => session.close()));
    },
  };
}

function timedOut(timeout: number): ToolError {
  return new ToolError(`The query timed out after ${timeout / 1000} s and was stopped.`, {
    hint: 'Narrow it with WHERE, or use an indexed column.',
    code: 'timeout',
  });
}
