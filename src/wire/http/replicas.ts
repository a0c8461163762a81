import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import { messageOf } from '../../core/errors.ts';
import { digest, isObject } from '../../core/json.ts';
import type { Log } from '../../core/log.ts';
import type { Caller } from '../../core/service.ts';
import type { BatchSink } from '../connection.ts';
import { check, isRequest, type Outgoing, Rejection } from '../messages.ts';
import { isAnswerTo, markQuestion, unmarkAnswer } from './question-ids.ts';
import type { SessionStore } from './session-store.ts';
import { ownerOf, type Session, type Sessions } from './sessions.ts';

const RENEW_MS = 60_000;
const INITIALIZED = { jsonrpc: '2.0', method: 'notifications/initialized' };

/** What one copy of a session tells the others. */
type News =
  /** From the client, and already taken by the sender. */
  | { kind: 'heard'; messages: unknown[]; caller: Caller }
  /** From the client of an HTTP+SSE session, for the replica that holds its stream. */
  | { kind: 'posted'; parsed: unknown; caller: Caller }
  /** For the client, from a copy with no stream. */
  | { kind: 'said'; message: JSONRPCMessage }
  | { kind: 'attached' | 'ended' };
type Letter = News & { id: string; from: string };

/**
 * Lets any replica serve a 2025-era session. The requests that set a session up are kept in the store, and a
 * replica that meets it for the first time makes a copy by running them again. A call runs where it lands;
 * answers and notifications go to every copy, since any of them may be waiting for one.
 */
export class Replicas {
  readonly #store: SessionStore;
  readonly #sessions: Sessions;
  readonly #log: Log;
  /** The sessions here that the store has too. */
  readonly #kept = new WeakSet<Session>();
  readonly #copying = new Map<string, Promise<void>>();
  readonly #closing = new AbortController();
  readonly #listening: Promise<void>;
  readonly #timer: NodeJS.Timeout;
  #renewedAt = 0;

