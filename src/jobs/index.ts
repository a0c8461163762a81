import type { Jobs } from '../core/jobs.ts';
import type { Log } from '../core/log.ts';
import { failOrThrow } from '../core/outcomes.ts';
import type { Call, Method, Middleware, Outcome, Service } from '../core/service.ts';
import type { Store } from '../store/store.ts';
import { desk } from './desk.ts';
import type { Manager } from './manager.ts';
import { guardTaskRequest } from './task-requests.ts';

/** The three places that jobs take in a stack, the outermost first. docs/jobs.md has the picture. */
interface JobLayers {
  /** Makes each job's call, through all that is inside it, and gives the service its `jobs`. */
  runner: Middleware;
  desk: Middleware;
  /** Turns a call to a background tool into a job, once the guards outside it have let it through. */
  gate: Middleware;
}

/** The layers for one service. Nothing more is loaded unless it has a background tool. */
export function jobLayers(store: Store, log: Log): JobLayers {
  let stack: Service;
  let shift: AbortSignal | undefined;
  let manager: Manager | undefined;
  let loading: Promise<Manager> | undefined;

  function load(): Promise<Manager> {
    loading ??= import('./manager.ts').then(({ Manager }) => {
      manager = new Manager(stack, store, log);
      if (shift) manager.worker.start(shift);
      return manager;
    });
    return loading;
  }

  const jobs: Jobs = {
    get: async (caller, id) => (await load()).get(caller, id),
    answer: async (caller, id, answers) => (await load()).answer(caller, id, answers),
    cancel: async (caller, id) => (await load()).cancel(caller, id),
    async *follow(caller, id, signal) {
      yield* (await load()).follow(caller, id, signal);
    },
    guard: (...request) => guardTaskRequest(stack, ...request),
    work(signal) {
      shift = signal;
      // Jobs from before a restart must not wait for a client to call.
      if (stack.backgroundTools?.().length) void load();
    },
    isIdle: () => manager?.worker.isIdle ?? true,
  };

  const runner: Middleware = (inner) => {
    stack = inner;
    async function close(): Promise<void> {
      await (await loading)?.close();
      await inner.close();
    }
    return { ...inner, jobs, close };
  };

  const gate: Middleware = (inner) => {
    async function handOver(call: Call<'tools/call'>): Promise<Outcome<'tools/call'>> {
      const { tool } = await inner.locate(call);
      if (!tool?.background) return inner.handle(call);
      return (await load())
        .accept(call, tool.background, tool.idempotent)
        .catch((error: unknown) => failOrThrow(call.method, error));
    }
    return {
      ...inner,
      handle: <M extends Method>(call: Call<M>) =>
        call.method === 'tools/call' && call.client.jobs && !call.job && inner.backgroundTools?.().length
          ? (handOver(call as Call<'tools/call'>) as Promise<Outcome<M>>)
          : inner.handle(call),
    };
  };

  return { runner, desk: desk(jobs), gate };
}
