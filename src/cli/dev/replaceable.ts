import { ChangeQueue } from '../../core/changes.ts';
import type { Log } from '../../core/log.ts';
import type { Filter, ServerInfo, Service } from '../../core/service.ts';
import { isSupervised, type Supervised } from '../../core/supervised.ts';
import { Usage } from '../../gateway/usage.ts';

interface Replaceable {
  service: Service;
  /** New calls go to `next`. The version before it is closed once its calls have ended. */
  replace(next: Service): void;
}

/** One service whose versions take turns behind it. Subscriptions outlast each of them. */
export function replaceable(first: Service, log: Log): Replaceable {
  const usage = new Usage(log);
  const watchers = new Map<ChangeQueue, { filter: Filter; following: AbortController }>();
  let current = first;

  async function follow(queue: ChangeQueue, filter: Filter): Promise<void> {
    watchers.get(queue)?.following.abort();
    const following = new AbortController();
    watchers.set(queue, { filter, following });
    for await (const change of current.watch(filter, following.signal)) queue.push(change);
  }

  const supervision: Partial<Supervised> = isSupervised(first)
    ? {
        status: () => (current as Supervised).status(),
        isSelf: (client) => (current as Supervised).isSelf(client),
      }
    : {};
  const service: Service = {
    ...supervision,
    // Middleware keeps this object, so it is the object that must follow the version.
    info: new Proxy({} as ServerInfo, {
      get: (_, key) => Reflect.get(current.info, key),
      ownKeys: () => Reflect.ownKeys(current.info),
      getOwnPropertyDescriptor: (_, key) => Reflect.getOwnPropertyDescriptor(current.info, key),
    }),
    handle: (call) => usage.send(current, call),
    locate: (call) => current.locate(call),
    watch(filter, signal) {
      const queue = new ChangeQueue(signal);
      if (signal.aborted) return queue;
      void follow(queue, filter);
      signal.addEventListener('abort', () => {
        watchers.get(queue)?.following.abort();
        watchers.delete(queue);
      });
      return queue;
    },
    close: () => usage.closeAll([current]),
  };

  function replace(next: Service): void {
    const previous = current;
    current = next;
    for (const [queue, { filter }] of watchers) {
      void follow(queue, filter);
      for (const list of filter.lists) queue.push({ list });
      for (const uri of filter.uris) queue.push({ uri });
    }
    usage.closeWhenUnused(previous);
  }
  return { service, replace };
}
