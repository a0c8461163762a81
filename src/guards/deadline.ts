import { MAX_TIMER_MS } from '../core/limits.ts';
import type { Call, Method, Progress } from '../core/service.ts';
import type { Rules } from './policies.ts';

type Limits = Pick<Rules, 'timeout' | 'maxTimeout'>;

/** `hasStarted` is false for a call that was still waiting for its turn. */
type Explain = (elapsed: number, hasStarted: boolean) => Error;

/** Aborts `work` and rejects when time is up. A cancelled call is still awaited, so its result is not lost. */
export function withDeadline<C extends Call<Method>, T>(
  call: C,
  limits: Limits,
  work: (call: C) => Promise<T>,
  explain: Explain,
): Promise<T> {
  return new Promise((resolve, reject) => {
    const deadline = new Deadline(call, limits, explain, reject);
    work(boundedBy(deadline, call)).then(
      (value) => {
        deadline.stop();
        resolve(value);
      },
      (error: unknown) => {
        deadline.stop();
        reject(error);
      },
    );
  });
}

const DEADLINE = Symbol('deadline');

// An own property, so that a copy of the call has it too. One getter serves all calls, or each would get a shape of its own.
const SIGNAL = {
  enumerable: true,
  get(this: { [DEADLINE]: Deadline }): AbortSignal {
    return this[DEADLINE].signal;
  },
};

function boundedBy<C extends Call<Method>>(deadline: Deadline, call: C): C {
  const bounded = { [DEADLINE]: deadline } as unknown as C;
  for (const key in call) if (key !== 'signal') bounded[key] = call[key];
  bounded.onStart = () => deadline.start();
  bounded.progress = (update) => deadline.progress(update);
  return Object.defineProperty(bounded, 'signal', SIGNAL);
}

class Deadline {
  readonly #call: Call<Method>;
  readonly #limits: Limits;
  readonly #explain: Explain;
  readonly #onExpiry: (error: Error) => void;
  #timer: NodeJS.Timeout | undefined;
  #controller: AbortController | undefined;
  #cancel: (() => void) | undefined;
  #began = performance.now();
  #lastProgress = this.#began;
  #hasStarted = false;

  constructor(call: Call<Method>, limits: Limits, explain: Explain, onExpiry: (error: Error) => void) {
    this.#call = call;
    this.#limits = limits;
    this.#explain = explain;
    this.#onExpiry = onExpiry;
    this.#checkIn(limits.timeout);
  }

  /** Made on first use: most handlers never look at it, and on Node 20 it is the dearest part of a call's guards. */
  get signal(): AbortSignal {
    if (this.#controller) return this.#controller.signal;
    const controller = new AbortController();
    const { signal } = this.#call;
    this.#controller = controller;
    this.#cancel = () => controller.abort(signal.reason);
    if (signal.aborted) this.#cancel();
    else if (this.#timer) signal.addEventListener('abort', this.#cancel);
    return controller.signal;
  }

  start(): void {
    this.#latestSignal.throwIfAborted();
    // The time in the queue is not the work's own.
    if (!this.#hasStarted) this.#began = this.#lastProgress = performance.now();
    this.#hasStarted = true;
    this.#call.onStart?.();
  }

  progress(update: Progress): void {
    if (this.#latestSignal.aborted) return;
    this.#lastProgress = performance.now();
    this.#call.progress(update);
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#cancel) this.#call.signal.removeEventListener('abort', this.#cancel);
  }

  /** Says what `signal` would, without making it. */
  get #latestSignal(): AbortSignal {
    return (this.#controller ?? this.#call).signal;
  }

  #checkIn(delay: number): void {
    this.#timer = setTimeout(() => this.#check(), Math.min(delay, MAX_TIMER_MS));
  }

  #check(): void {
    const { timeout, maxTimeout } = this.#limits;
    const allowed = Math.min(this.#lastProgress - this.#began + timeout, maxTimeout);
    const remaining = this.#began + allowed - performance.now();
    if (remaining > 0) {
      this.#checkIn(remaining);
      return;
    }
    const error = this.#explain(allowed, this.#hasStarted);
    this.stop();
    this.#onExpiry(error);
    this.#controller ??= new AbortController();
    this.#controller.abort(error);
  }
}
