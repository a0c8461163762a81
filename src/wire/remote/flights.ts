import { setTimeout as sleep } from 'node:timers/promises';
import { type InputRequest, ProtocolError, type RequestOptions } from '@modelcontextprotocol/client';
import type { Action } from '../../core/around.ts';
import { abilityFor } from '../../core/ask.ts';
import { LOCAL_CALLER } from '../../core/calls.ts';
import { INTERNAL_ERROR } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { MAX_TIMER_MS } from '../../core/limits.ts';
import type { Call, LogEntry, Outcome } from '../../core/service.ts';
import { ABILITIES } from '../abilities.ts';
import { Attribution } from './attribution.ts';
import { Cancellation } from './cancellation.ts';
import { type Ending, Flight } from './flight.ts';
import type { Link } from './link.ts';
import { namesFolders } from './roots.ts';
import type { Upstream } from './upstream.ts';

const MAX_PARKED = 256;
const PARKED_MS = 10 * 60_000;
/** How long after the handshake a server's own first `roots/list` is expected. */
const OPENING_MS = 500;
/** Marks a message that came on one call's own stream. */
const RELATED_KEY = 'mcpwright/call';
const NO_ROOTS = { roots: [] };

interface Open {
  flight: Flight;
  cancel: Cancellation;
  expiry?: NodeJS.Timeout;
}

/** The open requests of one connection, and the server's questions and logs on their way to the right one. */
export class Flights {
  readonly #upstream: Upstream;
  readonly #open = new Map<number, Flight>();
  readonly #parked = new Map<string, Open>();
  readonly #attribution = new Attribution(this.#open);
  #lastId = 0;
  #opening: (() => Promise<unknown>) | undefined;
  /** A server may keep the roots that it is given in place of the operator's folders, for all its callers. */
  #takesRootsAsSettings: boolean;

  constructor(upstream: Upstream, link: Link) {
    this.#upstream = upstream;
    this.#takesRootsAsSettings = namesFolders(upstream.target);
    link.onRelated = (message, id) => {
      const { params } = message as { params?: Record<string, unknown> };
      const _meta = { ...(params?._meta as object), [RELATED_KEY]: id };
      Object.assign(message, { params: { ...params, _meta } });
    };
  }

  get isBusy(): boolean {
    return this.#open.size > 0;
  }

  /** Whether some caller is waiting for the server, as opposed to the server for a caller. */
  get isAwaited(): boolean {
    return [...this.#open.values()].some(({ ticket }) => !ticket);
  }

  /**
   * Some servers ask for roots as they start, and replace the operator's folders with the answer. A client
   * that could answer is held back briefly, so that such a request is never taken for a part of its call.
   */
  awaitOpeningQuestions(catchUp: () => Promise<unknown>): void {
    const end = Date.now() + OPENING_MS;
    let waiting: Promise<unknown> | undefined;
    this.#opening = () => {
      waiting ??= sleep(Math.max(0, end - Date.now()))
        .then(catchUp)
        .then(() => {
          this.#opening = undefined;
        });
      return waiting;
    };
  }

