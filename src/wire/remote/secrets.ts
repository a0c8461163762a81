import type { Target } from './target.ts';

const MIN_LENGTH = 6;
const SECRET_NAME = /key|token|secret|pass|pwd|credential|auth|cookie|signature|(^|_)(pat|dsn|sig)($|_)/i;
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/]+)@/;

/** What an entry holds that must reach neither an error, the log nor the cache. */
export class Secrets {
  readonly #values = new Set<string>();

  constructor(target: Target) {
    for (const [name, value] of namedValues(target)) {
      this.add(URL_PASSWORD.exec(value)?.[1]);
      if (!SECRET_NAME.test(name)) continue;
      this.add(value);
      this.add(/^\w+ +(\S+)$/.exec(value)?.[1]);
    }
    if (!('url' in target)) return;
    // Any header or long part of the address may be what lets us in.
    const { pathname, searchParams } = new URL(target.url);
    const parts = [...Object.values(target.headers ?? {}), ...searchParams.values(), ...pathname.split('/')];
    for (const part of parts) if (part.length >= 20) this.add(part);
    this.add(target.oauth?.clientSecret);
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

function namedValues(target: Target): [name: string, value: string][] {
  if ('url' in target) return [...Object.entries(target.headers ?? {}), ...new URL(target.url).searchParams];
  const args = target.args ?? [];
  const options = args.map((word, index): [string, string] => {
    const [, name, value] = /^(-*[\w-]+)(?:=|: *)(?!\/\/)(.*)$/s.exec(word) ?? [];
    const flag = args[index - 1];
    return name && value ? [name, value] : [flag?.startsWith('-') ? flag : '', word];
  });
  return [...Object.entries(target.env ?? {}), ...options];
}
