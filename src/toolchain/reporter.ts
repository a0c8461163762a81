import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { LOCAL_CALLER, listAll } from '../core/calls.ts';
import { LISTS } from '../core/changes.ts';
import { messageOf } from '../core/errors.ts';
import { digest } from '../core/json.ts';
import type { Service } from '../core/service.ts';
import { isSupervised } from '../core/supervised.ts';
import type { Inspected } from '../gateway/status.ts';
import { storable } from '../guards/audit/describe.ts';
import {
  HEARTBEAT_MS,
  MAX_NAME_LENGTH,
  MAX_SERVERS,
  MAX_TEXT_LENGTH,
  type ProcessReport,
  RENEW_MS,
  type ServerReport,
  saveCatalog,
  saveReport,
} from '../store/servers.ts';
import { stateIn } from '../store/state.ts';
import { listOffers } from './offers.ts';
import type { Served } from './reporting.ts';
import type { Runtime } from './runtime.ts';

const LIST_LIMIT_MS = 30_000;
/** A server whose lists keep changing is listed no more often than this. */
const RELIST_MS = 5000;

/** What is kept about one server from one report to the next. */
interface Notes extends Partial<Pick<ServerReport, 'catalog' | 'lastError'>> {
  /** Its state when it was last listed; absent once a list has changed. */
  listedAs?: string | undefined;
  listedAt: number;
  isListing: boolean;
}

/** Writes the state and the catalog of a process's servers to the store. It never starts a server. */
export class Reporter {
  readonly #served: Served;
  readonly #runtime: Runtime;
  readonly #closed = new AbortController();
  readonly #notes = new WeakMap<Service, Notes>();
  readonly #process = { id: randomUUID(), machine: hostname(), pid: process.pid, folder: process.cwd() };
  #saved = { text: '', time: 0 };

  constructor(served: Served, runtime: Runtime) {
    this.#served = served;
    this.#runtime = runtime;
    void this.#followChanges();
  }

  /** Saves a report if something has changed, or a sign of life is due. */
  async report(): Promise<void> {
    // Not awaited: one server that is slow to list must not make the process look dead.
    for (const server of this.#servers()) void this.#listIfDue(server);
    const report = this.#describe();
    const text = JSON.stringify(report);
    if (text === this.#saved.text && Date.now() - this.#saved.time < HEARTBEAT_MS) return;
    await saveReport(this.#runtime.store, report, false);
    this.#saved = { text, time: Date.now() };
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await saveReport(this.#runtime.store, this.#describe(), true);
  }

  #servers(): Inspected[] {
    const { service } = this.#served;
    if (service.inspect) return service.inspect().slice(0, MAX_SERVERS);
    const status = isSupervised(service) ? service.status() : { state: 'running' as const };
    const list: Inspected['list'] = (kind, options) => listAll(service, `${kind}/list`, options);
    return [{ service, list, status: { name: service.info.name, ...status } }];
  }

  #notesOn(service: Service): Notes {
    const notes = this.#notes.get(service) ?? { listedAt: 0, isListing: false };
    this.#notes.set(service, notes);
    return notes;
  }

  #describe(): ProcessReport {
    const mask = (text: string | undefined, length = MAX_NAME_LENGTH): string | undefined =>
      text && storable(text, length, this.#runtime.redactor);
    const servers = this.#servers().map(({ service, status }): ServerReport => {
      const notes = this.#notesOn(service);
      notes.lastError = mask(status.error ?? status.lastError, MAX_TEXT_LENGTH) ?? notes.lastError;
      const { name, state, protocol, crashes: restarts = 0 } = status;
      const { lastError, catalog } = notes;
      return { name: mask(name) ?? '', state, protocol: mask(protocol), restarts, lastError, catalog };
    });
    const { url, host } = this.#served;
    return {
      ...this.#process,
      startedAt: Math.round(performance.timeOrigin),
      url,
      host: mask(host()),
      servers,
    };
  }

  async #listIfDue(server: Inspected): Promise<void> {
    const { name, state, tools, crashes } = server.status;
    const notes = this.#notesOn(server.service);
    // What a server offered while it ran is more than its cache can tell.
    const listedAs = (state !== 'running' && notes.listedAs) || `${state} ${tools} ${crashes}`;
    const age = Date.now() - notes.listedAt;
    if (notes.isListing || age < (notes.listedAs === listedAs ? RENEW_MS : RELIST_MS)) return;
    // Asking a stopped server for tools that are not cached would start it.
    if (state !== 'running' && tools === undefined) return;

    const { store, redactor, log } = this.#runtime;
    Object.assign(notes, { listedAs, listedAt: Date.now(), isListing: true });
    try {
      const signal = AbortSignal.any([this.#closed.signal, AbortSignal.timeout(LIST_LIMIT_MS)]);
      const { catalog, ...totals } = await listOffers(server, redactor, { signal, state: stateIn(store) });
      signal.throwIfAborted();
      const text = JSON.stringify(catalog);
      const listed = { digest: digest(text), ...totals };
      await saveCatalog(store, listed.digest, text);
      notes.catalog = listed;
    } catch (error) {
      notes.listedAs = undefined;
      log.debug("A server's catalog could not be reported", { server: name, reason: messageOf(error) });
    } finally {
      notes.isListing = false;
    }
  }

  async #followChanges(): Promise<void> {
    const filter = { caller: LOCAL_CALLER, lists: LISTS, uris: [] };
    for await (const _change of this.#served.service.watch(filter, this.#closed.signal)) {
      for (const { service } of this.#servers()) this.#notesOn(service).listedAs = undefined;
    }
  }
}
