import type { ClientInfo, Service } from './service.ts';

export interface ServerStatus {
  /** An `idle` server starts when it is next used. A `failed` one is tried again from `retryAt`. */
  state: 'idle' | 'starting' | 'running' | 'failed';
  /** The protocol revision that it speaks. */
  protocol?: string | undefined;
  tools?: number | undefined;
  /** How often it has stopped unasked. */
  crashes?: number | undefined;
  error?: string | undefined;
  /** Why it last failed, once it is running or idle again. */
  lastError?: string | undefined;
  retryAt?: string | undefined;
}

/** A server in another process or on another machine, which may be down. */
export interface Supervised extends Service {
  status(): ServerStatus;
  /** Whether a client is this very service, whose address has led back here. */
  isSelf(client: ClientInfo): boolean;
}

export function isSupervised(service: Service): service is Supervised {
  return 'isSelf' in service;
}
