import { secretsOfServer } from '../../core/secrets.ts';
import type { Target } from './target.ts';

const MIN_LENGTH = 6;

/** What an entry holds that must reach neither an error, the log nor the cache. */
export class Secrets {
  readonly #values = new Set<string>();

  constructor(target: Target) {
    for (const secret of secretsOfServer(target)) {
      this.add(secret);
      // Without a scheme such as "Bearer".
      this.add(/^\w+ +(\S+)$/.exec(secret)?.[1]);
    }
    if (!('url' in target)) return;
    // Any header or long part of the address may be what lets us in.
    const { pathname, searchParams } = new URL(target.url);
    const parts = [...Object.values(target.headers ?? {}), ...searchParams.values(), ...pathname.split('/')];
    for (const part of parts) if (part.length >= 20) this.add(part);
  }

  add(value: string | undefined): void {
    // Output is cleared a line at a time, and a catalog as JSON.
    for (const line of value?.split('\n').map((each) => each.trim()) ?? []) {
      if (line.length >= MIN_LENGTH) this.#values.add(line).add(JSON.stringify(line).slice(1, -1));
    }
  }

  hide(text: string): string {
    let hidden = text;
    for (const value of this.#values) hidden = hidden.replaceAll(value, '[hidden]');
    return hidden;
  }
}
