/**
 * The part of an `AbortSignal` that the SDK uses for a request. A request outlives each round's own signal, and on
 * Node 20 a real one for it costs more than all the routing of a call.
 */
export class Cancellation {
  aborted = false;
  reason: unknown;
  #listener: (() => void) | undefined;

  get signal(): AbortSignal {
    return this as unknown as AbortSignal;
  }

  addEventListener(_: 'abort', listener: () => void): void {
    this.#listener = listener;
  }

  removeEventListener(): void {
    this.#listener = undefined;
  }

  abort(reason: unknown): void {
    if (this.aborted) return;
    this.aborted = true;
    this.reason = reason;
    this.#listener?.();
  }
}
