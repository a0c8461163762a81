import { ChangeQueue } from '../core/changes.ts';
import { messageOf } from '../core/errors.ts';
import { type Job, UNFINISHED } from '../core/jobs.ts';
import { digest } from '../core/json.ts';
import type { Log } from '../core/log.ts';
import type { Store } from '../store/store.ts';
import { originOfProcess } from './origin.ts';
import { createQueue, type Queue } from './queue.ts';
import { type NewRow, Records } from './records.ts';
import type { Step } from './steps.ts';
import { jobOf, type Row, type Summary } from './table.ts';

const TOPIC = 'jobs';
/** Progress is not announced, and on SQLite nothing is to other processes, so followers also look. */
const POLL_MS = 500;
const ELSEWHERE =
  'It runs only in a server that is started as the one that accepted it: with the same command, in the same folder and with the same variables. Tell the user to start that one, or cancel the job.';

type News = Pick<Row, 'id' | 'status'>;

interface Follower {
  revision: number;
  wake(): void;
}

export function kindOf(name: string): string {
  return digest(name).slice(0, 32);
}

/** Changes jobs, and sees that the queue and whoever waits hear of it. */
export class Board {
  readonly records: Records;
  readonly queue: Queue;
  readonly #store: Store;
  readonly #origin = originOfProcess();
  readonly #log: Log;
  readonly #kinds: () => string[];
  readonly #closing = new AbortController();
  readonly #followers = new Map<string, Set<Follower>>();
  #polling: NodeJS.Timeout | undefined;

  /** `kinds` gives those that this process serves. */
  constructor(store: Store, log: Log, kinds: () => string[]) {
    this.records = new Records(store);
    this.queue = createQueue(store, log);
    this.#store = store;
    this.#log = log;
    this.#kinds = kinds;
    this.listen(({ id }) => {
      for (const follower of this.#followers.get(id) ?? []) follower.wake();
    });
  }

  /** Whose jobs this process may run. On PostgreSQL anyone's: one schema is one deployment. */
  get onlyFrom(): string | undefined {
    return this.#store.engine === 'sqlite' ? this.#origin : undefined;
  }

  /** The job as its caller sees it from this process. */
  present(row: Summary): Job {
    const isElsewhere = row.status === 'queued' && !this.#mayRun(row);
    return isElsewhere ? { ...jobOf(row), progress: { progress: 0, message: ELSEWHERE } } : jobOf(row);
  }

  async add(given: Omit<NewRow, 'origin'>, onAdmitted: () => void): Promise<void> {
    const row = { ...given, origin: this.#origin };
    await this.queue.open(row.kind);
    await this.records.add(row, onAdmitted);
    await this.#announce({ ...row, status: 'queued' });
  }

  /** Gives the new row, or nothing if the step did not apply. */
  async change(id: string, step: Step): Promise<Row | undefined> {
    const row = await this.records.change(id, step);
    if (row) await this.#announce(row);
    return row;
  }

  listen(onMessage: (news: News) => void): void {
    this.#store.listen(TOPIC, { signal: this.#closing.signal, onMessage }).catch(this.shrug);
  }

  async *follow(caller: string, id: string, signal: AbortSignal): AsyncIterable<Job> {
    const changes = new ChangeQueue(signal);
    const follower: Follower = { revision: -1, wake: () => changes.push({ uri: id }) };
    const followers = this.#followers.get(id) ?? new Set();
    this.#followers.set(id, followers.add(follower));
    this.#polling ??= setTimeout(() => this.#poll(), POLL_MS).unref();
    try {
      follower.wake();
      for await (const _ of changes) {
        let row: Summary | undefined;
        try {
          row = await this.records.find(id, caller);
        } catch (error) {
          // The poll wakes it again once the store is back.
          this.shrug(error);
          continue;
        }
        if (!row) return;
        const isNew = row.revision !== follower.revision;
        follower.revision = row.revision;
        if (isNew) yield this.present(row);
        if (!UNFINISHED.includes(row.status)) return;
      }
    } finally {
      followers.delete(follower);
      if (followers.size === 0) this.#followers.delete(id);
    }
  }

  /** For work that is tried again by itself. The store logs its own outages. */
  readonly shrug = (error: unknown): void =>
    this.#log.debug('The jobs in the store could not be reached', { reason: messageOf(error) });

  async close(): Promise<void> {
    this.#closing.abort();
    this.records.close();
    await this.queue.close();
  }

  /** The record stands even if this fails: a worker finds a stranded job, and followers poll. */
  async #announce(row: Pick<Row, 'id' | 'kind' | 'origin' | 'status'>): Promise<void> {
    const { id, kind, status } = row;
    if (status === 'queued' && this.#mayRun(row) && this.#kinds().includes(kind))
      await this.queue.offer(kind, id).catch(this.shrug);
    await this.#store.publish(TOPIC, { id, status } satisfies News).catch(this.shrug);
  }

  #mayRun({ origin }: Pick<Row, 'origin'>): boolean {
    return origin === (this.onlyFrom ?? origin);
  }

  async #poll(): Promise<void> {
    const revisions = await this.records.revisions([...this.#followers.keys()]).catch(this.shrug);
    for (const [id, followers] of revisions ? this.#followers : []) {
      for (const follower of followers) if (revisions?.get(id) !== follower.revision) follower.wake();
    }
    if (this.#followers.size > 0 && !this.#closing.signal.aborted) this.#polling?.refresh();
    else this.#polling = undefined;
  }
}
