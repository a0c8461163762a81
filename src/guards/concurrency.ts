import { type ActionCall, aroundAction } from '../core/around.ts';
import { ToolError } from '../core/errors.ts';
import type { Middleware } from '../core/service.ts';
import type { Rules, RulesFor } from './policies.ts';

/** One server's running calls, and those that wait, first come first served. */
class Slots {
  readonly #waiting = new Set<() => void>();
  #running = 0;
  #limit = 0;

  /** Gives a promise only when the call has to wait. */
  take({ server, signal }: ActionCall, { concurrency, queue }: Rules): Promise<void> | undefined {
    signal.throwIfAborted();
    this.#limit = concurrency;
    this.#admit();
    if (this.#running < concurrency) {
      this.#running++;
      return undefined;
    }
    if (this.#waiting.size >= queue) {
      const load = `${this.#running} running, ${this.#waiting.size} waiting`;
      throw new ToolError(`The server "${server.name}" is busy and its queue is full (${load}).`, {
        hint: 'Nothing was done. Try again shortly, with fewer calls at once.',
        code: 'server_busy',
      });
    }
    return new Promise((resolve, reject) => {
      const enter = (): void => {
        signal.removeEventListener('abort', leave);
        resolve();
      };
      const leave = (): void => {
        this.#waiting.delete(enter);
        reject(signal.reason);
      };
      signal.addEventListener('abort', leave, { once: true });
      this.#waiting.add(enter);
    });
  }

  release(): void {
    this.#running--;
    this.#admit();
  }

  #admit(): void {
    for (const enter of this.#waiting) {
      if (this.#running >= this.#limit) return;
      this.#waiting.delete(enter);
      this.#running++;
      enter();
    }
  }
}

/** Bounds the calls that one server runs at once. Inside the timeout, it holds a slot until the work ends. */
export function concurrency(rulesFor: RulesFor): Middleware {
  const servers = new Map<string, Slots>();
  return aroundAction(async (call, next) => {
    const slots = servers.get(call.server.name) ?? new Slots();
    servers.set(call.server.name, slots);
    const turn = slots.take(call, rulesFor(call));
    if (turn) await turn;
    try {
      call.onStart?.();
      return await next();
    } finally {
      slots.release();
    }
  });
}
