import {
  Client,
  type ClientCapabilities,
  type FetchLike,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
} from '@modelcontextprotocol/client';
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import { messageOf } from '../../core/errors.ts';
import { MAX_TIMER_MS } from '../../core/limits.ts';
import { MODERN_REVISION } from '../messages.ts';
import type { Dialect } from './catalog.ts';
import { Connection } from './connection.ts';
import { fetchWith, fetchWithKeyFor, HttpLink, SseLink } from './http.ts';
import { type Link, NotSent } from './link.ts';
import { Authorization } from './oauth.ts';
import { StdioLink } from './stdio.ts';
import type { UrlTarget } from './target.ts';
import { traceLink } from './trace.ts';
import type { Upstream } from './upstream.ts';

/** Some older servers never answer a request that they do not know. */
const STDIO_PROBE_MS = 1500;

/** A 2025-era server is told once what its callers may be able to do. A 2026 one is told with each call. */
const EVERY_ABILITY: ClientCapabilities = {
  elicitation: { form: {}, url: {} },
  sampling: { tools: {} },
  roots: {},
};

type Approach = Dialect | 'probe';

/** Starts or reaches the server and shakes hands: in the dialect that worked before, else in each that may. */
export async function connect(
  upstream: Upstream,
  known: Dialect | undefined,
  stop: AbortSignal,
): Promise<Connection> {
  const { target, startTimeoutMs } = upstream;
  const deadline = new AbortController();
  const abort = (): void => deadline.abort();
  const timer = setTimeout(abort, startTimeoutMs);
  stop.addEventListener('abort', abort);
  const openLink = linkMaker(upstream);
  const isChild = 'command' in target;
  const transport = isChild ? 'http' : target.transport;
  const queue: Approach[] =
    transport === 'sse' ? ['sse'] : known && isChild ? [known, 'probe'] : [known ?? 'probe'];
  const tried = new Set<Approach>();
  let firstFailure: string | undefined;
  try {
    for (const approach of queue) {
      if (tried.has(approach) || stop.aborted) continue;
      tried.add(approach);
      const link = openLink(approach);
      try {
        const connection = await shakeHands(upstream, link, approach, deadline.signal, () =>
          queue.push('modern'),
        );
        if (connection) return connection;
      } catch (error) {
        const exit = isChild ? link.closeReason : undefined;
        await link.close();
        if (deadline.signal.aborted) {
          throw upstream.unreachable(
            `it did not answer within ${startTimeoutMs / 1000} s`,
            'Check that it is an MCP server, or raise "startTimeout".',
          );
        }
        const refusal = refusalIn(error);
        if (refusal) throw upstream.unreachable(refusal.message, refusal.hint ?? 'Check its entry.');
        firstFailure ??= exit ?? describe(error);
        queue.push('probe', 'legacy');
        if (isChild && error instanceof ProtocolError) queue.push('modern');
        if (!transport) queue.push('sse');
      }
    }
    const hint = isChild
      ? 'Check its command and "env".'
      : 'Check that the address is that of an MCP endpoint, which often ends in /mcp.';
    throw upstream.unreachable(firstFailure ?? 'it was closed', hint);
  } finally {
    clearTimeout(timer);
    stop.removeEventListener('abort', abort);
  }
}

async function shakeHands(
  upstream: Upstream,
  link: Link,
  approach: Approach,
  deadline: AbortSignal,
  onModernAfterAll: () => void,
): Promise<Connection | undefined> {
  const timeoutMs = approach === 'probe' && link instanceof StdioLink ? STDIO_PROBE_MS : MAX_TIMER_MS;
  const mode = approach === 'modern' ? { pin: MODERN_REVISION } : approach === 'probe' ? 'auto' : 'legacy';
  const tasks = new TasksClientExtension();
  const client = new Client(upstream.trail.identity(), {
    capabilities: EVERY_ABILITY,
    extensions: mode === 'legacy' ? [] : [tasks],
    versionNegotiation: { mode, probe: { timeoutMs } },
    inputRequired: { autoFulfill: false },
    logger: {
      warn: (text) => upstream.log?.warn(upstream.secrets.hide(String(text)), { server: upstream.name }),
    },
  });
  const connection = new Connection(upstream, client, tasks, link);

  // A server that was merely slow to start answers the probe after we have given up on it.
  let wasSlow = false;
  if (timeoutMs === STDIO_PROBE_MS) {
    link.onmessage = (message) => {
      const versions = 'result' in message ? message.result.supportedVersions : undefined;
      wasSlow ||= Array.isArray(versions) && versions.includes(MODERN_REVISION);
    };
  }
  await new Promise((resolve, reject) => {
    deadline.throwIfAborted();
    deadline.addEventListener('abort', reject);
    client.connect(link, { timeout: MAX_TIMER_MS }).then(resolve, reject);
  });
  traceLink(link, upstream);
  if (!wasSlow) return connection.begin(approach === 'sse' ? 'sse' : (client.getProtocolEra() as Dialect));
  await link.close();
  onModernAfterAll();
  return undefined;
}

function linkMaker(upstream: Upstream): (approach: Approach) => Link {
  const { target } = upstream;
  if ('command' in target) return () => new StdioLink(target, upstream);
  const fetch = fetchFor(target, upstream);
  const url = new URL(target.url);
  return (approach) => (approach === 'sse' ? new SseLink(url, fetch) : new HttpLink(url, fetch));
}

function fetchFor(target: UrlTarget, upstream: Upstream): FetchLike {
  const { headers = {}, realm } = target;
  if (!realm && new Headers(headers).has('authorization')) return fetchWith(headers);
  return new Authorization(target, upstream).wrap(
    realm ? fetchWithKeyFor(realm, headers) : fetchWith(headers),
  );
}

/** A failure that no other dialect would avoid. */
function refusalIn(error: unknown): NotSent | undefined {
  if (error instanceof NotSent) return error.hint ? error : undefined;
  if (error instanceof SdkHttpError && [401, 403].includes(error.data.status)) {
    return new NotSent(`it refused access (HTTP ${error.data.status})`, 'Check the key in "headers".');
  }
  return error instanceof Error ? refusalIn(error.cause) : undefined;
}

function describe(error: unknown): string {
  if (error instanceof SdkHttpError) return `it answered HTTP ${error.data.status}`;
  const isClosed = error instanceof SdkError && error.code === SdkErrorCode.ConnectionClosed;
  return isClosed ? 'it closed the connection' : messageOf(error);
}
