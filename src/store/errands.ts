import { randomUUID } from 'node:crypto';
import type { Store } from './store.ts';

const BEAT_MS = 1000;
/** A process that has said nothing for this long is taken to be gone. */
const SILENCE_MS = 6000;

type Letter<Task, Report, Result> = { id: string; from: string } & (
  | { kind: 'hello' | 'cancel' | 'beat' }
  | { kind: 'task'; task: Task }
  | { kind: 'report'; report: Report }
  | { kind: 'result'; result: Result }
);
type Body<Each> = Each extends unknown ? Omit<Each, 'id' | 'from'> : never;

/** Runs a task in one named process on the store, with its reports and its cancellation. All of it is JSON. */
export class Errands<Task, Report, Result> {
  readonly #store: Store;
  readonly #self: string;
  readonly #perform: (task: Task, signal: AbortSignal, report: (report: Report) => void) => Promise<Result>;
  readonly #sent = new Map<string, (letter: Letter<Task, Report, Result>) => void>();
  readonly #running = new Map<string, AbortController>();
  readonly #closing = new AbortController();
  #listening: Promise<void> | undefined;

  /** `perform` must not reject. */
  constructor(
    store: Store,
    self: string,
    perform: (task: Task, signal: AbortSignal, report: (report: Report) => void) => Promise<Result>,
  ) {
    this.#store = store;
    this.#self = self;
    this.#perform = perform;
  }

  /** From here on, others can reach this process. */
  open(): Promise<void> {
    this.#listening ??= this.#store.listen(`errands ${this.#self}`, {
      signal: this.#closing.signal,
      onMessage: (letter: Letter<Task, Report, Result>) => this.#read(letter),
    });
    return this.#listening;
  }

  async isThere(process: string): Promise<boolean> {
    return (await this.#exchange(process, randomUUID(), { kind: 'hello' }, () => {})) !== undefined;
  }

  /** Gives nothing if the process falls silent, which leaves it unknown whether the task ran. */
  async send(
    to: string,
    task: Task,
    signal: AbortSignal,
    onReport: (report: Report) => void,
  ): Promise<Result | undefined> {
    signal.throwIfAborted();
    const id = randomUUID();
    const cancel = (): Promise<void> => this.#write(to, id, { kind: 'cancel' });
    signal.addEventListener('abort', cancel);
    try {
      return (await this.#exchange(to, id, { kind: 'task', task }, onReport))?.result;
    } finally {
      signal.removeEventListener('abort', cancel);
    }
  }

  close(): void {
    this.#closing.abort();
  }

  async #exchange(
    to: string,
    id: string,
    body: Body<Letter<Task, Report, Result>>,
    onReport: (report: Report) => void,
  ): Promise<{ result: Result } | undefined> {
    await this.open();
    const ending = new Promise<{ result: Result } | undefined>((resolve) => {
      const silence = setTimeout(() => resolve(undefined), SILENCE_MS).unref();
      this.#sent.set(id, (letter) => {
        silence.refresh();
        if (letter.kind === 'report') onReport(letter.report);
        if (letter.kind === 'result') resolve(letter);
      });
    });
    await this.#write(to, id, body);
    return ending.finally(() => this.#sent.delete(id));
  }

  #read(letter: Letter<Task, Report, Result>): void {
    const { id, from } = letter;
    if (letter.kind === 'hello') void this.#write(from, id, { kind: 'result', result: null as Result });
    else if (letter.kind === 'task') void this.#run(letter.task, from, id);
    else if (letter.kind === 'cancel') this.#running.get(id)?.abort();
    else this.#sent.get(id)?.(letter);
  }

  async #run(task: Task, from: string, id: string): Promise<void> {
    const cancel = new AbortController();
    this.#running.set(id, cancel);
    let lastWrite = Promise.resolve();
    const answer = (body: Body<Letter<Task, Report, Result>>): void => {
      lastWrite = lastWrite.then(() => this.#write(from, id, body));
    };
    const beat = setInterval(() => answer({ kind: 'beat' }), BEAT_MS).unref();
    const result = await this.#perform(task, cancel.signal, (report) => answer({ kind: 'report', report }));
    clearInterval(beat);
    this.#running.delete(id);
    answer({ kind: 'result', result });
  }

  /** A letter that is lost shows at the other end as silence. */
  #write(to: string, id: string, body: Body<Letter<Task, Report, Result>>): Promise<void> {
    return this.#store.publish(`errands ${to}`, { ...body, id, from: this.#self }).catch(() => {});
  }
}
