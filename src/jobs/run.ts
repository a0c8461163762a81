import { setTimeout as sleep } from 'node:timers/promises';
import { createCall } from '../core/calls.ts';
import { INTERNAL_ERROR, messageOf, RequestError } from '../core/errors.ts';
import type { Log } from '../core/log.ts';
import type { Call, Progress, Service } from '../core/service.ts';
import type { Board } from './board.ts';
import { conclude, during, evenIfAbandoned, failWith, type Step } from './steps.ts';
import { type Row, workOf } from './table.ts';

const PROGRESS_PAUSE_MS = 250;
const RETRY_PAUSE_MS = 1000;

/** The call that a job makes. The audit log shows it under the job's id. */
export function callOf(row: Row): Call<'tools/call'> {
  const { params, client, prepared, ...options } = workOf(row);
  return createCall('tools/call', params, {
    ...options,
    client: { ...client, connection: row.id },
    job: { prepared },
  });
}

/** One round of a claimed job, from its call through the guards to its record. */
export class Run {
  readonly id: string;
  readonly turn: number;
  readonly ended: Promise<void>;
  readonly #board: Board;
  readonly #stopping = new AbortController();
  #unwritten: Progress | undefined;
  #isWriting = false;

  constructor(row: Row, stack: Service, board: Board, log: Log) {
    this.id = row.id;
    this.turn = row.turn;
    this.#board = board;
    this.ended = this.#perform(stack, {
      ...callOf(row),
      signal: this.#stopping.signal,
      progress: (update) => void this.#report(update),
      log: ({ level, data }) => log.debug('A job logged a message', { job: row.id, severity: level, data }),
    });
  }

  /** Aborts the handler. Whoever calls this sees to the record. */
  stop(): void {
    this.#stopping.abort();
  }

  async #perform(stack: Service, call: Call<'tools/call'>): Promise<void> {
    const step = await stack.handle(call).then(
      (outcome) => (outcome.kind === 'done' ? evenIfAbandoned : during)(this.turn, conclude(outcome)),
      (error: unknown) => during(this.turn, failure(error)),
    );
    // The work is done, so its result is held for as long as the store is down.
    while (!call.signal.aborted) {
      try {
        await this.#board.change(this.id, step);
        return;
      } catch (error) {
        this.#board.shrug(error);
        await sleep(RETRY_PAUSE_MS);
      }
    }
  }

  /** Writes the first report at once, and then only the latest after each pause. */
  async #report(update: Progress): Promise<void> {
    this.#unwritten = update;
    if (this.#isWriting) return;
    this.#isWriting = true;
    while (this.#unwritten) {
      const latest = this.#unwritten;
      this.#unwritten = undefined;
      await this.#board.records.report(this, latest).catch(this.#board.shrug);
      await sleep(PROGRESS_PAUSE_MS, undefined, { ref: false });
    }
    this.#isWriting = false;
  }
}

/** Faults have been contained by now, so the text is fit for the caller. */
function failure(error: unknown): Step {
  const { code, data } = error instanceof RequestError ? error : { code: INTERNAL_ERROR, data: undefined };
  return failWith({ code, message: messageOf(error), data });
}
