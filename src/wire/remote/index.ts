import type { Call, Method, Outcome } from '../../core/service.ts';
import type { Supervised } from '../../core/supervised.ts';
import { RemoteServer } from './remote.ts';
import { type RemoteOptions, readTarget, refuseLoop, type Target } from './target.ts';
import { Upstream } from './upstream.ts';

export type { OAuthSettings, RemoteOptions, UrlTarget } from './target.ts';

/** Somebody else's server as a Service. It is started or reached on first use, in either protocol era. */
export function remote(given: string | URL | Target, options: RemoteOptions = {}): Supervised {
  const upstream = new Upstream(readTarget(given), options);
  refuseLoop(upstream.target, upstream.name);
  const server = new RemoteServer(upstream, options);
  return {
    info: server.info,
    handle: <M extends Method>(call: Call<M>) => server.handle(call) as Promise<Outcome<M>>,
    locate: (call) => server.locate(call),
    watch: (filter, signal) => server.watch(filter, signal),
    close: () => server.close(),
    status: () => server.status(),
    isSelf: (client) => server.isSelf(client),
  };
}
