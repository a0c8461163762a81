import type { InputRequest } from '@modelcontextprotocol/server';
import { digest, isObject, type Json, toJson } from './json.ts';
import type { Call, Method, NeedsInput } from './service.ts';

/** Marks the question keys of middleware, so that they never clash with an author's. */
export const MIDDLEWARE_PREFIX = 'mcpwright/';

/** What one layer carries from round to round. Only one layer asks in a round, so frames nest. */
type Frame = {
  /** Answers and `once` values so far. */
  kept?: Record<string, Json | undefined>;
  /** Set when this layer asked last; otherwise the answers belong to `inner`. */
  asked?: string[];
  inner?: Json | undefined;
};

/** Unwinds a handler that waits for an answer. */
class Paused extends Error {
  constructor() {
    super('The call is paused until the client answers. Do not catch this error.');
  }
}

/** One layer's view of one round of a call: what it has been told so far, and what it still has to ask. */
export class Round {
  readonly #prefix: string;
  readonly #frame: Frame | undefined;
  readonly #answers: Record<string, unknown> | undefined;
  #kept: Map<string, unknown> | undefined;
  #pending: Map<string, InputRequest> | undefined;
  #keysUsed: Set<string> | undefined;

  constructor(call: Call<Method>, prefix: string) {
    this.#prefix = prefix;
    this.#frame = isObject(call.resume) ? (call.resume as Frame) : undefined;
    this.#answers = call.answers;
    if (this.#frame?.kept) this.#kept = new Map(Object.entries(this.#frame.kept));
  }

  get isPaused(): boolean {
    return this.#pending !== undefined;
  }

  /** Without a name, a question is known by its content: one whose wording has changed is asked again. */
  keyFor(request: InputRequest, name: string | undefined): string {
    if (name !== undefined) return this.#prefix + name;
    this.#keysUsed ??= new Set();
    const stem = `${this.#prefix}q${digest(request).slice(0, 12)}`;
    let key = stem;
    for (let repeat = 2; this.#keysUsed.has(key); repeat++) key = `${stem}_${repeat}`;
    this.#keysUsed.add(key);
    return key;
  }

  answerTo(key: string): unknown {
    const earlier = this.#kept?.get(`answer:${key}`);
    if (earlier !== undefined) return earlier;
    // The protocol lets a client answer an author in advance. Middleware takes only answers it asked for.
    const isExpected = this.#frame ? this.#frame.asked?.includes(key) : this.#prefix === '';
    return isExpected && this.#answers && Object.hasOwn(this.#answers, key) ? this.#answers[key] : undefined;
  }

  accept(key: string, answer: unknown): void {
    this.#keep(`answer:${key}`, answer);
  }

  pause(key: string, request: InputRequest): never {
    this.#pending ??= new Map();
    this.#pending.set(key, request);
    throw new Paused();
  }

  /** Stops a handler that caught the pause from going on to change things. */
  assertRunning(): void {
    if (this.#pending) throw new Paused();
  }

  async once<T>(name: string, make: () => T | Promise<T>): Promise<T> {
    const key = `once:${name}`;
    if (!this.#kept?.has(key)) {
      this.assertRunning();
      this.#keep(key, toJson(await make()) ?? null);
    }
    return this.#kept?.get(key) as T;
  }

  /** This layer's own questions. Waits for those that were put side by side with the first. */
  async questions(): Promise<NeedsInput> {
    await new Promise(setImmediate);
    const requests = Object.fromEntries(this.#pending ?? []);
    return { kind: 'input', requests, resume: this.#save({ asked: Object.keys(requests) }) };
  }

  /** The call as the next layer should see it. */
  inward<C extends Call<Method>>(call: C): C {
    if (!this.#frame) return call;
    return { ...call, answers: this.#frame.asked ? undefined : this.#answers, resume: this.#frame.inner };
  }

  /** The next layer's questions, with this layer's frame around its state. */
  outward(input: NeedsInput): NeedsInput {
    return { ...input, resume: this.#save({ inner: input.resume }) };
  }

  #keep(key: string, value: unknown): void {
    this.#kept ??= new Map();
    this.#kept.set(key, value);
  }

  #save(frame: Frame): Frame {
    return this.#kept ? { ...frame, kept: Object.fromEntries(this.#kept) as Record<string, Json> } : frame;
  }
}
