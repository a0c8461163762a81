import { secretsAmong } from '../core/secrets.ts';
import { createRedactor } from '../guards/redaction/redactor.ts';
import { secretsOf } from '../toolchain/secrets.ts';
import type { Written } from './servers.ts';
import { hasReference, mapTexts } from './variables.ts';

/** A shorter secret could be a part of any word. */
const MIN_PART_LENGTH = 6;

const redactor = createRedactor();

/** The secret parts of one named value: by its name, by its shape, or as a known kind of key. */
export function secretsIn(name: string, text: string): string[] {
  if (text === '' || hasReference(text) || /^(true|false|[01])$/i.test(text)) return [];
  const found = secretsAmong({ [name]: text });
  const secrets = found.length === 0 && redactor.text(text) !== text ? [text] : found;
  return secrets.map((secret) => secret.replace(/^(Bearer|Basic|Token) +/i, ''));
}

/** An entry with `${NAME}` in place of each secret. `keep` takes a secret away, and gives the name it chose. */
export function withoutSecrets(entry: Written, keep: (wanted: string, secret: string) => string): Written {
  const args = [entry.args ?? []].flat().map(String);
  const inArguments = secretsOf({ kind: 'command', command: '', cwd: '', env: {}, args }).flatMap((secret) =>
    secretsIn('secret', secret),
  );
  return mapTexts(entry, (text, key) => {
    const isPart = (secret: string): boolean =>
      secret.length >= MIN_PART_LENGTH ? text.includes(secret) : text.split(/[=:@]/).includes(secret);
    const fromFlags = key === 'args' ? inArguments.filter(isPart) : [];
    // A reference may stand beside a secret, as in a URL.
    const literal = text.replace(/(?<!\$)\$\{[^{}]*\}/g, '').replace(/^(Bearer|Basic|Token) +$/i, '');
    const secrets = fromFlags.length > 0 ? fromFlags : secretsIn(key, literal);
    const wanted = /^(args|url|command|authorization)$/i.test(key) ? '' : key;
    return [...new Set(secrets)].reduce((rest, secret) => {
      // In postgres://postgres:postgres@db, only the last is the password.
      const [before, after] = rest.includes(`:${secret}@`) ? [':', '@'] : ['', ''];
      const reference = (): string => `\${${keep(wanted, secret.replaceAll('$${', '${'))}}`;
      return rest.replaceAll(before + secret + after, () => before + reference() + after);
    }, text);
  });
}

/** A name for a server's secret that no other value has. `heldBy` gives what a name holds already. */
export function variableFor(
  server: string,
  wanted: string,
  secret: string,
  heldBy: (name: string) => string | undefined,
): string {
  const spell = (text: string): string =>
    text
      .replace(/[^A-Za-z\d]+/g, '_')
      .replace(/^[\d_]+|_$/g, '')
      .toUpperCase();
  const own = `${spell(server) || 'MCP'}_${spell(wanted) || 'SECRET'}`;
  const isFree = (name: string): boolean => (heldBy(name) ?? secret) === secret;
  if (/^[A-Z][A-Z\d]*_[A-Z\d_]+$/.test(wanted) && isFree(wanted)) return wanted;
  let name = own;
  for (let number = 2; !isFree(name); number++) name = `${own}_${number}`;
  return name;
}
