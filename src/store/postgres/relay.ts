import { createHash, randomUUID } from 'node:crypto';
import type pg from 'pg';
import type { Pool } from './pool.ts';

/** PostgreSQL takes a payload of under 8000 bytes. */
const PART_LENGTH = 7900;
const RETRY_MS = 500;
const PING_MS = 10_000;

export interface Receiver {
  receive(topic: string, text: string): void;
  /** Listening has begun again, and what was sent meanwhile is lost. */
  resumed(): void;
}

/** Carries messages between processes by LISTEN and NOTIFY, on a connection that mends itself. */
export class Relay {
  readonly #pool: Pool;
  readonly #schema: string;
  readonly #receiver: Receiver;
  readonly #sender = randomUUID();
  /** The topic of each channel that is wanted. */
  readonly #topics = new Map<string, string>();
  #link: { client: pg.Client; channels: Set<string> } | undefined;
  #lastSync: Promise<void> = Promise.resolve();
  #nextSync: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #hasGap = false;
  #parts: string[] = [];

  constructor(pool: Pool, schema: string, receiver: Receiver) {
    this.#pool = pool;
    this.#schema = schema;
    this.#receiver = receiver;
  }

  /** The parts of a long message go in one statement, so they arrive together and in order. */
  async send(topic: string, text: string): Promise<void> {
    const encoded = Buffer.from(text).toString('base64');
    const count = Math.ceil(encoded.length / PART_LENGTH);
    const parts = Array.from({ length: count }, (_, index) => {
      const part = encoded.slice(index * PART_LENGTH, (index + 1) * PART_LENGTH);
      return `${this.#sender} ${index} ${count} ${part}`;
    });
    await this.#pool.run('select pg_notify($1, part) from unnest($2::text[]) as part', [
      this.#channel(topic),
      parts,
    ]);
  }

  /** Resolves once the server knows, or has failed to answer. */
  want(topic: string, isWanted: boolean): Promise<void> {
    if (isWanted) this.#topics.set(this.#channel(topic), topic);
    else this.#topics.delete(this.#channel(topic));
    return this.#sync();
  }

  close(): Promise<void> {
    this.#topics.clear();
    return this.#sync();
  }

  #channel(topic: string): string {
    return `mcpwright_${createHash('sha256').update(`${this.#schema} ${topic}`).digest('hex').slice(0, 32)}`;
  }

  #sync(): Promise<void> {
    this.#nextSync ??= this.#lastSync.then(async () => {
      this.#nextSync = undefined;
      clearTimeout(this.#timer);
      if (this.#topics.size === 0) return this.#disconnect();
      await this.#subscribe().catch(() => this.#lose());
      this.#timer = setTimeout(() => void this.#sync(), this.#link ? PING_MS : RETRY_MS).unref();
    });
    this.#lastSync = this.#nextSync;
    return this.#nextSync;
  }

  async #subscribe(): Promise<void> {
    this.#link ??= { client: await this.#connect(), channels: new Set() };
    const link = this.#link;
    const wanted = new Set(this.#topics.keys());
    const statements = [
      ...[...wanted].filter((name) => !link.channels.has(name)).map((name) => `listen ${name}`),
      ...[...link.channels].filter((name) => !wanted.has(name)).map((name) => `unlisten ${name}`),
    ];
    await link.client.query(statements.join(';') || 'select');
    link.channels = wanted;
    if (!this.#hasGap) return;
    this.#hasGap = false;
    this.#receiver.resumed();
  }

  async #connect(): Promise<pg.Client> {
    const client = await this.#pool.connectApart();
    client.on('notification', ({ channel, payload = '' }) => this.#receive(channel, payload));
    client.on('end', () => {
      if (this.#link?.client !== client) return;
      this.#lose();
      void this.#sync();
    });
    return client;
  }

  #receive(channel: string, payload: string): void {
    const [sender, index, count, part = ''] = payload.split(' ');
    if (sender === this.#sender) return;
    if (index === '0') this.#parts = [];
    if (this.#parts.push(part) !== Number(count)) return;
    const text = Buffer.from(this.#parts.splice(0).join(''), 'base64').toString();
    const topic = this.#topics.get(channel);
    if (topic !== undefined) this.#receiver.receive(topic, text);
  }

  #lose(): void {
    this.#hasGap = true;
    this.#disconnect();
  }

  #disconnect(): void {
    const link = this.#link;
    this.#link = undefined;
    void link?.client.end();
  }
}
