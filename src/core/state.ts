import type { Json } from './json.ts';

/** JSON values by key, kept across restarts. */
export interface State {
  get<T = Json>(key: string): Promise<T | undefined>;
  set(key: string, value: unknown): Promise<void>;
  /** Changes a value so that concurrent changes are not lost. `change` cannot be async. */
  update<T = Json>(key: string, change: (current: T | undefined) => T): Promise<T>;
  delete(key: string): Promise<void>;
  keys(): Promise<string[]>;
}

/** `beforeChange` throws to stop a change. */
export type StateStore = (server: string, caller: string, beforeChange: () => void) => State;
