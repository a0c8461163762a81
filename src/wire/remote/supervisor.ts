import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, ToolError } from '../../core/errors.ts';
import type { ServerStatus } from '../../core/supervised.ts';
import type { Dialect } from './catalog.ts';
import type { Connection } from './connection.ts';
import type { Upstream } from './upstream.ts';

/** After this many failures in a row, calls are refused at once in place of waiting for a restart. */
const BREAKER_FAILURES = 5;
const LONGEST_PAUSE_MS = 60_000;
/** A server that has run this long before it crashes is not in a loop. */
const STABLE_MS = 30_000;
const UNASKED_ATTEMPTS = 8;

interface Duties {
  dialect(): Dialect | undefined;
  /** Runs on each new connection before any call does. */
  prepare(connection: Connection): Promise<void>;
  /** Whether somebody is waiting for news from the server, so that it should come back unasked. */
  isWanted(): boolean;
}

/** Keeps at most one connection to a server: starts it on demand, and again after a pause when it fails. */
export class Supervisor {
  readonly #upstream: Upstream;
  readonly #duties: Duties;
  readonly #closed = new AbortController();
  readonly #ending = new Set<Promise<unknown>>();
  #connection: Connection | undefined;
  #starting: Promise<Connection> | undefined;
  #checking: Promise<void> | undefined;
  #comeback: NodeJS.Timeout | undefined;
  #failure: { error: ToolError; retryAt: number; refusesCalls: boolean } | undefined;
  #failuresInARow = 0;
  #crashes = 0;
  #lastError: string | undefined;

  constructor(upstream: Upstream, duties: Duties) {
    this.#upstream = upstream;
    this.#duties = duties;
  }

  /** The connection, if it can take a call at once. */
  get ready(): Connection | undefined {
    return this.#checking || this.#connection?.closeReason ? undefined : this.#connection;
  }

  async connection(): Promise<Connection> {
    await this.#checking;
    if (this.#connection?.closeReason) this.#lose(this.#connection);
    if (this.#connection) return this.#connection;
    if (this.#closed.signal.aborted)
      throw this.#upstream.unreachable('it has been closed', 'List the tools again.');
    const failure = this.#failure;
    if (!this.#starting && failure?.refusesCalls && failure.retryAt > Date.now()) {
      const seconds = Math.ceil((failure.retryAt - Date.now()) / 1000);
      const hint = `${failure.error.hint} It is tried again in ${seconds} s.`;
      throw new ToolError(failure.error.message, { hint, code: 'unreachable' });
    }
    this.#starting ??= this.#start().finally(() => {
      this.#starting = undefined;
    });
    return this.#starting;
  }

  answered(): void {
    this.#failuresInARow = 0;
  }

  /** After a timeout. New calls wait for the verdict, so that none is lost with a frozen server. */
  suspect(connection: Connection): void {
    if (connection !== this.#connection) return;
    this.#checking ??= connection.endIfFrozen().finally(() => {
      this.#checking = undefined;
    });
  }

  /** Ends the connection on purpose. The next call makes another. */
  stop(): void {
    const connection = this.#connection;
    this.#connection = undefined;
    if (connection) this.#track(connection.close());
  }

  async close(): Promise<void> {
    this.#closed.abort();
    clearTimeout(this.#comeback);
    await this.#starting?.catch(() => {});
    this.stop();
    await Promise.all(this.#ending);
  }

  status(): ServerStatus {
    const crashes = this.#crashes || undefined;
    if (this.#connection) return { state: 'running', crashes, lastError: this.#lastError };
    const error = this.#failure?.error.explanation;
    if (this.#starting && !this.#failure?.refusesCalls) return { state: 'starting', crashes, error };
    if (!this.#failure) return { state: 'idle', crashes, lastError: this.#lastError };
    return { state: 'failed', crashes, error, retryAt: new Date(this.#failure.retryAt).toISOString() };
  }

  async #start(): Promise<Connection> {
    const { signal } = this.#closed;
    const { log, name: server } = this.#upstream;
    let connection: Connection | undefined;
    const abandon = (): void => void connection?.close();
    signal.addEventListener('abort', abandon);
    try {
      // The last child may still hold a port or a lock.
      await Promise.all(this.#ending);
      if (this.#failure) await sleep(Math.max(0, this.#failure.retryAt - Date.now()), undefined, { signal });
      const { connect } = await import('./connect.ts');
      connection = await connect(this.#upstream, this.#duties.dialect(), signal);
      await this.#duties.prepare(connection);
      return this.#adopt(connection);
    } catch (cause) {
      await connection?.close();
      const error = this.#asUnreachable(cause);
      if (signal.aborted) throw error;
      log?.warn('The server could not be started', { server, reason: error.explanation });
      this.#fail(error, true);
      throw error;
    } finally {
      signal.removeEventListener('abort', abandon);
    }
  }

  #adopt(connection: Connection): Connection {
    this.#connection = connection;
    this.#failure = undefined;
    const stable = setTimeout(() => this.answered(), STABLE_MS).unref();
    connection.onClose = () => {
      clearTimeout(stable);
      this.#lose(connection);
    };
    this.#upstream.log?.debug('The server is ready', {
      server: this.#upstream.name,
      protocol: connection.greeting.protocol,
    });
    return connection;
  }

  #lose(connection: Connection): void {
    if (connection !== this.#connection) return;
    this.#connection = undefined;
    this.#crashes++;
    const reason = connection.closeReason ?? 'it closed the connection';
    this.#upstream.log?.warn('The server stopped', { server: this.#upstream.name, reason });
    this.#fail(this.#upstream.unreachable(reason, 'It is restarted when it is next needed.'), false);
  }

  #fail(error: ToolError, whileStarting: boolean): void {
    const count = ++this.#failuresInARow;
    const refusesCalls = whileStarting || count >= BREAKER_FAILURES;
    const pause = Math.min(
      refusesCalls ? 500 * 2 ** (count - 1) : 50 * (2 ** (count - 1) - 1),
      LONGEST_PAUSE_MS,
    );
    this.#failure = { error, refusesCalls, retryAt: Date.now() + pause };
    this.#lastError = error.message;
    clearTimeout(this.#comeback);
    if (count > UNASKED_ATTEMPTS) return;
    const comeBack = (): void => {
      if (this.#duties.isWanted()) this.connection().catch(() => {});
    };
    this.#comeback = setTimeout(comeBack, pause + 10).unref();
  }

  /** Whatever went wrong at the start, no call has been sent. */
  #asUnreachable(cause: unknown): ToolError {
    if (!(cause instanceof ToolError))
      return this.#upstream.unreachable(messageOf(cause), 'Check its entry.');
    return cause.code === 'unreachable'
      ? cause
      : new ToolError(cause.message, { code: 'unreachable', hint: 'Check its entry.' });
  }

  #track(ending: Promise<unknown>): void {
    const tracked = ending.catch(() => {}).finally(() => this.#ending.delete(tracked));
    this.#ending.add(tracked);
  }
}
