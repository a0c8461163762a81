/**
 * A map for what comes and goes with each request. V8 links each table that a `Map` has outgrown to the next,
 * entries and all, until a full collection. With a plain one, every request would reach the old generation.
 */
export class InFlight<K, V> {
  readonly #slots = new Map<K, { value: V | undefined }>();

  get size(): number {
    return this.#slots.size;
  }

  get(key: K): V | undefined {
    return this.#slots.get(key)?.value;
  }

  set(key: K, value: V): void {
    this.#slots.set(key, { value });
  }

  delete(key: K): void {
    const slot = this.#slots.get(key);
    if (slot) slot.value = undefined;
    this.#slots.delete(key);
  }

  keys(): K[] {
    return [...this.#slots.keys()];
  }
}
