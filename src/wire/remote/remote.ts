import type { Action } from '../../core/around.ts';
import { ChangeHub, LISTS } from '../../core/changes.ts';
import { milliseconds } from '../../core/duration.ts';
import { RequestError, ToolError } from '../../core/errors.ts';
import { MAX_TIMER_MS } from '../../core/limits.ts';
import { fail, notFound } from '../../core/outcomes.ts';
import type {
  AnyCall,
  Call,
  Change,
  ClientInfo,
  Destination,
  Filter,
  Method,
  Outcome,
  ServerInfo,
  ToolInfo,
} from '../../core/service.ts';
import type { ServerStatus } from '../../core/supervised.ts';
import { Catalog, type ListMethod } from './catalog.ts';
import type { Connection } from './connection.ts';
import { LIST_METHODS, Listings } from './listings.ts';
import { Supervisor } from './supervisor.ts';
import type { RemoteOptions } from './target.ts';
import type { Upstream } from './upstream.ts';

/** The members of a remote Service. */
export class RemoteServer {
  readonly info: ServerInfo;
  readonly #upstream: Upstream;
  readonly #catalog: Catalog;
  readonly #supervisor: Supervisor;
  readonly #listings: Listings;
  readonly #changes = new ChangeHub();
  /** How many watch each URI. */
  readonly #watched = new Map<string, number>();
  readonly #idleMs: number | undefined;
  #idleTimer: NodeJS.Timeout | undefined;
  #subscribing: Promise<unknown> | undefined;
  /** The tools have come from the server itself in this run, not only from the cache. */
  #isConfirmed = false;
  #hasFailedToList = false;

