import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import type { ToolError } from '../../core/errors.ts';
import type { Log } from '../../core/log.ts';
import type { PostgresAddress } from '../address.ts';
import { LOCK_LIMIT_MS, storeError } from '../errors.ts';
import { cannotConnect, explain, isConnectionLost, isFull, reasonOf } from './errors.ts';

const MAX_CONNECTIONS = 10;
const CONNECT_LIMIT_MS = 3000;
const QUERY_LIMIT_MS = 60_000;
/** After this long without an answer, a new connection finds out whether the server is slow or gone. */
const SUSPECT_MS = 1500;
/** How long a call waits to hear whether a server that was down is back. */
const RECHECK_WAIT_MS = 250;
const FULL_PAUSE_MS = 50;
/** A replica that freezes in a transaction gives up its locks before the others tire of waiting. */
const IDLE_TRANSACTION_MS = LOCK_LIMIT_MS - 5000;

const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);

/** Connections to one server. While it is down, every use is refused at once, and each looks for its return. */
export class Pool {
  readonly #address: PostgresAddress;
  readonly #log: Log | undefined;
  readonly #config: pg.ClientConfig;
  readonly #pool: pg.Pool;
  readonly #prepared = new WeakSet<pg.PoolClient>();
  readonly #broken = new WeakSet<pg.PoolClient>();
  readonly #waits = new Set<(error: ToolError) => void>();
  #live = 0;
  #outage: ToolError | undefined;
  #probing: Promise<void> | undefined;

  constructor(address: PostgresAddress, log: Log | undefined) {
    this.#address = address;
    this.#log = log;
    this.#config = {
      connectionString: address.url,
      fallback_application_name: 'mcpwright',
      keepAlive: true,
      query_timeout: QUERY_LIMIT_MS,
      types,
    };
    this.#pool = new pg.Pool({
      ...this.#config,
      max: MAX_CONNECTIONS,
      connectionTimeoutMillis: LOCK_LIMIT_MS,
      idleTimeoutMillis: 60_000,
      allowExitOnIdle: true,
    });
    // The pool drops an idle connection that fails; one in use fails its query.
    this.#pool.on('error', () => {});
    this.#pool.on('connect', (client) => {
      this.#live++;
      client.on('error', () => this.#broken.add(client)).once('end', () => this.#live--);
    });
  }

  /** A connection outside the pool, which the caller ends. */
  async connectApart(): Promise<pg.Client> {
    const client = new pg.Client({
      ...this.#config,
      connectionTimeoutMillis: CONNECT_LIMIT_MS,
      query_timeout: CONNECT_LIMIT_MS,
    });
    client.on('error', () => {});
    await client.connect().catch((error: unknown) => {
      void client.end();
      throw error;
    });
    return client;
  }

  async acquire(): Promise<pg.PoolClient> {
    if (this.#outage) await Promise.race([this.#probe(), sleep(RECHECK_WAIT_MS, undefined, { ref: false })]);
    if (this.#outage) throw this.#outage;
    const client = await this.#connect(performance.now() + LOCK_LIMIT_MS);
    if (!this.#prepared.has(client)) await this.#prepare(client);
    return client;
  }

  release(client: pg.PoolClient): void {
    client.release(this.#broken.has(client));
  }

  async query(client: pg.PoolClient, text: string, values?: readonly unknown[]): Promise<pg.QueryResult> {
    try {
      if (this.#broken.has(client)) throw new Error('The connection has ended.');
      // Several statements give a result each.
      const results = [await this.#watch(client.query(text, values as unknown[]))].flat();
      return results.findLast(({ rows }) => rows.length > 0) ?? (results.at(-1) as pg.QueryResult);
    } catch (cause) {
      const error = explain(cause);
      // The server may have become a standby, which a new connection gets past.
      if (error !== cause) this.#broken.add(client);
      if (error !== cause && !isConnectionLost(cause)) this.#report('The store refused a query', cause);
      throw error;
    }
  }

  /** Runs SQL on any free connection. */
  async run(text: string, values?: readonly unknown[]): Promise<pg.QueryResult> {
    const client = await this.acquire();
    try {
      return await this.query(client, text, values);
    } catch (error) {
      // The text may have opened a transaction.
      this.#broken.add(client);
      throw error;
    } finally {
      this.release(client);
    }
  }

  async close(): Promise<void> {
    await Promise.race([this.#pool.end(), sleep(CONNECT_LIMIT_MS, undefined, { ref: false })]);
  }

  async #connect(deadline: number): Promise<pg.PoolClient> {
    const connecting = this.#pool.connect();
    try {
      return await this.#watch(connecting);
    } catch (cause) {
      connecting.then((late) => late.release()).catch(() => {});
      if (this.#canDoWithout(cause) && performance.now() < deadline) {
        await sleep(FULL_PAUSE_MS);
        return this.#connect(deadline);
      }
      if (!this.#outage) await this.#probe();
      throw this.#outage ?? storeError('is busy', 'Try again shortly.', { cause, retryable: true });
    }
  }

  /** A server with no room for another connection still serves the ones that we have. */
  #canDoWithout(cause: unknown): boolean {
    return isFull(cause) && this.#live > 0;
  }

  async #prepare(client: pg.PoolClient): Promise<void> {
    try {
      const { rows } = await this.query(
        client,
        `set search_path = "${this.#address.schema}"; set lock_timeout = ${LOCK_LIMIT_MS};
         set idle_in_transaction_session_timeout = ${IDLE_TRANSACTION_MS};
         set default_transaction_isolation = 'read committed'; show server_encoding`,
      );
      if (rows[0].server_encoding !== 'UTF8') {
        throw storeError(
          `is a database in ${rows[0].server_encoding}, which cannot hold all text`,
          "Use one created with ENCODING 'UTF8'.",
        );
      }
      this.#prepared.add(client);
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  /** A server that hangs, or a network that drops packets, would otherwise hold `work` for minutes. */
  #watch<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const timer = setInterval(() => void this.#probe(), SUSPECT_MS).unref();
      this.#waits.add(reject);
      work.then(resolve, reject).finally(() => {
        clearInterval(timer);
        this.#waits.delete(reject);
      });
    });
  }

  #probe(): Promise<void> {
    this.#probing ??= this.connectApart()
      .then(
        (client) => {
          void client.end();
          if (this.#outage) this.#log?.info('The store is back', { store: this.#address.shown });
          this.#outage = undefined;
        },
        (cause: unknown) => {
          if (!this.#outage && this.#canDoWithout(cause)) return;
          if (!this.#outage) this.#report('The store cannot be reached', cause);
          this.#outage = cannotConnect(cause);
          // A server that refuses a login may still finish the work that it has.
          if (isConnectionLost(cause)) for (const fail of this.#waits) fail(this.#outage);
        },
      )
      .finally(() => {
        this.#probing = undefined;
      });
    return this.#probing;
  }

  #report(message: string, cause: unknown): void {
    this.#log?.error(message, { store: this.#address.shown, reason: reasonOf(cause) });
  }
}
