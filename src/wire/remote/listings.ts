import { setTimeout as sleep } from 'node:timers/promises';
import { LIST_FIELDS, type ListItems } from '../../core/calls.ts';
import { LISTS } from '../../core/changes.ts';
import { messageOf, RequestError } from '../../core/errors.ts';
import { done } from '../../core/outcomes.ts';
import { pageOf } from '../../core/paging.ts';
import type { Call, ListKind, Outcome, Result } from '../../core/service.ts';
import { type Catalog, LIST_KINDS, type ListMethod } from './catalog.ts';
import type { Connection } from './connection.ts';
import type { Supervisor } from './supervisor.ts';
import type { Upstream } from './upstream.ts';

export const LIST_METHODS = Object.keys(LIST_KINDS) as ListMethod[];

/** Many servers change their lists without telling, so a running one is asked again after this long. */
const FRESH_MS = 2000;
const REFRESH_WAIT_MS = 300;
/** Asking a server at a URL starts nothing, so its cached catalog is checked now and then. */
const URL_CACHE_MS = 60 * 60_000;

/** Answers lists from the catalog, and keeps the catalog up to date. */
export class Listings {
  readonly #upstream: Upstream;
  readonly #catalog: Catalog;
  readonly #supervisor: Supervisor;
  readonly #onChange: (list: ListKind) => void;
  readonly #reading = new Map<
    ListMethod,
    { connection: Connection; done: Promise<void>; isOutdated: boolean }
  >();

  constructor(
    upstream: Upstream,
    catalog: Catalog,
    supervisor: Supervisor,
    onChange: (list: ListKind) => void,
  ) {
    this.#upstream = upstream;
    this.#catalog = catalog;
    this.#supervisor = supervisor;
    this.#onChange = onChange;
  }

  async answer({ method, params }: Call<ListMethod>): Promise<Outcome<ListMethod>> {
    const catalog = this.#catalog;
    const connection = this.#supervisor.ready;
    if (!catalog.lists[method]) {
      const started = await this.#supervisor.connection();
      if (!catalog.lists[method]) await this.read(started, method);
    } else if (connection && !params.cursor && this.isStale(method)) {
      await Promise.race([
        this.refresh(connection, method),
        sleep(REFRESH_WAIT_MS, undefined, { ref: false }),
      ]);
    } else if (!connection && 'url' in this.#upstream.target && catalog.age(method) > URL_CACHE_MS) {
      this.#supervisor.connection().catch(() => {});
    }
    const { items, nextCursor } = pageOf<ListItems[ListMethod]>(catalog.lists[method] ?? [], params.cursor);
    return done<ListMethod>({
      [LIST_FIELDS[method]]: items,
      ...(nextCursor && { nextCursor }),
    } as Result<ListMethod>);
  }

  isStale(method: ListMethod): boolean {
    return this.#reading.has(method) || this.#catalog.age(method) > FRESH_MS;
  }

  /** The server says that a list has changed. A reading that is under way may have missed it. */
  changed(connection: Connection, list: ListKind): void {
    for (const method of LIST_METHODS.filter((each) => LIST_KINDS[each] === list)) {
      const reading = this.#reading.get(method);
      if (reading?.connection === connection) reading.isOutdated = true;
      else void this.refresh(connection, method);
    }
  }

  /** Keeps the list that it has if the server gives none, unless the entry has become part of a loop. */
  refresh(connection: Connection, method: ListMethod): Promise<void> {
    const { log, name } = this.#upstream;
    return this.read(connection, method).catch((error: unknown) => {
      log?.debug(`The server's ${method} failed`, { server: name, reason: messageOf(error) });
      const isLoop = error instanceof RequestError && Object(error.data).isLoop === true;
      if (!isLoop || connection !== this.#supervisor.ready) return;
      // The next list then starts it again, which fails and shows why.
      this.#catalog.forget();
      this.#supervisor.stop();
      for (const list of LISTS) this.#onChange(list);
    });
  }

  read(connection: Connection, method: ListMethod): Promise<void> {
    const current = this.#reading.get(method);
    if (current?.connection === connection) return current.done;
    const reading = { connection, done: Promise.resolve(), isOutdated: false };
    const work = async (): Promise<void> => {
      const earlier = this.#catalog.lists[method];
      const hasChanged = this.#catalog.update(method, await connection.list(method, earlier));
      if (hasChanged) this.#catalog.save();
      if (hasChanged && earlier) this.#onChange(LIST_KINDS[method]);
    };
    reading.done = work().finally(() => {
      if (this.#reading.get(method) !== reading) return;
      this.#reading.delete(method);
      if (reading.isOutdated) void this.refresh(connection, method);
    });
    this.#reading.set(method, reading);
    return reading.done;
  }
}
