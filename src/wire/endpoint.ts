import { setTimeout as sleep } from 'node:timers/promises';
import { ModernServer } from './modern-server.ts';
import type { Backend, ProtocolServer } from './protocol-server.ts';

const DRAIN_POLL_MS = 10;

/** One service as all of its connections see it. */
export class Endpoint {
  readonly backend: Backend;
  /** Every SDK server that may have calls in flight. */
  readonly servers = new Set<ProtocolServer>();
  #modern: ModernServer | undefined;
  #isDraining = false;

  constructor(backend: Backend) {
    this.backend = backend;
  }

  get modern(): ModernServer {
    if (!this.#modern) {
      this.#modern = new ModernServer(this.backend);
      this.servers.add(this.#modern);
    }
    return this.#modern;
  }

  /** New requests are refused from here on. */
  get isDraining(): boolean {
    return this.#isDraining;
  }

  /** Lets calls in flight finish until `deadline` aborts; those that remain are aborted and answered. */
  async drain(deadline: AbortSignal): Promise<void> {
    this.#isDraining = true;
    const isIdle = (): boolean => [...this.servers].every(({ dispatcher }) => dispatcher.isIdle);
    while (!isIdle() && !deadline.aborted) {
      await sleep(DRAIN_POLL_MS);
      this.#modern?.endSubscriptions();
    }
    await Promise.all([...this.servers].map((server) => server.close()));
  }
}
