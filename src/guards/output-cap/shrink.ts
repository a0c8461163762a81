import { isObject } from '../../core/json.ts';
import { tokensIn } from '../../core/tokens.ts';
import { headOf } from './tokens.ts';

/** Dates, ids and the like are never cut. */
const MAX_UNCUT_LENGTH = 64;
/** The least that a member of an object is given, where there are too many to keep. */
const MIN_SHARE = 40;

/**
 * A JSON value of the same shape in about `tokens`: lists lose their last items, large objects their last
 * keys, and long texts their end. `needed` holds the keys and texts that must stay.
 */
export function shrink(value: unknown, tokens: number, needed?: ReadonlySet<unknown>): unknown {
  if (tokensIn(value, tokens) <= tokens) return value;
  if (typeof value === 'string') {
    return value.length <= MAX_UNCUT_LENGTH || needed?.has(value) ? value : `${headOf(value, tokens)}…`;
  }
  if (Array.isArray(value)) return shrinkList(value, tokens, needed);
  return isObject(value) ? shrinkObject(value, tokens, needed) : value;
}

function shrinkList(items: unknown[], tokens: number, needed?: ReadonlySet<unknown>): unknown[] {
  let left = tokens;
  const count = items.findIndex((item) => {
    left -= tokensIn([item], left);
    return left < 0;
  });
  if (count !== 0) return count < 0 ? items : items.slice(0, count);
  return tokens < MIN_SHARE ? [] : [shrink(items[0], tokens - 2, needed)];
}

function shrinkObject(
  value: Record<string, unknown>,
  tokens: number,
  needed?: ReadonlySet<unknown>,
): unknown {
  const members: { key: string; size: number; kept?: unknown }[] = [];
  let left = tokens;
  let promised = 0;
  for (const key of Object.keys(value)) {
    if (promised > left && !needed?.has(key)) continue;
    const keySize = 3 + tokensIn(key, left);
    if (keySize > left && !needed?.has(key)) continue;
    const size = tokensIn(value[key], tokens);
    members.push({ key, size });
    left -= keySize;
    promised += Math.min(size, MIN_SHARE);
  }
  // The small members stay whole, and the large ones share what is left.
  for (const [index, member] of members.toSorted((a, b) => a.size - b.size).entries()) {
    const share = Math.max(left / (members.length - index), 0);
    member.kept = shrink(value[member.key], share, needed);
    left -= Math.min(member.size, share);
  }
  return Object.fromEntries(members.map(({ key, kept }) => [key, kept]));
}

/** The keys that a schema requires and the texts that it fixes, anywhere in it. */
export function neededBy(schema: unknown, needed = new Set<unknown>()): Set<unknown> {
  if (typeof schema !== 'object' || schema === null) return needed;
  for (const [keyword, value] of Object.entries(schema)) {
    if (['required', 'enum', 'const'].includes(keyword)) for (const each of [value].flat()) needed.add(each);
    neededBy(value, needed);
  }
  return needed;
}
