import type { Log } from '../core/log.ts';
import type { Call, Method, Outcome, Service } from '../core/service.ts';

/** Counts the calls that each server is running, so that a removed one can finish them. */
export class Usage {
  readonly #running = new WeakMap<Service, number>();
  readonly #unwanted = new Set<Service>();
  readonly #closing = new Set<Promise<void>>();
  readonly #log: Log | undefined;

  constructor(log: Log | undefined) {
    this.#log = log;
  }

  async send<M extends Method>(service: Service, call: Call<M>): Promise<Outcome<M>> {
    this.#count(service, 1);
    try {
      return await service.handle(call);
    } finally {
      if (this.#count(service, -1) === 0 && this.#unwanted.has(service)) this.#close(service);
    }
  }

  closeWhenUnused(service: Service): void {
    if (this.#count(service, 0) > 0) this.#unwanted.add(service);
    else this.#close(service);
  }

  async closeAll(services: readonly Service[]): Promise<void> {
    for (const service of new Set([...services, ...this.#unwanted])) this.#close(service);
    await Promise.all(this.#closing);
  }

  #count(service: Service, change: number): number {
    const count = (this.#running.get(service) ?? 0) + change;
    this.#running.set(service, count);
    return count;
  }

  #close(service: Service): void {
    this.#unwanted.delete(service);
    const closing = service
      .close()
      .catch((error: unknown) =>
        this.#log?.warn('A server failed to close', { server: service.info.name, error }),
      )
      .finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }
}
