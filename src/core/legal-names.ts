import { digest } from './json.ts';
import { isLegalName, MAX_NAME_LENGTH } from './names.ts';

const HASH_LENGTH = 6;

/** What stands before each name of an entry, with its separator. */
export function stemOf(prefix: string): string {
  if (prefix === '') return '';
  const stem = startWithLetter(spell(prefix));
  return /[_-]$/.test(stem) ? stem : `${stem}_`;
}

/**
 * Adds names that every host accepts to `exposed`, by original name. A name that is legal as it stands
 * is placed first, so the result does not depend on the order in which a server lists.
 */
export function expose(stem: string, originals: readonly string[], exposed: Map<string, string>): void {
  const taken = new Set(exposed.values());
  const isLegal = (original: string): boolean => isLegalName(stem + original);
  const ordered = [...originals.filter(isLegal), ...originals.filter((each) => !isLegal(each)).sort()];
  for (const original of ordered) {
    if (exposed.has(original)) continue;
    const plain = startWithLetter(stem + spell(original));
    const name =
      plain.length <= MAX_NAME_LENGTH && !taken.has(plain)
        ? plain
        : `${plain.slice(0, MAX_NAME_LENGTH - HASH_LENGTH - 1)}_${hash(original)}`;
    exposed.set(original, name);
    taken.add(name);
  }
}

/** Letters that ASCII cannot spell, such as Chinese ones, leave a hash, so that two such names differ. */
function spell(text: string): string {
  const unaccented = text.normalize('NFKD').replace(/\p{Mark}/gu, '');
  const ascii = unaccented.replace(/[^\w-]+/g, '_');
  return /[^\0-~]/.test(unaccented) ? `${ascii}_${hash(text)}`.replace(/^_+|_(?=_)/g, '') : ascii;
}

function startWithLetter(name: string): string {
  return /^[A-Za-z]/.test(name) ? name : `x${name}`;
}

function hash(text: string): string {
  return digest(text).slice(0, HASH_LENGTH);
}
