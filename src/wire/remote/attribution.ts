import { setTimeout as sleep } from 'node:timers/promises';
import type { Action } from '../../core/around.ts';
import type { Call } from '../../core/service.ts';
import type { Flight } from './flight.ts';

/** A server need not stop a cancelled call, so for this long a question may still come from it. */
const ABANDONED_MS = 5 * 60_000;
const NARROWING_MS = 2000;
const TURN_MS = 20_000;
const POLL_MS = 20;

/**
 * On stdio, a server asks and logs without saying for which call. This works out whose it must be, and
 * says nobody's whenever it could be another caller's.
 */
export class Attribution {
  readonly #open: ReadonlyMap<number, Flight>;
  /** What has asked before. Such calls take turns, so that their questions can be told apart. */
  readonly #askers = new Set<string>();
  /** By caller: when its last cancelled call stops counting. */
  readonly #abandoned = new Map<string, number>();
  #firstCaller: string | undefined;
  #isShared = false;

  constructor(open: ReadonlyMap<number, Flight>) {
    this.#open = open;
  }

  started({ caller }: Call<Action>): void {
    this.#firstCaller ??= caller.id;
    this.#isShared ||= caller.id !== this.#firstCaller;
  }

  abandoned({ caller }: Call<Action>): void {
    for (const [id, until] of this.#abandoned) if (until < Date.now()) this.#abandoned.delete(id);
    this.#abandoned.set(caller.id, Date.now() + ABANDONED_MS);
  }

  /** Runs `launch` as soon as no other call that is known to ask is in the way. */
  inTurn<T>(call: Call<Action>, launch: () => T, since = Date.now()): T | Promise<T> {
    call.signal.throwIfAborted();
    if (this.#askers.size === 0 || !this.#askers.has(subjectOf(call)) || Date.now() - since > TURN_MS)
      return launch();
    const isInTheWay = ({ call: other, ticket }: Flight): boolean =>
      this.#askers.has(subjectOf(other)) && (!ticket || other.caller.id !== call.caller.id);
    if (![...this.#open.values()].some(isInTheWay)) return launch();
    return sleep(POLL_MS).then(() => this.inTurn(call, launch, since));
  }

  async askerOf(): Promise<Flight | undefined> {
    const all = [...this.#open.values()];
    const [first] = all;
    if (!first) return undefined;
    const subject = subjectOf(first.call);
    if (all.every(({ call }) => subjectOf(call) === subject)) this.#askers.add(subject);
    const { id } = first.call.caller;
    const isHaunted = [...this.#abandoned].some(([other, until]) => other !== id && until > Date.now());
    if (isHaunted || all.some(({ call }) => call.caller.id !== id)) return undefined;

    const running = all.filter(({ ticket }) => !ticket);
    let candidates = running.length > 0 ? running : all;
    // One caller may have several clients. The call that asked is the one that does not end meanwhile.
    for (const since = Date.now(); candidates.length > 1 && Date.now() - since < NARROWING_MS; ) {
      if (isOneClient(candidates)) break;
      await sleep(POLL_MS);
      const open = new Set(this.#open.values());
      candidates = candidates.filter((flight) => open.has(flight));
    }
    if (candidates.length === 1) return candidates[0];
    if (!isOneClient(candidates)) return undefined;
    return candidates.find(({ call }) => this.#askers.has(subjectOf(call))) ?? candidates.at(-1);
  }

  /** A line may be logged long after its call, so once there has been a second caller, none is passed on. */
  readerOfLog(): Flight | undefined {
    const all = [...this.#open.values()];
    return !this.#isShared && (all.length === 1 || isOneClient(all)) ? all.at(-1) : undefined;
  }
}

function isOneClient(flights: readonly Flight[]): boolean {
  return flights.every(({ call }) => call.client.connection === 'stdio');
}

function subjectOf({ method, params }: Call<Action>): string {
  return `${method} ${Reflect.get(params, 'name')}`;
}
