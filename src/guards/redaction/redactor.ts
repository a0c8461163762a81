import { ToolError } from '../../core/errors.ts';
import { setOwn, toJson } from '../../core/json.ts';
import { MAX_DEPTH } from '../../core/limits.ts';
import { KnownSecrets } from './known-secrets.ts';
import { type Label, labelOf, labelOfItems, labelsOfColumns, mayBePersonalNumber } from './labels.ts';
import { isSecretField } from './named-secrets.ts';
import { maskPhoneField } from './personal-data.ts';
import { type RedactOptions, scan, scanHead, scanLong, WINDOW } from './scan.ts';
import { SECRET_MASK } from './secrets.ts';
import { atOnce, type Steps } from './steps.ts';

export type { RedactOptions };

export interface Redactor {
  /** Masks this value from now on, wherever it appears. Values under six characters are ignored. */
  addSecret(value: string): void;
  /** Changes when a secret is added, for those who keep what they have masked. */
  readonly revision: number;
  text(text: string, options?: RedactOptions): string;
  /** Masks values and keys. Gives the same object back when there is nothing to mask. */
  json<T>(value: T, options?: RedactOptions): T;
  /** As `json`, for a value that may be large. */
  steps<T>(value: T, options: RedactOptions): Steps<T>;
}

/** What visiting a value costs, in characters scanned. */
const VISIT_COST = 32;
const SMALLEST_PERSONAL_NUMBER = 1e10;
const STRICTEST: RedactOptions = { personalData: true };
const MAX_PLAIN_KEYS = 2000;
const MAX_PLAIN_KEY_LENGTH = 64;

export function createRedactor(): Redactor {
  const known = new KnownSecrets();
  const plainKeys = new Set<string>();
  let work = 0;

  /** Most values are handled here, which is much quicker than a generator for each. */
  function leaf(value: unknown, options: RedactOptions, label: Label | undefined): unknown {
    work += VISIT_COST;
    if (typeof value === 'string') {
      work += Math.min(value.length, options.maxLength ?? WINDOW);
      if (isSecretField(label, value, options.keepCode === true)) return SECRET_MASK;
      const phone = label === 'phone' && options.personalData && maskPhoneField(value);
      return phone || (options.maxLength ? scanHead : scan)(value, known, options, label);
    }
    if (typeof value === 'bigint') return leaf(String(value), options, label);
    if (typeof value !== 'number') return value;
    if (label === 'secret' && !options.keepCode) return SECRET_MASK;
    if (!options.personalData || value < SMALLEST_PERSONAL_NUMBER || !mayBePersonalNumber(label))
      return value;
    const masked = scan(String(value), known, options);
    return masked === String(value) ? value : masked;
  }

  /** The same few keys come in every row and every call. */
  function maskKey(key: string, options: RedactOptions): string {
    if (plainKeys.has(key)) return key;
    work += key.length;
    if (key.length > MAX_PLAIN_KEY_LENGTH || scan(key, known, STRICTEST) !== key)
      return scan(key, known, options);
    if (plainKeys.size >= MAX_PLAIN_KEYS) plainKeys.clear();
    plainKeys.add(key);
    return key;
  }

  function* walk(
    value: unknown,
    options: RedactOptions,
    label: Label | undefined,
    depth: number,
    columns?: Label[],
  ): Steps<unknown> {
    if (isLeaf(value, options)) return leaf(value, options, label);
    if (typeof value === 'string') return yield* scanLong(value, known, options);
    if (depth > MAX_DEPTH) throw new ToolError(`The value is nested more than ${MAX_DEPTH} levels deep.`);
    if (hasHiddenMembers(value as object)) return yield* walk(toJson(value), options, label, depth + 1);
    const keys = Array.isArray(value) ? undefined : Object.keys(value as object);
    const members: unknown[] = keys ? Object.values(value as object) : (value as unknown[]);
    let newKeys = keys;
    let newMembers = members;
    for (let index = 0; index < members.length; index++) {
      const member = members[index];
      const key = keys?.[index];
      const own =
        key === undefined
          ? (!Array.isArray(member) && columns?.[index]) || labelOfItems(label)
          : labelOf(key);
      const masked = isLeaf(member, options)
        ? leaf(member, options, own)
        : yield* walk(
            member,
            options,
            own,
            depth + 1,
            key === 'rows' ? labelsOfColumns(value) : keys ? undefined : columns,
          );
      if (!Object.is(masked, member)) newMembers = withItem(newMembers, members, index, masked);
      const name = key && maskKey(key, options);
      if (name !== key) newKeys = withItem(newKeys as string[], keys as string[], index, name as string);
      if (work > WINDOW) {
        work = 0;
        yield;
      }
    }
    if (newMembers === members && newKeys === keys) return value;
    return newKeys ? objectOf(newKeys, newMembers) : newMembers;
  }

  const steps = <T>(value: T, options: RedactOptions): Steps<T> =>
    walk(value, options, undefined, 0) as Steps<T>;

  return {
    addSecret(value) {
      known.add(value);
      plainKeys.clear();
    },
    get revision() {
      return known.count;
    },
    text: (text, options = {}) =>
      isLeaf(text, options) ? (leaf(text, options, undefined) as string) : atOnce(steps(text, options)),
    json: (value, options = {}) => atOnce(steps(value, options)),
    steps,
  };
}

function isLeaf(value: unknown, { maxLength }: RedactOptions): boolean {
  if (typeof value === 'string') return value.length <= WINDOW || maxLength !== undefined;
  return typeof value !== 'object' || value === null;
}

/** A middleware may give a URL or a Map, whose text would otherwise be seen only by the wire. */
function hasHiddenMembers(value: object): boolean {
  return (
    typeof (value as { toJSON?: unknown }).toJSON === 'function' ||
    value instanceof Map ||
    value instanceof Set
  );
}

/** Copies `original` at the first change. */
function withItem<T>(current: T[], original: T[], index: number, item: T): T[] {
  const copy = current === original ? [...original] : current;
  copy[index] = item;
  return copy;
}

/** Keys that were masked alike are numbered, so that no member is lost. */
function objectOf(keys: string[], members: unknown[]): Record<string, unknown> {
  const result: Record<string, unknown> = {};
  for (const [index, key] of keys.entries()) {
    setOwn(result, Object.hasOwn(result, key) ? `${key} (${index + 1})` : key, members[index]);
  }
  return result;
}
