import { milliseconds } from '../core/duration.ts';
import { RequestError } from '../core/errors.ts';
import type { AnyCall, Call, Destination, Method, Outcome, ServerInfo, Service } from '../core/service.ts';
import { isSupervised } from '../core/supervised.ts';
import { VERSION } from '../core/version.ts';
import type { GatewayEntries, GatewayOptions, Profiles } from './entry.ts';
import { createGather } from './gather.ts';
import { Lineup, type Parts } from './lineup.ts';
import type { Member } from './member.ts';
import { type EntryStatus, type Inspected, statusOf } from './status.ts';
import { Usage } from './usage.ts';
import type { View } from './view.ts';
import { Watcher } from './watch.ts';

export interface Gateway extends Service {
  /** Lists every server, or a profile's, and throws a `UsageError` if two of them have the same name. */
  check(profile?: string): Promise<void>;
  /**
   * Changes the entries while running, and tells clients. A service that is given again keeps running; one
   * that is not is closed once its calls have ended. If the new entries clash, the old ones stay, the new
   * services are closed, and this throws a `UsageError`.
   */
  replace(entries: GatewayEntries, profiles?: Profiles): Promise<void>;
  profiles(): string[];
  status(profile?: string): EntryStatus[];
  inspect(): Inspected[];
}

/** Several servers as one. Closing it closes them. */
export function gateway(entries: GatewayEntries, options: GatewayOptions = {}): Gateway {
  const { name = 'mcpwright', log, listWait = '3s' } = options;
  const watchers = new Set<Watcher>();
  const usage = new Usage(log);
  const parts: Parts = {
    log,
    send: (member, call) => usage.send(member.service, call),
    gather: createGather({
      waitMs: milliseconds(listWait),
      log,
      onArrival(member) {
        for (const watcher of watchers) watcher.relist(member);
      },
    }),
  };
  let lineup = new Lineup(entries, options.profiles ?? {}, parts);
  let replacing: Promise<unknown> = Promise.resolve();

  const info: ServerInfo = {
    name,
    version: VERSION,
    // Instructions go to every caller alike, so they hold only servers that every profile has.
    get instructions() {
      const profiles = Object.values(lineup.profiles);
      return joinInstructions(
        lineup.members.filter(({ key }) => profiles.every((keys) => keys.includes(key))),
      );
    },
  };
  const here: Destination = { server: info };

  function viewFor({ caller, client }: Call<Method>): View {
    const view = lineup.view(caller.access?.profile);
    for (const { key, service } of view.members) {
      if (!isSupervised(service) || !service.isSelf(client)) continue;
      throw new RequestError(`The entry "${key}" points back at this gateway, directly or through others.`, {
        hint: 'Remove an entry of the loop.',
        data: { isLoop: true },
      });
    }
    return view;
  }

  function attach(watcher: Watcher): void {
    const profile = watcher.filter.caller.access?.profile;
    watcher.follow(lineup.has(profile) ? lineup.view(profile) : undefined);
  }

  function discard(unwanted: Lineup): void {
    unwanted.retire();
    const kept = new Set(lineup.members.map(({ service }) => service));
    for (const { service } of unwanted.members) if (!kept.has(service)) usage.closeWhenUnused(service);
  }

  async function replace(nextEntries: GatewayEntries, profiles: Profiles): Promise<void> {
    const next = new Lineup(nextEntries, profiles, parts);
    try {
      const inUse = [...lineup.views.keys()].filter((profile) => next.has(profile));
      await Promise.all(inUse.map((profile) => next.check(profile)));
    } catch (error) {
      discard(next);
      throw error;
    }
    const previous = lineup;
    lineup = next;
    for (const watcher of watchers) {
      attach(watcher);
      watcher.relist();
    }
    discard(previous);
  }

  return {
    info,
    handle<M extends Method>(given: Call<M>) {
      const call = given as AnyCall;
      try {
        const view = viewFor(call);
        return (call.method === 'tools/call' ? view.callTool(call) : view.handle(call)) as Promise<
          Outcome<M>
        >;
      } catch (error) {
        return Promise.reject(error);
      }
    },
    locate(call) {
      const found = viewFor(call).locate(call);
      return found instanceof Promise ? found.then((destination) => destination ?? here) : found;
    },
    watch(filter, signal) {
      const watcher = new Watcher(filter, signal);
      if (signal.aborted) return watcher.changes;
      watchers.add(watcher);
      attach(watcher);
      const stop = (): void => {
        watchers.delete(watcher);
        watcher.follow(undefined);
      };
      signal.addEventListener('abort', stop, { once: true });
      return watcher.changes;
    },
    async close() {
      await replacing;
      lineup.retire();
      await usage.closeAll(lineup.members.map(({ service }) => service));
    },
    backgroundTools() {
      // A loop, since this is on the path of every call and flatMap is slow on Node 20.
      const kinds: string[] = [];
      for (const { service } of lineup.members)
        for (const kind of service.backgroundTools?.() ?? []) kinds.push(kind);
      return kinds;
    },
    check: (profile) => lineup.check(profile),
    replace(nextEntries, profiles) {
      const replaced = replacing.then(() => replace(nextEntries, profiles ?? lineup.profiles));
      replacing = replaced.catch(() => {});
      return replaced;
    },
    profiles: () => Object.keys(lineup.profiles),
    status: (profile) => (profile === undefined ? lineup : lineup.view(profile)).members.map(statusOf),
    inspect: () =>
      lineup.members.map((member) => ({
        status: statusOf(member),
        service: member.service,
        list: (kind, options) => member.list(kind, options),
      })),
  };
}

function joinInstructions(members: readonly Member[]): string | undefined {
  const sections = members.flatMap(({ key, stem, service: { info } }) => {
    if (!info.instructions) return [];
    if (members.length === 1 && stem === '') return info.instructions;
    return `## ${key}${stem && ` (its names start with ${stem})`}\n${info.instructions}`;
  });
  return sections.join('\n\n') || undefined;
}
