import type { Background, Job } from '../core/jobs.ts';
import type { Log } from '../core/log.ts';
import type { Call, Outcome, Service } from '../core/service.ts';
import type { Store } from '../store/store.ts';
import { Board, kindOf } from './board.ts';
import { accepted } from './replies.ts';
import { answer, cancel, encodeWork, newId, type Step } from './steps.ts';
import { kindsOf, Worker } from './worker.ts';

/** The jobs of one service. `stack` is that service behind its guards, through which every job runs. */
export class Manager {
  readonly worker: Worker;
  readonly #board: Board;

  constructor(stack: Service, store: Store, log: Log) {
    this.#board = new Board(store, log, () => kindsOf(stack));
    this.worker = new Worker(stack, this.#board, log);
  }

  async accept(
    call: Call<'tools/call'>,
    background: Background,
    isIdempotent: boolean,
  ): Promise<Outcome<'tools/call'>> {
    const admission = await background.admit(call);
    if (admission.kind === 'input') return admission;
    const { params, caller, client, requestId } = call;
    const row = {
      id: newId(),
      caller: caller.id,
      kind: kindOf(background.kind),
      tool: params.name,
      idempotent: Number(isIdempotent),
      worker: this.worker.id,
      work: encodeWork({ params, caller, client, requestId, prepared: admission.prepared }),
    };
    await this.#board.add(row, () => {
      // Nobody would learn the id of a job whose call was given up.
      call.signal.throwIfAborted();
      call.onStart?.();
    });
    return { kind: 'done', result: accepted(row.id) };
  }

  async get(caller: string, id: string): Promise<Job | undefined> {
    const row = await this.#board.records.find(id, caller);
    return row && this.#board.present(row);
  }

  answer(caller: string, id: string, answers: Record<string, unknown>): Promise<Job | undefined> {
    return this.#change(caller, id, answer(answers));
  }

  cancel(caller: string, id: string): Promise<Job | undefined> {
    return this.#change(caller, id, cancel);
  }

  follow(caller: string, id: string, signal: AbortSignal): AsyncIterable<Job> {
    return this.#board.follow(caller, id, signal);
  }

  async close(): Promise<void> {
    await this.worker.close();
    await this.#board.close();
  }

  async #change(caller: string, id: string, step: Step): Promise<Job | undefined> {
    if (!(await this.#board.records.find(id, caller))) return undefined;
    const row = await this.#board.change(id, step);
    return row ? this.#board.present(row) : this.get(caller, id);
  }
}
