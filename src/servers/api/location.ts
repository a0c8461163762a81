import { UsageError } from '../../core/errors.ts';
import { addressOf } from './document.ts';
import type { Operation } from './operations.ts';
import type { Settings } from './settings.ts';

interface Location {
  base: URL;
  /** An operation can have a server of its own, but requests go to one host only. */
  baseFor(operation: Operation): URL;
}

/** `baseUrl` takes the place of the server at which most of the operations run. */
export function locateService(operations: Operation[], settings: Settings): Location {
  const counts = new Map<string, number>();
  for (const server of operations.map(serverOf)) counts.set(server, (counts.get(server) ?? 0) + 1);
  const [[main = '/'] = []] = [...counts].sort((a, b) => b[1] - a[1]);
  const base = settings.baseUrl ? new URL(settings.baseUrl) : fromDocument(main, addressOf(settings));

  return {
    base,
    baseFor(operation) {
      const url = serverOf(operation) === main ? base : URL.parse(serverOf(operation), base.href);
      if (url?.origin === base.origin) return url;
      throw new UsageError(`It runs at ${serverOf(operation)}.`, {
        hint: 'To use it, add an entry with that baseUrl.',
      });
    },
  };
}

function serverOf({ servers: [first] = [] }: Operation): string {
  return (
    first?.url.replace(/\{([^}]+)\}/g, (whole, name) => first.variables?.[name]?.default ?? whole) ?? '/'
  );
}

/** A document that was downloaded cannot send requests, and the credentials, elsewhere. */
function fromDocument(server: string, source: URL | undefined): URL {
  const url = URL.parse(server, source?.href);
  if (url && /^https?:$/.test(url.protocol) && (!source || source.origin === url.origin)) return url;
  const problem = url ? `names a server elsewhere, ${url.origin}` : 'does not say where the service runs';
  throw new UsageError(`The OpenAPI document ${problem}.`, { hint: 'Set "baseUrl".' });
}
