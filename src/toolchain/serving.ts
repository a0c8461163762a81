import { setTimeout as sleep } from 'node:timers/promises';
import { LOCAL_CALLER, withProfile } from '../core/calls.ts';
import { type Duration, milliseconds } from '../core/duration.ts';
import type { Service } from '../core/service.ts';
import type { Endpoint } from '../wire/endpoint.ts';
import { listenOnStdio } from '../wire/stdio.ts';
import { createEndpoint } from './endpoint.ts';
import type { ServeHttpOptions } from './http.ts';
import { ownProcess } from './process.ts';
import { startReporting } from './reporting.ts';
import { guarded, type Runtime, type StackOptions } from './runtime.ts';

export interface ServingOptions extends StackOptions {
  /** Serves on HTTP in place of stdio. A number is the port. */
  http?: number | ServeHttpOptions | undefined;
  /** Limits every caller to this profile of a gateway. */
  profile?: string | undefined;
  /** How long calls in flight get to finish at shutdown: 5 s on stdio and 10 s on HTTP by default. */
  drainTimeout?: Duration | undefined;
  /** Set to false inside a larger program: signals, stray errors and exiting are then left to it. */
  ownProcess?: boolean | undefined;
}

export interface Serving {
  /** The MCP endpoint, on HTTP. */
  url: string | undefined;
  /** Drains calls, then closes the service and the store. Calling it again cuts the wait short. */
  close(): Promise<void>;
  /** Settles when serving has ended, for whatever reason. */
  closed: Promise<void>;
}

/** How long a service that will not close may hold up the end. */
const CLOSE_LIMIT_MS = 5000;

interface Listener {
  url?: string;
  gone?: Promise<void>;
  close(): Promise<void>;
}

/** Serves until stopped. It closes the service and the runtime, but does not exit the process. */
export async function startServing(
  unguarded: Service,
  runtime: Runtime,
  options: ServingOptions,
): Promise<Serving> {
  const drainMs = milliseconds(options.drainTimeout ?? (options.http === undefined ? '5s' : '10s'));
  const service = guarded(unguarded, runtime, options);
  let host: string | undefined;
  const handle: Service['handle'] = (call) => {
    host ??= call.client.name;
    return service.handle(call);
  };
  // On stdio there is one client, whose name tells this process from the others in the console.
  const endpoint = createEndpoint(options.http === undefined ? { ...service, handle } : service, runtime);
  const listener = await listen(endpoint, runtime, options);
  const reporting = startReporting({ service: unguarded, url: listener.url, host: () => host }, runtime);

  const deadline = new AbortController();
  let begin: (() => void) | undefined;
  const closed = new Promise<void>((resolve) => {
    begin = resolve;
  }).then(async () => {
    const timer = setTimeout(() => deadline.abort(), drainMs);
    await endpoint.drain(deadline.signal);
    clearTimeout(timer);
    for (const part of [listener, reporting, service, runtime]) {
      const closing = part.close().catch((error) => runtime.log.error('Shutting down failed', { error }));
      await Promise.race([closing, sleep(CLOSE_LIMIT_MS, undefined, { ref: options.ownProcess !== false })]);
    }
  });

  function close(): Promise<void> {
    if (endpoint.isDraining) deadline.abort();
    begin?.();
    return closed;
  }
  void listener.gone?.then(begin);
  if (options.ownProcess !== false) ownProcess(runtime.log, close);
  return { url: listener.url, close, closed };
}

async function listen(
  endpoint: Endpoint,
  runtime: Runtime,
  { http, profile }: ServingOptions,
): Promise<Listener> {
  if (http === undefined) return listenOnStdio(endpoint, withProfile(LOCAL_CALLER, profile));
  const { serveOnHttp } = await import('./http.ts');
  return serveOnHttp(endpoint, runtime, typeof http === 'number' ? { port: http } : http, profile);
}
