interface Entry {
  value: Promise<unknown>;
  /** Infinite while the value is on its way. */
  expires: number;
  waiting: number;
  loading: AbortController;
}

type Cache = <T>(
  request: { key: string; lifetime: number; signal: AbortSignal },
  load: (signal: AbortSignal) => Promise<T>,
) => Promise<T>;

/**
 * Keeps the most recently used values, and no failures. Equal requests share one load, which stops only
 * when all of them have been cancelled.
 */
export function createCache(capacity: number): Cache {
  const entries = new Map<string, Entry>();

  function forget(key: string, entry: Entry): void {
    if (entries.get(key) === entry) entries.delete(key);
  }

  function start(key: string, lifetime: number, load: (signal: AbortSignal) => Promise<unknown>): Entry {
    const loading = new AbortController();
    const entry = { value: load(loading.signal), expires: Number.POSITIVE_INFINITY, waiting: 0, loading };
    entry.value.then(
      () => {
        entry.expires = Date.now() + lifetime;
      },
      () => forget(key, entry),
    );
    return entry;
  }

  return async ({ key, lifetime, signal }, load) => {
    signal.throwIfAborted();
    const known = entries.get(key);
    const entry = known && known.expires > Date.now() ? known : start(key, lifetime, load);
    entries.delete(key);
    entries.set(key, entry);
    if (entries.size > capacity) entries.delete(entries.keys().next().value as string);

    const leave = (): void => {
      if (--entry.waiting > 0 || Number.isFinite(entry.expires)) return;
      forget(key, entry);
      entry.loading.abort(signal.reason);
    };
    entry.waiting++;
    signal.addEventListener('abort', leave);
    try {
      return (await entry.value) as Awaited<ReturnType<typeof load>>;
    } finally {
      signal.removeEventListener('abort', leave);
    }
  };
}
