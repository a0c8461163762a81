import { type Action, withDestination } from '../core/around.ts';
import { ToolError } from '../core/errors.ts';
import { failOrThrow } from '../core/outcomes.ts';
import type { Middleware } from '../core/service.ts';
import type { Rules, RulesFor } from './policies.ts';
import { assertUnchanged } from './unchanged.ts';

/** One server's running calls, and those that wait, first come first served. */
class Slots {
  readonly #server: string;
  readonly #waiting = new Set<() => void>();
  #running = 0;
  #limit = 0;

  constructor(server: string) {
    this.#server = server;
  }

  /** Gives a promise only when the call has to wait. */
  take(call: { signal: AbortSignal }, { concurrency, queue }: Rules): Promise<void> | undefined {
    this.#limit = concurrency;
    this.#admit();
    if (this.#running < concurrency) {
      this.#running++;
      return undefined;
    }
    if (this.#waiting.size >= queue) {
      const load = `${this.#running} running, ${this.#waiting.size} waiting`;
      throw new ToolError(`The server "${this.#server}" is busy and its queue is full (${load}).`, {
        hint: 'Nothing was done. Try again shortly, with fewer calls at once.',
        code: 'server_busy',
      });
    }
    const { signal } = call;
    signal.throwIfAborted();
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
  return withDestination(async (call, destination, inner) => {
    const { name } = destination.server;
    if (!servers.has(name)) servers.set(name, new Slots(name));
    const slots = servers.get(name) as Slots;
    let hasSlot = false;
    try {
      const turn = slots.take(call, rulesFor(destination));
      if (turn) await turn;
      hasSlot = true;
      if (turn) await assertUnchanged(inner, call, destination);
      call.onStart?.();
      return await inner.handle<Action>(call);
    } catch (error) {
      return failOrThrow(call.method, error);
    } finally {
      if (hasSlot) slots.release();
    }
  });
}
