import type { Supervised } from '../core/supervised.ts';
import { readLocalKey } from '../wire/auth.ts';
import { isLoopback } from '../wire/http/browser-rules.ts';
import { remote, type UrlTarget } from '../wire/remote/index.ts';
import type { CommandSource, Entry, UrlSource } from './plan.ts';
import type { Runtime } from './runtime.ts';

export function createRemote(source: CommandSource | UrlSource, entry: Entry, runtime: Runtime): Supervised {
  const { log, redactor } = runtime;
  const isInConfig = entry.places !== undefined;
  const given = source.kind === 'url' && !isInConfig ? withLocalKey(source, redactor) : source;
  const { kind: _, startTimeout, idleTimeout, ...target } = given;
  // Whoever names a server on the command line wants to see it as it is now.
  return remote(target, { name: entry.name, log, redactor, cache: isInConfig, startTimeout, idleTimeout });
}

/** Lets `list` and `call` reach a `serve --http` on this machine. The key goes to no other host or program. */
export function withLocalKey(
  source: UrlSource,
  redactor: Runtime['redactor'],
): UrlSource & Pick<UrlTarget, 'realm'> {
  const { hostname, username } = new URL(source.url);
  const hasOwn =
    username || Object.keys(source.headers).some((name) => name.toLowerCase() === 'authorization');
  const key = isLoopback(hostname) && !hasOwn && readLocalKey();
  if (!key) return source;
  redactor.addSecret(key);
  return { ...source, headers: { ...source.headers, Authorization: `Bearer ${key}` }, realm: 'mcpwright' };
}