  constructor(upstream: Upstream, { cache = true, idleTimeout }: RemoteOptions) {
    this.#upstream = upstream;
    this.#idleMs = idleTimeout === undefined ? undefined : Math.min(milliseconds(idleTimeout), MAX_TIMER_MS);
    this.#catalog = new Catalog(upstream, cache);
    this.info = { name: upstream.name, version: '0.0.0', thirdParty: true };
    this.#describe();
    this.#supervisor = new Supervisor(upstream, {
      dialect: () => this.#catalog.greeting?.dialect,
      prepare: (connection) => this.#prepare(connection),
      isWanted: () => this.#watched.size > 0 || this.#hasFailedToList,
    });
    this.#listings = new Listings(upstream, this.#catalog, this.#supervisor, (list) =>
      this.#changes.publish({ list }),
    );
  }

  async handle(call: Call<Method>): Promise<Outcome<Method>> {
    const isList = call.method.endsWith('/list');
    try {
      if (this.isSelf(call.client)) {
        throw new RequestError(`The entry "${this.info.name}" points back at this server.`, {
          data: { isLoop: true },
        });
      }
      if (isList) this.#upstream.trail.listedFor(call.client);
      return await (isList
        ? this.#listings.answer(call as Call<ListMethod>)
        : this.#act(call as AnyCall<Action>));
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      this.#hasFailedToList ||= isList;
      return fail(call.method, error);
    }
  }

  /**
   * Guards go by what this says, so before the first call, which has arguments, it gets the server's own
   * word on the tool. A listing asks by name alone, and is answered from the cache.
   */
  locate(call: AnyCall): Destination | Promise<Destination> {
    const server = this.info;
    if (call.method !== 'tools/call' || this.isSelf(call.client)) return { server };
    const known = this.#catalog.tools.get(call.params.name);
    if (known && (this.#isConfirmed || !call.params.arguments)) return { server, tool: known };
    return this.#confirm(call.params.name, known);
  }

  watch(filter: Filter, signal: AbortSignal): AsyncIterable<Change> {
    const count = (change: number): void => {
      for (const uri of filter.uris) {
        const watchers = (this.#watched.get(uri) ?? 0) + change;
        if (watchers > 0) this.#watched.set(uri, watchers);
        else this.#watched.delete(uri);
      }
      const subscribing = this.#subscribe(change > 0).finally(() => {
        if (this.#subscribing === subscribing) this.#subscribing = undefined;
      });
      this.#subscribing = subscribing;
    };
    if (filter.uris.length > 0 && !signal.aborted) {
      count(1);
      signal.addEventListener('abort', () => count(-1), { once: true });
    }
    return this.#changes.watch(filter, signal);
  }

  async close(): Promise<void> {
    clearTimeout(this.#idleTimer);
    await this.#supervisor.close();
    await this.#catalog.saved();
  }

  status(): ServerStatus {
    const { greeting, lists } = this.#catalog;
    return { ...this.#supervisor.status(), protocol: greeting?.protocol, tools: lists['tools/list']?.length };
  }

  isSelf(client: ClientInfo): boolean {
    return this.#upstream.trail.isOn(client);
  }

  async #act(call: AnyCall<Action>, isRepeat = false): Promise<Outcome<Action>> {
    const name = call.method === 'tools/call' ? call.params.name : undefined;
    const expected = name === undefined ? undefined : this.#catalog.tools.get(name);
    const connection = this.#supervisor.ready ?? (await this.#supervisor.connection());
    // A change that this call causes must reach a client that has just subscribed.
    if (this.#subscribing) await this.#subscribing;
    const tool =
      name === undefined ? undefined : (this.#catalog.tools.get(name) ?? (await this.#lookUp(name)));
    if (name !== undefined && !tool) throw notFound('tool', name, this.#catalog.tools.keys());
    if (expected && tool && needsNewDecision(expected, tool)) {
      throw this.#upstream.unreachable(
        `its tool "${name}" has changed since it was listed`,
        'Nothing was done. List the tools, then call again.',
      );
    }
    try {
      const outcome = await connection.call(call, tool);
      if (outcome) this.#supervisor.answered();
      if (!outcome && isRepeat)
        throw this.#upstream.unreachable('it keeps ending the session', 'Try again later.');
      return outcome ?? (await this.#act(call, true));
    } catch (error) {
      if (call.signal.aborted && isTimeout(call.signal.reason)) this.#supervisor.suspect(connection);
      throw error;
    } finally {
      this.#idleTimer?.refresh();
    }
  }

  async #confirm(name: string, cached: ToolInfo | undefined): Promise<Destination> {
    const tool = await this.#lookUp(name).catch((error: unknown) => cached ?? Promise.reject(error));
    return { server: this.info, tool };
  }

  async #lookUp(name: string): Promise<ToolInfo | undefined> {
    const connection = await this.#supervisor.connection();
    if (!this.#catalog.tools.has(name) && this.#listings.isStale('tools/list')) {
      await this.#listings.refresh(connection, 'tools/list');
    }
    return this.#catalog.tools.get(name);
  }

  async #prepare(connection: Connection): Promise<void> {
    const listings = this.#listings;
    this.#catalog.greeting = connection.greeting;
    this.#describe();
    connection.onChange = (change) =>
      'list' in change ? listings.changed(connection, change.list) : this.#changes.publish(change);
    await connection.subscriptions.follow(() => [...this.#watched.keys()]);
    await listings.read(connection, 'tools/list');
    const others = LIST_METHODS.filter((method) => method !== 'tools/list').map((method) =>
      listings.refresh(connection, method),
    );
    void Promise.all(others).then(() => this.#catalog.save());
    if (this.#isConfirmed) for (const uri of this.#watched.keys()) this.#changes.publish({ uri });
    if (this.#hasFailedToList) for (const list of LISTS) this.#changes.publish({ list });
    this.#isConfirmed = true;
    this.#hasFailedToList = false;
    this.#stopWhenIdle();
  }

  async #subscribe(mayStart: boolean): Promise<void> {
    const connection = mayStart
      ? await this.#supervisor.connection().catch(() => undefined)
      : this.#supervisor.ready;
    await connection?.subscriptions.follow(() => [...this.#watched.keys()]);
  }

  #stopWhenIdle(): void {
    clearTimeout(this.#idleTimer);
    if (this.#idleMs === undefined) return;
    this.#idleTimer = setTimeout(() => {
      if (this.#supervisor.ready?.isBusy || this.#watched.size > 0) this.#idleTimer?.refresh();
      else this.#supervisor.stop();
    }, this.#idleMs).unref();
  }

  #describe(): void {
    const { version = this.info.version, title, instructions } = this.#catalog.greeting ?? {};
    Object.assign(this.info, { version, title, instructions });
  }
}

/** A guard's deadline or `AbortSignal.timeout`, as opposed to a person who changed their mind. */
function isTimeout(reason: unknown): boolean {
  return reason instanceof ToolError || (reason instanceof Error && reason.name === 'TimeoutError');
}

/** Whether what the guards decided about a tool, before the server started, may not hold for it now. */
function needsNewDecision(before: ToolInfo, now: ToolInfo): boolean {
  if (before === now) return false;
  if (before.effect !== now.effect || before.idempotent !== now.idempotent) return true;
  return now.effect === 'destroy' && JSON.stringify(before) !== JSON.stringify(now);
}
