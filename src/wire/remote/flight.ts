import { randomUUID } from 'node:crypto';
import { type InputRequest, ProtocolError } from '@modelcontextprotocol/client';
import type { Action } from '../../core/around.ts';
import { INTERNAL_ERROR } from '../../core/errors.ts';
import type { Call, Outcome } from '../../core/service.ts';

export type Ending = Outcome<Action> | { kind: 'failed'; error: unknown };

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
  #questions: Map<string, Question> | undefined;
  #asked = 0;
  #ending: Ending | undefined;
  #waiting: { resolve(outcome: Outcome<Action>): void; reject(error: unknown): void } | undefined;

  constructor(call: Call<Action>) {
    this.call = call;
  }

  /** Takes the request's own outcome. */
  end(ending: Ending): void {
    this.#ending = ending;
    this.#report();
  }

  /** `withdrawn` aborts when the server stops waiting for the answer. */
  ask(request: InputRequest, withdrawn: AbortSignal): Promise<unknown> {
    const key = `q${++this.#asked}`;
    return new Promise((answer, reject) => {
      this.#questions ??= new Map();
      this.#questions.set(key, { request, answer });
      withdrawn.addEventListener('abort', () => {
        this.#questions?.delete(key);
        reject(new ProtocolError(INTERNAL_ERROR, 'The question was withdrawn.'));
      });
      // Questions that were sent side by side travel together.
      setImmediate(() => this.#report());
    });
  }

  /** Hands over this round's answers, and waits for the result or for further questions. */
  round(call: Call<Action>): Promise<Outcome<Action>> {
    this.call = call;
    const answers = this.ticket ? call.answers : undefined;
    this.ticket = undefined;
    for (const key in answers) {
      this.#questions?.get(key)?.answer(answers[key]);
      this.#questions?.delete(key);
    }
    return new Promise((resolve, reject) => {
      this.#waiting = { resolve, reject };
      this.#report();
    });
  }

  /** Ends the round that is waiting, if there is anything to end it with. */
  #report(): void {
    const [waiting, ending, questions] = [this.#waiting, this.#ending, this.#questions];
    if (!waiting || !(ending || questions?.size)) return;
    this.#waiting = undefined;
    if (ending?.kind === 'failed') waiting.reject(ending.error);
    else if (ending) waiting.resolve(ending);
    else {
      this.ticket = randomUUID();
      const requests = Object.fromEntries([...(questions ?? [])].map(([key, { request }]) => [key, request]));
      waiting.resolve({ kind: 'input', requests, resume: { ticket: this.ticket } });
    }
  }
}
