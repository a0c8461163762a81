import { useEffect, useState } from 'preact/hooks';

/** A value outside the tree. Components that `use` it are drawn again when it is set. */
interface Shared<Value> {
  readonly value: Value;
  set(value: Value): void;
  use(): Value;
}

export function shared<Value>(initial: Value): Shared<Value> {
  const listeners = new Set<(value: Value) => void>();
  let current = initial;
  return {
    get value() {
      return current;
    },
    set(value) {
      current = value;
      for (const listener of listeners) listener(value);
    },
    use() {
      const [, redraw] = useState(current);
      useEffect(() => {
        listeners.add(redraw);
        redraw(current);
        return () => listeners.delete(redraw);
      }, []);
      return current;
    },
  };
}

/** Also kept in the browser's storage. */
export function kept(storage: Storage, name: string, initial: string): Shared<string> {
  const key = `mcpwright.${name}`;
  const inner = shared(storage.getItem(key) ?? initial);
  const { set } = inner;
  inner.set = (value) => {
    storage.setItem(key, value);
    set(value);
  };
  return inner;
}
