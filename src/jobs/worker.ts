import { randomUUID } from 'node:crypto';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '../core/log.ts';
import type { Service } from '../core/service.ts';
import { type Board, kindOf } from './board.ts';
import { callOf, Run } from './run.ts';
import { abandon, claim, during } from './steps.ts';
import type { Row } from './table.ts';

/** A quarter of a server's default concurrency, so that jobs leave room for ordinary calls. */
const MAX_RUNS = 16;
const RENEW_MS = 1000;
const SWEEP_MS = 2000;
const PRUNE_MS = 10 * 60_000;
/** How long an aborted handler gets to stop before its job is handed on. */
const STOP_LIMIT_MS = 1000;

export function kindsOf(service: Service): string[] {
  return (service.backgroundTools?.() ?? []).map(kindOf);
}

/** Runs this process's share of the jobs, and looks after those of a process that has died. */
export class Worker {
  readonly id = randomUUID();
  readonly #stack: Service;
  readonly #board: Board;
  readonly #log: Log;
  readonly #runs = new Set<Run>();
  readonly #closing = new AbortController();
  #shift: AbortSignal | undefined;
  #filling: Promise<void> | undefined;
  #mayHaveWork = false;
  #firstKind = 0;
  /** The lapsed leases that the last sweep saw. */
  #suspects = new Map<string, number>();

  constructor(stack: Service, board: Board, log: Log) {
    this.#stack = stack;
    this.#board = board;
    this.#log = log;
  }

  get isIdle(): boolean {
    return this.#runs.size === 0;
  }

  /** Takes on jobs until `shift` aborts. */
  start(shift: AbortSignal): void {
    this.#shift = shift;
    this.#board.listen(({ id, status }) => {
      if (status === 'queued') this.#wake();
      if (status === 'cancelled') for (const run of this.#runs) if (run.id === id) run.stop();
    });
    void this.#repeat(RENEW_MS, () => this.#renew());
    void this.#repeat(SWEEP_MS, () => this.#sweep());
    void this.#repeat(PRUNE_MS, async () => {
      while ((await this.#board.records.prune()) > 0) await sleep(RENEW_MS, undefined, { ref: false });
    });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#filling;
    const runs = [...this.#runs];
    if (runs.length === 0) return;
    for (const run of runs) run.stop();
    await Promise.race([Promise.all(runs.map(({ ended }) => ended)), sleep(STOP_LIMIT_MS)]);
    await Promise.all(
      runs.map(({ id, turn }) =>
        this.#board.change(id, during(turn, abandon('shutdown'))).catch(this.#board.shrug),
      ),
    );
  }

  get #room(): number {
    return this.#closing.signal.aborted || this.#shift?.aborted ? 0 : MAX_RUNS - this.#runs.size;
  }

  async #repeat(pause: number, chore: () => Promise<void>): Promise<void> {
    const { signal } = this.#closing;
    do await chore().catch(this.#board.shrug);
    while (await sleep(pause, true, { signal, ref: false }).catch(() => false));
  }

  /** Also how a cancellation reaches this process where the store carries no messages. */
  async #renew(): Promise<void> {
    const runs = [...this.#runs];
    if (runs.length === 0) return;
    const ids = runs.map(({ id }) => id);
    const held = await this.#board.records.renew(this.id, ids);
    for (const run of runs) if (!held.some(({ id, turn }) => id === run.id && turn === run.turn)) run.stop();
  }

  /**
   * A lease counts as lapsed only when two sweeps in a row find it unchanged. After a laptop's sleep or an
   * outage of the store, or with clocks that differ, a live process renews it in between.
   */
  async #sweep(): Promise<void> {
    const { records, queue, onlyFrom } = this.#board;
    const suspects = this.#suspects;
    this.#suspects = new Map();
    for (const { id, lease_until } of await records.lapsed()) {
      this.#suspects.set(id, lease_until);
      if (suspects.get(id) !== lease_until) continue;
      const row = await this.#board.change(id, (latest) =>
        latest.status === 'running' && latest.lease_until === lease_until
          ? abandon('crash')(latest)
          : undefined,
      );
      if (row) this.#log.warn("A job's process has gone", { job: id, tool: row.tool, status: row.status });
    }
    const kinds = kindsOf(this.#stack);
    if (this.#room === 0 || kinds.length === 0) return;
    for (const { kind, id } of await records.stranded(this.id, kinds, onlyFrom)) await queue.offer(kind, id);
    this.#wake();
  }

  #wake(): void {
    this.#mayHaveWork = true;
    this.#filling ??= this.#fill()
      .catch(this.#board.shrug)
      .then(() => {
        this.#filling = undefined;
        if (this.#mayHaveWork) this.#wake();
      });
  }

  async #fill(): Promise<void> {
    this.#mayHaveWork = false;
    const kinds = kindsOf(this.#stack);
    // Each kind goes first in turn, so that a flood of one does not hold up the others.
    const first = this.#firstKind++ % kinds.length;
    for (const kind of [...kinds.slice(first), ...kinds.slice(0, first)]) {
      if (this.#room === 0) return;
      for (const id of await this.#board.queue.take(kind, this.#room)) {
        this.#mayHaveWork = true;
        await this.#begin(id);
      }
    }
  }

  async #begin(id: string): Promise<void> {
    // Taking on a job with long arguments, or many jobs, must not keep "accepted" and other replies waiting.
    await setImmediate();
    const waiting = await this.#board.records.findQueued(id);
    if (!waiting || !(await this.#serves(waiting)) || this.#room === 0) return;
    const row = await this.#board.change(id, claim(this.id));
    if (!row) return;
    const run = new Run(row, this.#stack, this.#board, this.#log);
    this.#runs.add(run);
    void run.ended.then(() => {
      this.#runs.delete(run);
      this.#wake();
    });
  }

  /** Another process may list the same tool under another name, or withhold it from this caller. */
  async #serves(row: Row): Promise<boolean> {
    try {
      const { tool } = await this.#stack.locate(callOf(row));
      return tool?.background !== undefined && kindOf(tool.background.kind) === row.kind;
    } catch {
      return false;
    }
  }
}
