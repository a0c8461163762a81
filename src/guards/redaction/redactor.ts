import { ToolError } from '../../core/errors.ts';
import { isObject, setOwn } from '../../core/json.ts';
import { MAX_DEPTH } from '../../core/limits.ts';
import { KnownSecrets, MIN_SECRET_LENGTH } from './known-secrets.ts';
import { type Label, labelOf, labelOfItems, mayBePersonalNumber } from './labels.ts';
import { holdsMask, masksIn, type Span } from './mask.ts';
import { findNamedSecrets, isSecretField } from './named-secrets.ts';
import { findEmails, findPersonalNumbers, maskPhoneField } from './personal-data.ts';
import { findPrivateKeys, findTokens, findUrlPasswords, MAX_KEY_LENGTH, SECRET_MASK } from './secrets.ts';

export interface RedactOptions {
  /** Also masks phone numbers, Chinese id numbers, cards and e-mail addresses. */
  personalData?: boolean | undefined;
  /** The text may be source code: after a name such as `password`, only a likely credential is masked. */
  keepCode?: boolean | undefined;
}

export interface Redactor {
  /** Masks this value from now on, wherever it appears. Values under six characters are ignored. */
  addSecret(value: string): void;
  text(text: string, options?: RedactOptions): string;
  /** Masks values and keys. Gives the same object back when there is nothing to mask. */
  json<T>(value: T, options?: RedactOptions): T;
}

const WINDOW = 128 * 1024;

export function createRedactor(): Redactor {
  const known = new KnownSecrets();

  function find(text: string, options: RedactOptions, label: Label | undefined): Span[] {
    const found: Span[] = [];
    findTokens(text, found);
    findPrivateKeys(text, found);
    findUrlPasswords(text, found);
    findNamedSecrets(text, found, options.keepCode === true);
    known.find(text, found);
    if (options.personalData) {
      findPersonalNumbers(text, found, label);
      findEmails(text, found);
    }
    if (found.length === 0) return found;
    // An earlier mask stands for itself, so that masking twice changes nothing.
    const all = holdsMask(text) ? [...masksIn(text), ...found] : found;
    return all.sort((a, b) => a.start - b.start || b.end - a.end);
  }

  function text(given: string, options: RedactOptions = {}, label?: Label): string {
    if (given.length < MIN_SECRET_LENGTH - 2) return given;
    let result = '';
    let copied = 0;
    for (let from = 0; from < given.length; from += WINDOW) {
      const offset = Math.max(from - MAX_KEY_LENGTH, 0);
      for (const span of find(given.slice(offset, from + WINDOW + MAX_KEY_LENGTH), options, label)) {
        const start = span.start + offset;
        if (start < from || start >= from + WINDOW) continue;
        if (start >= copied) result += given.slice(copied, start) + span.mask;
        copied = Math.max(copied, span.end + offset);
      }
    }
    return copied === 0 ? given : result + given.slice(copied);
  }

  function walk(value: unknown, options: RedactOptions, label: Label | undefined, depth: number): unknown {
    if (typeof value === 'string') {
      return isSecretField(label, value, options.keepCode === true)
        ? SECRET_MASK
        : text(value, options, label);
    }
    if (typeof value === 'number' && options.personalData && mayBePersonalNumber(label)) {
      const masked = text(String(value), options);
      return holdsMask(masked) ? masked : value;
    }
    if (typeof value !== 'object' || value === null) return value;
    if (depth > MAX_DEPTH) throw new ToolError(`The value is nested more than ${MAX_DEPTH} levels deep.`);
    if (!isObject(value)) {
      const items = (value as unknown[]).map((item) => walk(item, options, labelOfItems(label), depth + 1));
      return items.every((item, index) => item === (value as unknown[])[index]) ? value : items;
    }
    const copy: Record<string, unknown> = {};
    let isChanged = false;
    for (const [key, member] of Object.entries(value)) {
      const phone = options.personalData && typeof member === 'string' && maskPhoneField(key, member);
      const masked = phone || walk(member, options, labelOf(key), depth + 1);
      const name = text(key, options);
      isChanged ||= masked !== member || name !== key;
      setOwn(copy, name, masked);
    }
    return isChanged ? copy : value;
  }

  return {
    addSecret: (value) => known.add(value),
    text: (given, options) => text(given, options),
    json: <T>(value: T, options: RedactOptions = {}) => walk(value, options, undefined, 0) as T,
  };
}
