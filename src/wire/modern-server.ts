import {
  type CallToolResult,
  type JSONRPCRequest,
  ProtocolError,
  type ServerCapabilities,
  type ServerContext,
  SUBSCRIPTION_ID_META_KEY,
  type SubscriptionFilter,
  type SubscriptionsListenResult,
} from '@modelcontextprotocol/server';
import { LISTS } from '../core/changes.ts';
import { INVALID_PARAMS, RequestError } from '../core/errors.ts';
import { type Jobs, jobNoteOf, TASKS_REQUIRED } from '../core/jobs.ts';
import { failureOf } from '../core/outcomes.ts';
import type { Call } from '../core/service.ts';
import type { Origin, Sink } from './dispatcher.ts';
import {
  claimedRevision,
  MODERN_REVISION,
  Rejection,
  SERVER_ERROR,
  UNSUPPORTED_REVISION,
} from './messages.ts';
import { ALREADY_CHECKED, type Backend, ProtocolServer } from './protocol-server.ts';
import { assertWatchable, toNotification } from './subscriptions.ts';
import type { Notify, Tasks } from './tasks/extension.ts';
import { lacksTasks, TASK_METHODS, TASKS_CAPABILITY, wantedTasks } from './tasks/negotiation.ts';

const MAX_LISTENERS = 5000;

/** Serves every 2026-07-28 client at once: each request says all there is to know about its client. */
export class ModernServer extends ProtocolServer {
  readonly #listeners = new Set<AbortController>();
  #tasks: Promise<Tasks> | undefined;

  constructor(backend: Backend) {
    super(backend, MODERN_REVISION);
    this.setRequestHandler('subscriptions/listen', ({ params }, context) =>
      this.#listen(params.notifications, context),
    );
  }

  /** Returns the dispatcher's ticket, unless the request was refused for its revision. */
  accept(request: JSONRPCRequest, origin: Origin, sink: Sink): number | undefined {
    const requested = claimedRevision(request);
    if (!this.#tasks && TASK_METHODS.includes(request.method) && this.#jobs) void this.#loadTasks(this.#jobs);
    if (requested === MODERN_REVISION) return this.dispatcher.dispatch(request, origin, sink);
    const data = { supported: [MODERN_REVISION], requested };
    const rejection =
      typeof requested === 'string'
        ? new Rejection(request.id, UNSUPPORTED_REVISION, 'Unsupported protocol version.', data)
        : new Rejection(
            request.id,
            INVALID_PARAMS,
            'params._meta must name the protocol version and capabilities.',
          );
    sink.finish(rejection, true);
    return undefined;
  }

  /** Ends each subscription with a reply, which tells its client that it ended on purpose. */
  endSubscriptions(): void {
    for (const listener of this.#listeners) listener.abort();
  }

  override getCapabilities(): ServerCapabilities {
    // The SDK's constructor asks too, before there is a backend.
    const hasJobs = this.backend?.service.backgroundTools?.().length;
    return { ...super.getCapabilities(), ...(hasJobs && TASKS_CAPABILITY) };
  }

  protected async replyAboutJob(
    { params, caller, client }: Call<'tools/call'>,
    result: CallToolResult,
    context: ServerContext,
  ): Promise<unknown> {
    const jobs = this.#jobs;
    if (!jobs) return result;
    if (failureOf(result)?.code === TASKS_REQUIRED)
      throw lacksTasks(`"${params.name}" runs only as a task, and this client lacks the tasks extension.`);
    const note = client.jobs === 'tasks' ? jobNoteOf(result) : undefined;
    // A job that is not in our store is an upstream's. If the store fails now, the plain reply still has the id.
    const job = note?.status === 'accepted' && (await jobs.get(caller.id, note.id).catch(() => undefined));
    return job ? (await this.#loadTasks(jobs)).announce(job, context) : result;
  }

  /** Only a service with a background tool has tasks. */
  get #jobs(): Jobs | undefined {
    const { service } = this.backend;
    return service.backgroundTools?.().length ? service.jobs : undefined;
  }

  #loadTasks(jobs: Jobs): Promise<Tasks> {
    if (this.#tasks) return this.#tasks;
    const tasks = import('./tasks/extension.ts').then(({ createTasks }) =>
      createTasks(jobs, (context) => this.exchangeOf(context).origin.caller.id),
    );
    this.#tasks = tasks;
    for (const method of TASK_METHODS) {
      this.setRequestHandler(method, { params: ALREADY_CHECKED }, async (params, context) => {
        try {
          return (await (await tasks).handle(method, params, context)) as never;
        } catch (error) {
          throw error instanceof ProtocolError ? error : this.toProtocolError(error);
        }
      });
    }
    return tasks;
  }

  async #listen(wanted: SubscriptionFilter, context: ServerContext): Promise<SubscriptionsListenResult> {
    const { id, params, origin } = this.exchangeOf(context);
    const { signal, notify } = context.mcpReq;
    const _meta = { [SUBSCRIPTION_ID_META_KEY]: id };
    const lists = LISTS.filter((list) => wanted[`${list}ListChanged`]);
    const uris = [...new Set(wanted.resourceSubscriptions)];
    assertWatchable(uris);
    const jobs = this.#jobs;
    const taskIds = jobs ? wantedTasks(params) : [];
    if (this.#listeners.size >= MAX_LISTENERS) {
      throw new RequestError(`The server already has ${MAX_LISTENERS} subscriptions.`, {
        code: SERVER_ERROR,
      });
    }

    const listener = new AbortController();
    signal.addEventListener('abort', () => listener.abort(), { once: true });
    this.#listeners.add(listener);
    try {
      const changes = this.backend.service.watch({ caller: origin.caller, lists, uris }, listener.signal);
      const tasks =
        jobs && taskIds.length > 0 ? await (await this.#loadTasks(jobs)).watch(taskIds, context) : undefined;
      const notifications = {
        ...(tasks && { taskIds: tasks.ids }),
        ...Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true])),
        ...(uris.length > 0 && { resourceSubscriptions: uris }),
      };
      await notify({ method: 'notifications/subscriptions/acknowledged', params: { _meta, notifications } });
      const send: Notify = ({ method, params: more }) => notify({ method, params: { ...more, _meta } });
      const sendChanges = async (): Promise<void> => {
        for await (const change of changes) await send(toNotification(change));
      };
      await Promise.all([sendChanges(), tasks?.forward(send, listener.signal)]);
    } catch (error) {
      this.backend.log.warn('A subscription failed', { error });
    } finally {
      listener.abort();
      this.#listeners.delete(listener);
    }
    return { _meta };
  }
}
