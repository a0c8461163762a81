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
  readonly #draining = new AbortController();

  constructor(backend: Backend) {
    this.backend = backend;
    backend.service.jobs?.work(this.#draining.signal);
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
    return this.#draining.signal.aborted;
  }

  /** Lets calls and jobs finish until `deadline` aborts; calls that remain are aborted and answered. */
  async drain(deadline: AbortSignal): Promise<void> {
    this.#draining.abort();
    const isIdle = (): boolean =>
      [...this.servers].every(({ dispatcher }) => dispatcher.isIdle) &&
      (this.backend.service.jobs?.isIdle() ?? true);
    while (!isIdle() && !deadline.aborted) {
      await sleep(DRAIN_POLL_MS);
      this.#modern?.endSubscriptions();
    }
    await Promise.all([...this.servers].map((server) => server.close()));
  }
}