  constructor(store: SessionStore, sessions: Sessions, log: Log) {
    this.#store = store;
    this.#sessions = sessions;
    this.#log = log;
    this.#listening = store.listen({
      signal: this.#closing.signal,
      onMessage: (letter: Letter) => this.#quietly(this.#read(letter)),
      onGap: () => this.#quietly(this.#catchUp()),
    });
    const interval = Math.min(RENEW_MS, sessions.idleMs / 4);
    this.#timer = setInterval(() => this.#quietly(this.#renew()), interval).unref();
  }

  /** Makes a session that was opened here known to the others. */
  async share(session: Session): Promise<void> {
    await this.#listening;
    await this.#store.create(session.record, Date.now() + this.#sessions.idleMs);
    this.#adopt(session);
  }

  /** Finds a session that was opened elsewhere. */
  async find(id: unknown, caller: Caller): Promise<Session | undefined> {
    if (typeof id !== 'string' || !/^[\da-f-]{36}$/.test(id)) return undefined;
    while (this.#copying.has(id)) await this.#copying.get(id)?.catch(() => {});
    if (!this.#sessions.find(id, caller)) {
      const copying = this.#copy(id, caller).finally(() => this.#copying.delete(id));
      this.#copying.set(id, copying);
      await copying;
    }
    return this.#sessions.find(id, caller);
  }

  isCopying(id: unknown): boolean {
    return this.#copying.has(id as string);
  }

  /** As `Connection.receive`. The reply waits until the other replicas have what they need of the request. */
  receive(
    session: Session,
    parsed: unknown,
    sink: BatchSink,
    caller: Caller,
    fail: (error: unknown) => void,
  ): void {
    const unmark = (message: unknown): unknown => unmarkAnswer(message, session.mark);
    const messages = [parsed].flat().filter((message) => concernsOthers(message, session.mark));
    const marking: BatchSink = {
      send: (message) => sink.send(markQuestion(message, session.mark)),
      finish: (reply, isRefusal) => {
        if (messages.length === 0) sink.finish(reply, isRefusal);
        else this.#passOn(session, messages, reply, caller).then(() => sink.finish(reply, isRefusal), fail);
      },
    };
    session.connection.receive(Array.isArray(parsed) ? parsed.map(unmark) : unmark(parsed), marking, caller);
  }

  /** An HTTP+SSE session runs wholly where its stream is. */
  post(session: Session, parsed: unknown, caller: Caller): Promise<void> {
    return this.#tell(session, { kind: 'posted', parsed, caller });
  }

  attached(session: Session): void {
    this.#quietly(this.#tell(session, { kind: 'attached' }));
  }

  async end(session: Session): Promise<void> {
    await this.#store.remove(session.record.id);
    await this.#tell(session, { kind: 'ended' });
  }

  /** The sessions live on in the other replicas. */
  async close(): Promise<void> {
    clearInterval(this.#timer);
    this.#closing.abort();
    await this.#renewUsed().catch(() => {});
  }

  #adopt(session: Session): void {
    this.#kept.add(session);
    if (session.record.transport === 'sse') return;
    // Every copy hears of changes by itself, but only the one that asked a question can withdraw it.
    session.divert = (text) => {
      const message = JSON.parse(text);
      if (message.method !== 'notifications/cancelled') return false;
      const marked = markQuestion(message, session.mark);
      if (session.hasStream) session.say(JSON.stringify(marked));
      else this.#quietly(this.#tell(session, { kind: 'said', message: marked }));
      return true;
    };
  }

  async #copy(id: string, caller: Caller): Promise<void> {
    await this.#listening;
    const found = await this.#store.load(id);
    if (found?.owner !== ownerOf(caller)) return;
    const { setup, ...record } = found;
    const session = this.#sessions.copy(caller, record);
    if (record.transport === 'http') await replay(session, [...setup, INITIALIZED], caller);
    this.#adopt(session);
  }

  async #passOn(
    session: Session,
    messages: unknown[],
    reply: Outgoing | Outgoing[] | undefined,
    caller: Caller,
  ): Promise<void> {
    const succeeded = [reply ?? []].flat().flatMap((each) => ('result' in each ? [each.id] : []));
    const heard: unknown[] = [];
    for (const message of messages as JSONRPCMessage[]) {
      if (isRequest(message)) {
        if (!succeeded.includes(message.id)) continue;
        const { id } = session.record;
        const kept = message.method === 'resources/unsubscribe' ? undefined : message;
        const isOpening = !this.#kept.has(session);
        if (isOpening) await this.share(session);
        await this.#store.setUp(id, setupKey(message) as string, kept);
        if (isOpening) continue;
      }
      heard.push(message);
    }
    if (heard.length > 0) await this.#tell(session, { kind: 'heard', messages: heard, caller });
  }

  #tell(session: Session, news: News): Promise<void> {
    return this.#store.publish({ ...news, id: session.record.id, from: session.mark });
  }

  async #read(letter: Letter): Promise<void> {
    if (this.#copying.has(letter.id)) await this.#copying.get(letter.id);
    const session = this.#sessions.get(letter.id);
    if (!session || session.mark === letter.from) return;
    if (letter.kind === 'heard') {
      const messages = letter.messages.map((message) => unmarkAnswer(message, session.mark));
      await replay(session, messages, letter.caller);
    } else if (letter.kind === 'ended') await this.#sessions.end(session);
    else if (letter.kind === 'attached') session.detach();
    else if (!session.hasStream) return;
    else if (letter.kind === 'said') session.say(JSON.stringify(letter.message));
    else if (letter.kind === 'posted')
      session.connection.receive(letter.parsed, session.connection.sink, letter.caller);
  }

  async #catchUp(): Promise<void> {
    for (const session of this.#sessions.all().filter((each) => this.#kept.has(each))) {
      const found = await this.#store.load(session.record.id);
      if (!found && !session.isInUse) await this.#sessions.end(session);
      else if (found?.transport === 'http')
        await replay(session, [...found.setup, INITIALIZED], session.caller);
    }
  }

  async #renew(): Promise<void> {
    await this.#renewUsed();
    await this.#store.sweep(this.#sessions.max);
  }

  async #renewUsed(): Promise<void> {
    const now = Date.now();
    const used = this.#sessions
      .all()
      .filter(
        (session) => this.#kept.has(session) && (session.isInUse || session.lastUsed >= this.#renewedAt),
      );
    const ids = used.map(({ record }) => record.id);
    const remaining = new Set(await this.#store.renew(ids, now + this.#sessions.idleMs));
    this.#renewedAt = now;
    for (const session of used) if (!remaining.has(session.record.id)) await this.#sessions.end(session);
  }

  #quietly(work: Promise<void>): void {
    work.catch((error) => this.#log.debug('Sessions could not be shared', { reason: messageOf(error) }));
  }
}

/** Names what a request sets for the rest of its session. `initialize` sorts first. */
function setupKey({ method, params }: { method: string; params?: unknown }): string | undefined {
  if (method === 'initialize' || method === 'logging/setLevel') return method;
  if (method !== 'resources/subscribe' && method !== 'resources/unsubscribe') return undefined;
  return `resource ${digest(isObject(params) ? String(params.uri) : '')}`;
}

function concernsOthers(given: unknown, mark: string): boolean {
  const message = check(given);
  if (message instanceof Rejection) return false;
  return isRequest(message) ? setupKey(message) !== undefined : !isAnswerTo(message, mark);
}

/** The client has had its replies already. */
async function replay(session: Session, messages: unknown[], caller: Caller): Promise<void> {
  for (const message of messages) {
    await new Promise((finish) => session.connection.receive(message, { send() {}, finish }, caller));
  }
}
