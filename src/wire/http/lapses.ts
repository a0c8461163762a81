import type { ServerResponse } from 'node:http';
import type { Authenticate } from '../auth.ts';

const CHECK_EVERY_MS = 10_000;

/** Ends the notification streams of a token that has been revoked or has expired since they were opened. */
export class LapseWatch {
  readonly #streams = new Map<string, Set<ServerResponse>>();
  readonly #authenticate: Authenticate;
  #timer: NodeJS.Timeout | undefined;

  constructor(authenticate: Authenticate) {
    this.#authenticate = authenticate;
  }

  /** A call is left to finish: it was allowed when it began, and its timeout bounds it. */
  add(token: string, response: ServerResponse): void {
    const { method, headers } = response.req;
    if (method !== 'GET' && headers['mcp-method'] !== 'subscriptions/listen') return;
    const streams = this.#streams.get(token) ?? new Set();
    this.#streams.set(token, streams.add(response));
    response.once('close', () => {
      streams.delete(response);
      if (streams.size === 0) this.#streams.delete(token);
    });
    this.#timer ??= setTimeout(() => this.#check(), CHECK_EVERY_MS).unref();
  }

  async #check(): Promise<void> {
    for (const [token, streams] of this.#streams) {
      try {
        if (!(await this.#authenticate(token))) for (const stream of streams) stream.destroy();
      } catch {
        // The store or the issuer is down, which says nothing against the token.
      }
    }
    if (this.#streams.size > 0) this.#timer?.refresh();
    else this.#timer = undefined;
  }
}
