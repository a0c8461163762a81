import { ToolError } from '../core/errors.ts';
import { MiB } from '../core/limits.ts';
import type { Log } from '../core/log.ts';
import type { Relay } from './postgres/relay.ts';

const MAX_MESSAGE_BYTES = 16 * MiB;

export interface Listener<Message> {
  /** Ends the listening. */
  signal: AbortSignal;
  onMessage(message: Message): void;
  /** The link to the other processes was down, so messages may have been missed: look again. */
  onGap?(): void;
}

/** Messages by topic, within this process and, through a relay, to the others. None is stored. */
export class Topics {
  readonly #listeners = new Map<string, Set<Listener<never>>>();
  readonly #relay: () => Promise<Relay | undefined> | undefined;
  readonly #log: Log | undefined;

  constructor(relay: () => Promise<Relay | undefined> | undefined, log: Log | undefined) {
    this.#relay = relay;
    this.#log = log;
  }

  async publish(topic: string, message: unknown): Promise<void> {
    const text = JSON.stringify(message ?? null);
    if (Buffer.byteLength(text) > MAX_MESSAGE_BYTES)
      throw new ToolError('A message between replicas cannot be larger than 16 MiB.');
    this.receive(topic, text);
    await (await this.#relay())?.send(topic, text);
  }

  async listen(topic: string, listener: Listener<never>): Promise<void> {
    if (listener.signal.aborted) return;
    const listeners = this.#listeners.get(topic) ?? new Set();
    this.#listeners.set(topic, listeners.add(listener));
    const relay = this.#relay();
    const leave = async (): Promise<void> => {
      listeners.delete(listener);
      if (listeners.size > 0) return;
      this.#listeners.delete(topic);
      await (await relay)?.want(topic, this.#listeners.has(topic));
    };
    listener.signal.addEventListener('abort', () => void leave(), { once: true });
    await (await relay)?.want(topic, this.#listeners.has(topic));
  }

  receive(topic: string, text: string): void {
    for (const listener of this.#listeners.get(topic) ?? []) {
      this.#contain(() => listener.onMessage(JSON.parse(text) as never));
    }
  }

  resumed(): void {
    for (const listeners of this.#listeners.values()) {
      for (const listener of listeners) this.#contain(() => listener.onGap?.());
    }
  }

  #contain(deliver: () => void): void {
    try {
      deliver();
    } catch (error) {
      this.#log?.error('A listener on the store failed', { error });
    }
  }
}
