import { randomBytes, randomUUID } from 'node:crypto';
import { RequestError } from '../../core/errors.ts';
import type { Caller } from '../../core/service.ts';
import { Connection } from '../connection.ts';
import type { Endpoint } from '../endpoint.ts';
import type { Responder } from './responder.ts';
import type { SessionRecord } from './session-store.ts';

export interface SessionLimits {
  /** 5000 by default. */
  maxSessions?: number | undefined;
  /** How long a session with no call and no open stream is kept; four hours by default. */
  sessionIdleMs?: number | undefined;
}

/** Notifications kept for a client that has no stream open just now. */
const MAX_BACKLOG = 100;

export function ownerOf(caller: Caller): string {
  return JSON.stringify([caller.id, caller.access?.profile]);
}

/** What is remembered of one 2025-era HTTP client. */
export class Session {
  readonly record: SessionRecord;
  readonly caller: Caller;
  readonly connection: Connection;
  /** Tells this copy of the session from those on other replicas. */
  readonly mark = randomBytes(6).toString('hex');
  lastUsed = Date.now();
  /** Sees each message that belongs to no request, and says whether it has dealt with it. */
  divert: ((text: string) => boolean) | undefined;
  readonly #backlog = new Set<string>();
  #stream: Responder | undefined;

  constructor(endpoint: Endpoint, caller: Caller, record: SessionRecord) {
    this.record = record;
    this.caller = caller;
    this.connection = new Connection(endpoint, { caller, connection: record.label }, (text) => {
      if (!this.divert?.(text)) this.say(text);
    });
  }

  get hasStream(): boolean {
    return this.#stream !== undefined;
  }

  get isInUse(): boolean {
    return this.hasStream || !this.connection.isIdle;
  }

  say(text: string): void {
    if (this.#stream) this.#stream.event(text);
    else if (this.#backlog.size < MAX_BACKLOG) this.#backlog.add(text);
  }

  detach(): void {
    this.#stream?.response.end();
  }

  /** A new stream replaces the old, whose end a client that reconnects may not have told us of. */
  attach(stream: Responder): void {
    this.detach();
    this.#stream = stream;
    stream.response.once('close', () => {
      if (this.#stream === stream) this.#stream = undefined;
      this.lastUsed = Date.now();
    });
    for (const text of this.#backlog) stream.event(text);
    this.#backlog.clear();
  }

  async close(): Promise<void> {
    await this.connection.close();
    this.detach();
  }
}

/** Sessions by id: bounded, expiring, and each tied to the caller that opened it. */
export class Sessions {
  readonly #endpoint: Endpoint;
  readonly #sessions = new Map<string, Session>();
  readonly max: number;
  readonly idleMs: number;

  constructor(endpoint: Endpoint, { maxSessions = 5000, sessionIdleMs = 4 * 3_600_000 }: SessionLimits) {
    this.#endpoint = endpoint;
    this.max = maxSessions;
    this.idleMs = sessionIdleMs;
  }

  open(caller: Caller, transport: 'http' | 'sse'): Session {
    // The label reaches the audit log, so it is not the session's id.
    const label = `${transport}:${randomBytes(4).toString('hex')}`;
    return this.copy(caller, { id: randomUUID(), owner: ownerOf(caller), transport, label });
  }

  /** Throws when the table is full and no session can make way. */
  copy(caller: Caller, record: SessionRecord): Session {
    const expired = this.#sessions.get(record.id);
    if (expired) void this.end(expired);
    if (this.#sessions.size >= this.max && !this.#makeRoom()) {
      throw new RequestError('The server has as many sessions as it can keep.', { hint: 'Try again later.' });
    }
    const session = new Session(this.#endpoint, caller, record);
    this.#sessions.set(record.id, session);
    return session;
  }

  get(id: string): Session | undefined {
    return this.#sessions.get(id);
  }

  all(): Session[] {
    return [...this.#sessions.values()];
  }

  /** Another caller's session looks the same as one that never was. */
  find(id: unknown, caller: Caller): Session | undefined {
    const session = typeof id === 'string' ? this.#sessions.get(id) : undefined;
    if (session?.caller.id !== caller.id || session.caller.access?.profile !== caller.access?.profile)
      return undefined;
    if (this.#hasExpired(session)) return undefined;
    session.lastUsed = Date.now();
    return session;
  }

  end(session: Session): Promise<void> {
    if (this.get(session.record.id) === session) this.#sessions.delete(session.record.id);
    return session.close();
  }

  expire(): void {
    for (const session of this.#sessions.values()) if (this.#hasExpired(session)) void this.end(session);
  }

  async endAll(): Promise<void> {
    await Promise.all(this.all().map((session) => this.end(session)));
  }

  #hasExpired(session: Session): boolean {
    return Date.now() - session.lastUsed > this.idleMs && !session.isInUse;
  }

  /** The caller with the most idle sessions gives up its oldest, so that one caller cannot push out the rest. */
  #makeRoom(): boolean {
    const idle = new Map<string, { count: number; oldest: Session }>();
    for (const session of this.#sessions.values()) {
      if (session.isInUse) continue;
      const { count = 0, oldest = session } = idle.get(session.caller.id) ?? {};
      idle.set(session.caller.id, {
        count: count + 1,
        oldest: session.lastUsed < oldest.lastUsed ? session : oldest,
      });
    }
    const [fullest] = [...idle.values()].sort((a, b) => b.count - a.count);
    if (fullest) void this.end(fullest.oldest);
    return fullest !== undefined;
  }
}
