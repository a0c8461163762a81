import type { CallToolResult, JSONRPCMessage } from '@modelcontextprotocol/server';
import { LISTS } from '../core/changes.ts';
import { CHECK_JOB, jobNoteOf } from '../core/jobs.ts';
import type { Call, Caller, Filter } from '../core/service.ts';
import { type Backend, ProtocolServer } from './protocol-server.ts';
import { assertWatchable, toNotification } from './subscriptions.ts';

/** Serves one client of 2025-11-25 or earlier, whose revision, abilities and subscriptions it remembers. */
export class LegacyServer extends ProtocolServer {
  readonly #uris = new Map<string, AbortController>();
  readonly #jobs = new Map<string, AbortController>();
  #lists: AbortController | undefined;

  constructor(backend: Backend, revision: string, caller: Caller, send: (message: JSONRPCMessage) => void) {
    super(backend, revision, send);
    this.oninitialized = () => {
      this.#lists ??= this.#forward({ caller, lists: LISTS, uris: [] });
    };
    this.setRequestHandler('resources/subscribe', ({ params: { uri } }, context) => {
      if (this.#uris.has(uri)) return {};
      assertWatchable([...this.#uris.keys(), uri]);
      this.#uris.set(
        uri,
        this.#forward({ caller: this.exchangeOf(context).origin.caller, lists: [], uris: [uri] }),
      );
      return {};
    });
    this.setRequestHandler('resources/unsubscribe', ({ params: { uri } }) => {
      this.#uris.get(uri)?.abort();
      this.#uris.delete(uri);
      return {};
    });
    this.onclose = () => {
      for (const watcher of [this.#lists, ...this.#uris.values(), ...this.#jobs.values()]) watcher?.abort();
    };
  }

  protected replyAboutJob({ caller }: Call<'tools/call'>, result: CallToolResult): CallToolResult {
    const note = jobNoteOf(result);
    if (note?.status === 'accepted' && !this.#jobs.has(note.id)) void this.#tellOfJob(caller, note.id);
    return result;
  }

  /** These revisions have no notification for a job, so a log message says when it ends or asks. */
  async #tellOfJob(caller: Caller, jobId: string): Promise<void> {
    const { service, log } = this.backend;
    if (!service.jobs || !service.backgroundTools?.().length) return;
    const watcher = new AbortController();
    this.#jobs.set(jobId, watcher);
    try {
      for await (const { tool, status } of service.jobs.follow(caller.id, jobId, watcher.signal)) {
        if (status === 'queued' || status === 'running') continue;
        const news = status === 'asking' ? 'has a question' : `has ended (${status})`;
        const data = { jobId, status, message: `The job of "${tool}" ${news}. Call ${CHECK_JOB}.` };
        await this.sendLoggingMessage({ level: 'notice', logger: 'jobs', data });
      }
    } catch (error) {
      log.debug('A client could not be told of its job', { error });
    } finally {
      this.#jobs.delete(jobId);
    }
  }

  #forward(filter: Filter): AbortController {
    const watcher = new AbortController();
    const forward = async (): Promise<void> => {
      for await (const change of this.backend.service.watch(filter, watcher.signal)) {
        await this.notification(toNotification(change));
      }
    };
    forward().catch((error) => this.backend.log.warn('A subscription failed', { error }));
    return watcher;
  }
}
