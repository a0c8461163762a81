import { setMaxListeners } from 'node:events';
import type { ServerContext, ServerExtensionContext } from '@modelcontextprotocol/server';
import { type TaskStore, TasksExtension } from '@modelcontextprotocol/server/ext/tasks';
import { RequestError } from '../../core/errors.ts';
import type { Job, Jobs } from '../../core/jobs.ts';
import { describeIssues, type Schema } from '../../core/schema.ts';
import { toDetailedTask, toTask } from './task.ts';

type Handler = (params: unknown, context: ServerContext) => Promise<unknown>;

export type Notify = (notification: { method: string; params?: Record<string, unknown> }) => Promise<void>;

interface Watch {
  /** Those of the wanted tasks that are the caller's. */
  ids: string[];
  /** Sends each as it is now, and again whenever it changes. */
  forward(notify: Notify, signal: AbortSignal): Promise<unknown>;
}

export interface Tasks {
  /** Answers `tasks/get`, `tasks/update` or `tasks/cancel`. */
  handle(method: string, params: unknown, context: ServerContext): Promise<unknown>;
  /** The reply to the call that started the job. */
  announce(job: Job, context: ServerContext): Promise<unknown>;
  watch(ids: string[], context: ServerContext): Promise<Watch>;
}

/** The SDK's extension over our jobs. One SDK server has many callers, so `callerOf` tells whose a request is. */
export function createTasks(jobs: Jobs, callerOf: (context: ServerContext) => string): Tasks {
  function ask(
    method: string,
    id: string,
    caller: string | undefined,
    work: (caller: string) => Promise<Job | undefined>,
  ) {
    return jobs.guard(method, caller as string, id, () => work(caller as string));
  }
  const store: TaskStore = {
    // The job is stored by then: it had to pass the guards first.
    create: async ({ context }) => toTask(context?.job as Job),
    async get(id, access) {
      const job = await ask('tasks/get', id, access?.principal, (caller) => jobs.get(caller, id));
      return job && toDetailedTask(job);
    },
    update: async (id, answers, access) =>
      Boolean(await ask('tasks/update', id, access?.principal, (caller) => jobs.answer(caller, id, answers))),
    cancel: async (id, access) =>
      Boolean(await ask('tasks/cancel', id, access?.principal, (caller) => jobs.cancel(caller, id))),
  };
  const extension = new TasksExtension(store, { principal: callerOf });

  // The SDK installs extensions only into an McpServer as it is built, so the handlers are collected here.
  const handlers = new Map<string, Handler>();
  extension.setup({
    setRequestHandler(method: string, { params: schema }: { params: Schema }, handler: Handler) {
      handlers.set(method, async (params, context) => {
        const checked = await schema['~standard'].validate(params);
        if (!checked.issues) return handler(checked.value, context);
        throw new RequestError(`Invalid params for ${method}. ${describeIssues(checked.issues).join(' ')}`);
      });
    },
    // Its middleware only withholds tasks from clients that lack the extension, as `create` does.
    use() {},
  } as unknown as ServerExtensionContext);

  async function watch(wanted: string[], context: ServerContext): Promise<Watch> {
    const caller = callerOf(context);
    const ids: string[] = [];
    for (const id of wanted) if (await jobs.get(caller, id)) ids.push(id);
    function forward(notify: Notify, signal: AbortSignal): Promise<unknown> {
      setMaxListeners(Number.POSITIVE_INFINITY, signal);
      return Promise.all(
        ids.map(async (id) => {
          for await (const job of jobs.follow(caller, id, signal))
            await notify({ method: 'notifications/tasks', params: toDetailedTask(job) });
        }),
      );
    }
    return { ids, forward };
  }

  return {
    watch,
    handle: (method, params, context) => (handlers.get(method) as Handler)(params, context),
    announce: (job, context) => extension.create(context, { context: { job } }),
  };
}
