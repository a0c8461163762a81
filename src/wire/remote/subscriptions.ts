import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, McpSubscription } from '@modelcontextprotocol/client';
import { LISTS } from '../../core/changes.ts';
import { messageOf } from '../../core/errors.ts';
import type { Change } from '../../core/service.ts';
import type { Upstream } from './upstream.ts';

const ANSWER_MS = 3000;
const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 60_000;

/** Keeps one connection subscribed to the server's lists and to the URIs that somebody watches. */
export class Subscriptions {
  readonly #upstream: Upstream;
  readonly #client: Client;
  readonly #report: (change: Change) => void;
  readonly #stopped = new AbortController();
  #uris: readonly string[] = [];
  #stream: McpSubscription | undefined;
  #work: Promise<void> = Promise.resolve();

  constructor(upstream: Upstream, client: Client, report: (change: Change) => void) {
    this.#upstream = upstream;
    this.#client = client;
    this.#report = report;
    for (const list of LISTS)
      client.setNotificationHandler(`notifications/${list}/list_changed`, () => report({ list }));
    client.setNotificationHandler('notifications/resources/updated', ({ params }) =>
      report({ uri: params.uri }),
    );
  }

  /** Resolves once the server has taken note, or has failed to. */
  follow(wanted: () => readonly string[]): Promise<void> {
    this.#work = this.#work
      .then(() => this.#apply(wanted()))
      .catch((error: unknown) => this.#complain(error));
    return this.#work;
  }

  stop(): void {
    this.#stopped.abort();
  }

  async #apply(wanted: readonly string[]): Promise<void> {
    const client = this.#client;
    const uris = client.getServerCapabilities()?.resources?.subscribe ? wanted : [];
    const added = uris.filter((uri) => !this.#uris.includes(uri));
    const removed = this.#uris.filter((uri) => !uris.includes(uri));
    this.#uris = uris;
    if (client.getProtocolEra() === 'modern') {
      if (!this.#stream || added.length + removed.length > 0) await this.#listen();
      return;
    }
    await Promise.all([
      ...added.map((uri) => client.subscribeResource({ uri }, { timeout: ANSWER_MS })),
      ...removed.map((uri) => client.unsubscribeResource({ uri }, { timeout: ANSWER_MS })),
    ]);
  }

  /** The new stream opens before the old one closes, so no change falls between them. */
  async #listen(): Promise<void> {
    const capabilities = this.#client.getServerCapabilities();
    const lists = LISTS.filter((list) => capabilities?.[list]?.listChanged);
    const previous = this.#stream;
    const filter = {
      ...Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true])),
      ...(this.#uris.length > 0 && { resourceSubscriptions: [...this.#uris] }),
    };
    const stream =
      Object.keys(filter).length > 0 ? await this.#client.listen(filter, { timeout: ANSWER_MS }) : undefined;
    this.#stream = stream;
    void previous?.close();
    void stream?.closed.then(() => this.#reopen(stream)).catch(() => {});
  }

  async #reopen(ended: McpSubscription): Promise<void> {
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      await sleep(pause, undefined, { signal: this.#stopped.signal, ref: false });
      if (this.#stream !== ended || !this.#client.transport) return;
      this.#work = this.#work.then(() => this.#listen()).catch((error: unknown) => this.#complain(error));
      await this.#work;
      if (this.#stream === ended) continue;
      // Anything may have changed in the gap.
      for (const list of LISTS) this.#report({ list });
      for (const uri of this.#uris) this.#report({ uri });
      return;
    }
  }

  #complain(error: unknown): void {
    const { log, name, secrets } = this.#upstream;
    log?.debug('A subscription failed', { server: name, reason: secrets.hide(messageOf(error)) });
  }
}
