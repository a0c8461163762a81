import { type MaskKind, maskOf, type Span } from '../../core/mask.ts';
import { type Label, labelOf, mayBePersonalNumber } from './labels.ts';
import { WORD_START } from './secrets.ts';

const NUMBER_SHAPES = [
  String.raw`\d{17}[\dXx]`,
  String.raw`\d{14,19}`,
  String.raw`\d{4}([ -])(?:\d{4}\1\d{4}\1\d{4}(?:\1\d{3})?|\d{6}\1\d{4,5})`,
  String.raw`(?:(?:\+|00)?86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}`,
  String.raw`0(?:10|2\d|[3-9]\d\d)-[2-9]\d{6,7}`,
  String.raw`(?:\+?1[ .-])?(?:\([2-9]\d\d\) ?\d{3}[ .-]|[2-9]\d\d([.-])\d{3}\2)\d{4}`,
  String.raw`\+(?!\d{4}-\d\d-\d\d)[1-9](?:[ -]?\(\d{1,4}\))?(?:[ -]?\d){7,14}`,
];
// Not a part of a longer word, a decimal or a UUID.
const NUMBER = new RegExp(
  String.raw`(?=[\d+(])${WORD_START}(?<!\d\.|(?<![\dA-Za-z])[\dA-Fa-f]{8}-(?:[\dA-Fa-f]{4}-){0,3})(?:${NUMBER_SHAPES.join('|')})(?![\dA-Za-z]|\.\d)`,
  'g',
);
const NAME_BEFORE = /([\p{L}\w]+)(\\?"|')?\s?[:=：]\s?(\\?"|')?$/u;

const CHINESE_ID =
  /^(?:1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5]|71|8[1-3])\d{4}(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])\d{3}[\dX]$/;
const CARD =
  /^(?:(?:4\d{3}|5[1-5]\d\d|2(?:22[1-9]|2[3-9]\d|[3-6]\d\d|7[01]\d|720)|6011|65\d\d|35[2-8]\d)\d{12}|3[47]\d{13}|3[068]\d{12}|62\d{14,17})$/;
const CHINESE_MOBILE = /^(?:(?:00)?86)?1[3-9]\d{9}$/;
const INTERNATIONAL = /^(?:1\d{10}|[2-9]\d{9,14})$/;
const LOCAL_PHONE = /^\+?(?:[ ().-]{0,2}\d){7,15}$/;

function hasIdChecksum(digits: string): boolean {
  const sum = [...digits].reduce(
    (total, digit) => (total * 2 + (digit === 'X' ? 10 : Number(digit))) % 11,
    0,
  );
  return sum === 1;
}

function hasLuhnChecksum(digits: string): boolean {
  const sum = [...digits].reverse().reduce((total, digit, place) => {
    const value = Number(digit) * (1 + (place % 2));
    return total + (value > 9 ? value - 9 : value);
  }, 0);
  return sum % 10 === 0;
}

function kindOf(written: string, digits: string, label: Label | undefined): MaskKind | undefined {
  if (CHINESE_ID.test(digits) && hasIdChecksum(digits)) return 'id';
  const isBare = written.length === digits.length;
  if (isBare && label === 'key') return undefined;
  if (CHINESE_MOBILE.test(digits)) return 'phone';
  if (written.startsWith('+')) return INTERNATIONAL.test(digits) ? 'phone' : undefined;
  if (CARD.test(digits) && hasLuhnChecksum(digits)) return 'card';
  return !isBare && digits.length <= 12 ? 'phone' : undefined;
}

function lastDigits(kind: MaskKind, digits: string): string {
  return maskOf(kind, `***${digits.slice(-4)}`);
}

/** `label` is that of the field which holds the whole text. */
export function findPersonalNumbers(given: string, found: Span[], label: Label | undefined): void {
  // As a Chinese input method types them. Each has a plain form of the same length.
  const text = given.replace(/[０-９Ｘｘ＋－]+/g, (run) => run.normalize('NFKC'));
  for (let match = NUMBER.exec(text); match; match = NUMBER.exec(text)) {
    const { 0: written, index } = match;
    const digits = written.toUpperCase().replace(/[^\dX]/g, '');
    if (!kindOf(written, digits, undefined)) continue;
    const before = text.slice(Math.max(index - 32, 0), index);
    const [, name, nameQuote, valueQuote] =
      (/[:=：]/.test(before.slice(-4)) && NAME_BEFORE.exec(before)) || [];
    const named = name ? labelOf(name) : written.length === text.length ? label : undefined;
    const kind = kindOf(written, digits, named);
    const isJsonNumber = nameQuote === '"' && !valueQuote;
    if (!kind || (isJsonNumber && !mayBePersonalNumber(named))) continue;
    const mask = lastDigits(kind, digits);
    found.push({ start: index, end: NUMBER.lastIndex, mask: isJsonNumber ? `"${mask}"` : mask });
  }
}

/** A field that is named as a phone number needs no country's shape. */
export function maskPhoneField(value: string): string | undefined {
  return LOCAL_PHONE.test(value) ? lastDigits('phone', value.replace(/\D/g, '')) : undefined;
}

// Found from the "@", so that a long word is not scanned again from each of its letters.
const EMAIL = /@(?<=([\w.%+-]{1,64})@)(?:[A-Za-z\d-]{1,63}\.){1,8}([A-Za-z]{2,24})(?![\w-]|:[\w~]+\/)/g;
const FILE_ENDING = /^(?:png|jpe?g|gif|svg|webp|[cm]?js|tsx?|css|json|tgz|patch)$/i;

export function findEmails(text: string, found: Span[]): void {
  if (!text.includes('@')) return;
  for (const { 0: domain, 1: before = '', 2: ending = '', index } of text.matchAll(EMAIL)) {
    const isEscaped = text[index - before.length - 1] === '\\';
    const user = isEscaped ? before.replace(/^(?:[nrt]|u[\da-f]{4})(?=.)/i, '') : before;
    const start = index - user.length;
    const isLogin = /:\/\/(?:[\w.-]*:[^\s/,\x22]*)?$/.test(text.slice(Math.max(start - 64, 0), start));
    if (FILE_ENDING.test(ending) || user === 'git' || isLogin) continue;
    const mask = maskOf('email', /^\w./.test(user) ? `${user[0]}***` : undefined);
    found.push({ start, end: index + domain.length, mask });
  }
}
