import { randomUUID } from 'node:crypto';
import { type InputRequest, ProtocolError } from '@modelcontextprotocol/client';
import type { Action } from '../../core/around.ts';
import { INTERNAL_ERROR } from '../../core/errors.ts';
import type { Call, Outcome } from '../../core/service.ts';

interface Question {
  request: InputRequest;
  answer(value: unknown): void;
}

/**
 * One request to a server. A 2025-era server asks its questions while the request stays open, so here
 * they end a round, as they would in 2026, and the request is parked until the next round brings answers.
 */
export class Flight {
  /** The round that is waiting, or the last one while parked. */
  call: Call<Action>;
  /** Set while parked. Each is good for one round. */
  ticket: string | undefined;
  readonly #questions = new Map<string, Question>();
  #asked = 0;
  #ending: (() => Outcome<Action>) | undefined;
  #wake: (() => void) | undefined;

  constructor(call: Call<Action>) {
    this.call = call;
  }

  /** Takes the request's own outcome. */
  follow(request: Promise<Outcome<Action>>): void {
    const land = (ending: () => Outcome<Action>): void => {
      this.#ending = ending;
      this.#wake?.();
    };
    request.then(
      (outcome) => land(() => outcome),
      (error: unknown) =>
        land(() => {
          throw error;
        }),
    );
  }

  /** `withdrawn` aborts when the server stops waiting for the answer. */
  ask(request: InputRequest, withdrawn: AbortSignal): Promise<unknown> {
    const key = `q${++this.#asked}`;
    return new Promise((answer, reject) => {
      this.#questions.set(key, { request, answer });
      withdrawn.addEventListener('abort', () => {
        this.#questions.delete(key);
        reject(new ProtocolError(INTERNAL_ERROR, 'The question was withdrawn.'));
      });
      // Questions that were sent side by side travel together.
      setImmediate(() => this.#wake?.());
    });
  }

  /** Hands over this round's answers, and waits for the result or for further questions. */
  async round(call: Call<Action>): Promise<Outcome<Action>> {
    this.call = call;
    const answers = this.ticket ? call.answers : undefined;
    this.ticket = undefined;
    for (const [key, value] of Object.entries(answers ?? {})) {
      this.#questions.get(key)?.answer(value);
      this.#questions.delete(key);
    }
    while (!this.#ending && this.#questions.size === 0) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    if (this.#ending) return this.#ending();
    this.ticket = randomUUID();
    const requests = Object.fromEntries([...this.#questions].map(([key, { request }]) => [key, request]));
    return { kind: 'input', requests, resume: { ticket: this.ticket } };
  }
}
