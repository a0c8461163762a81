/** What every replica needs to serve a session. */
export interface SessionRecord {
  id: string;
  /** Names the caller and its profile. */
  owner: string;
  transport: 'http' | 'sse';
  /** For the audit log. */
  label: string;
}

/** Where replicas keep their sessions, and how they reach each other. Times are milliseconds. */
export interface SessionStore {
  create(record: SessionRecord, expiresAt: number): Promise<void>;
  /** Nothing once it has expired. `setup` has the kept requests in the order of their keys. */
  load(id: string): Promise<(SessionRecord & { setup: unknown[] }) | undefined>;
  /** Keeps a request under `key`, in place of an earlier one; with none, forgets that one. */
  setUp(id: string, key: string, request: unknown): Promise<void>;
  remove(id: string): Promise<void>;
  /** Gives the ids that are still there. */
  renew(ids: string[], expiresAt: number): Promise<string[]>;
  /** Removes what has expired, and each owner's oldest past `limit`. */
  sweep(limit: number): Promise<void>;
  /** Reaches every replica, this one too. */
  publish(message: unknown): Promise<void>;
  listen(listener: { signal: AbortSignal; onMessage(message: never): void; onGap(): void }): Promise<void>;
}