  async run(
    call: Call<Action>,
    send: (options: RequestOptions) => Promise<Outcome<Action>>,
  ): Promise<Outcome<Action>> {
    const ticket = isObject(call.resume) ? call.resume.ticket : undefined;
    if (this.#opening && call.client.can.roots && !this.#takesRootsAsSettings) await this.#opening();
    const turn =
      ticket === undefined
        ? this.#attribution.inTurn(call, () => this.#launch(call, send))
        : this.#unpark(String(ticket), call);
    const open = turn instanceof Promise ? await turn : turn;
    const abort = (): void => open.cancel.abort(call.signal.reason);
    if (call.signal.aborted) abort();
    call.signal.addEventListener('abort', abort);
    try {
      const outcome = await open.flight.round(call);
      if (open.flight.ticket) this.#park(open.flight.ticket, open);
      return outcome;
    } finally {
      call.signal.removeEventListener('abort', abort);
    }
  }

  /** Answers a request from the server. An error goes back to the server, which then fails its call. */
  async ask(given: InputRequest, withdrawn: AbortSignal): Promise<unknown> {
    const { [RELATED_KEY]: related, progressToken: _, ...meta } = given.params?._meta ?? {};
    const params = { ...given.params, _meta: Object.keys(meta).length > 0 ? meta : undefined };
    const request = { method: given.method, params } as InputRequest;
    const isRoots = request.method === 'roots/list';
    if (isRoots && related === undefined) {
      this.#takesRootsAsSettings ||= this.#open.size === 0;
      if (this.#takesRootsAsSettings || this.#opening) return NO_ROOTS;
    }
    const flight =
      related === undefined ? await this.#attribution.askerOf() : this.#open.get(Number(related));
    if (isRoots && related === undefined && flight?.call.caller.id !== LOCAL_CALLER.id) return NO_ROOTS;
    const ability = abilityFor(request);
    if (flight?.call.client.can[ability] && flight.call.method !== 'completion/complete') {
      if (this.#parked.size >= MAX_PARKED) throw refusal('Too many calls are waiting for an answer.');
      return flight.ask(request, withdrawn);
    }
    if (isRoots) return NO_ROOTS;
    if (flight) throw refusal(`The client is not able to ${ABILITIES[ability].need}.`);
    this.#upstream.log?.warn(
      'A question from the server was refused: it is not clear whose call it belongs to',
      { server: this.#upstream.name },
    );
    throw refusal(
      'The gateway cannot tell whose call this question belongs to, so it asked nobody. Try the call again.',
    );
  }

  log({ level, data, logger, _meta }: LogEntry & { _meta?: Record<string, unknown> }): void {
    const related = _meta?.[RELATED_KEY];
    const flight = related === undefined ? this.#attribution.readerOfLog() : this.#open.get(Number(related));
    const { log, name: server, secrets } = this.#upstream;
    if (flight && !flight.ticket) flight.call.log({ level, data, logger });
    else log?.debug(secrets.hide(JSON.stringify(data ?? null)), { server, logger });
  }

  #launch(call: Call<Action>, send: (options: RequestOptions) => Promise<Outcome<Action>>): Open {
    const id = ++this.#lastId;
    const flight = new Flight(call);
    const cancel = new Cancellation();
    this.#open.set(id, flight);
    this.#attribution.started(call);
    const request = send({
      relatedRequestId: id,
      signal: cancel.signal,
      // Time is the guards' concern. The SDK would give up after a minute.
      timeout: MAX_TIMER_MS,
      allowInputRequired: true,
      onprogress({ progress, total, message }) {
        if (!flight.ticket) flight.call.progress({ progress, total, message });
      },
    });
    const land = (ending: Ending): void => {
      this.#open.delete(id);
      if (cancel.aborted) this.#attribution.abandoned(flight.call);
      flight.end(ending);
    };
    request.then(land, (error: unknown) => land({ kind: 'failed', error }));
    return { flight, cancel };
  }

  #park(ticket: string, open: Open): void {
    this.#parked.set(ticket, open);
    open.expiry = setTimeout(() => {
      this.#parked.delete(ticket);
      open.cancel.abort('Nobody answered the question.');
    }, PARKED_MS).unref();
  }

  #unpark(ticket: string, call: Call<Action>): Open {
    const open = this.#parked.get(ticket);
    if (!open || open.flight.call.caller.id !== call.caller.id) {
      throw this.#upstream.lost(
        'the call that asked this question is no longer waiting for the answer',
        false,
      );
    }
    this.#parked.delete(ticket);
    clearTimeout(open.expiry);
    return open;
  }
}

function refusal(message: string): ProtocolError {
  return new ProtocolError(INTERNAL_ERROR, message);
}
