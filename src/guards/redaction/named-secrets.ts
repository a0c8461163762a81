import { type Label, labelOf, SECRET_NAMES } from './labels.ts';
import type { Span } from './mask.ts';
import { SECRET_MASK, STAND_IN } from './secrets.ts';

const ASSIGNMENT = new RegExp(
  String.raw`(${SECRET_NAMES}|token)((?:\\?["'])?[ \t]{0,8}(?:=>|:=|[:=：])[ \t]{0,8})(?![=:>])`,
  'gi',
);
const SCHEME = '(?:(?:Bearer|Basic|Token) )?';
const VALUE = new RegExp(
  [
    String.raw`(\\"${SCHEME})([^"\\\n]{1,4096})\\"`,
    String.raw`("${SCHEME})((?:[^"\\\n]|\\.){1,4096})"`,
    String.raw`('${SCHEME})((?:[^'\\\n]|\\.){1,4096})'`,
    String.raw`(${SCHEME})([^\s"'\x60\\&;,，。；[{(<]{1,4096})`,
  ].join('|'),
  'iy',
);
const BEARER = /Bearer ([\w.~+/-]{16,}=*)/g;

const NO_VALUE = /^(?:true|false|null|nil|none|undefined|string|required|optional|yes|no|bearer|basic)\.?$/i;
const PATH = /^(?:~|\.{0,2})\/[\w.-]+(?:\/|$)|^[A-Z]:(?:\\|$)/;
const EXAMPLE =
  /pass|secret|token|key|test|example|sample|dummy|fake|your|xxx|change|int\d|base\d|utf|sha\d/i;
const CONSTANT_OR_MEMBER = /^[A-Z]+(?:_[A-Z\d]+)+$|^[\w$]+(?:\??\.[A-Za-z_$][\w$]*)+\W*$/;

/** Whether the value of a field with this label is a secret. */
export function isSecretField(label: Label | undefined, value: string, keepCode: boolean): boolean {
  if (label !== 'secret' && (label !== 'token' || keepCode)) return false;
  return value !== '' && !NO_VALUE.test(value) && !STAND_IN.test(value) && !PATH.test(value);
}

/** Finds secrets by the name in front of them, as in `password=hunter2`. */
export function findNamedSecrets(text: string, found: Span[], keepCode: boolean): void {
  for (let match = ASSIGNMENT.exec(text); match; match = ASSIGNMENT.exec(text)) {
    const { 1: word = '', 2: sign = '', index } = match;
    VALUE.lastIndex = ASSIGNMENT.lastIndex;
    const [opening = '', value] = VALUE.exec(text)?.slice(1).filter(isGiven) ?? [];
    if (value === undefined) continue;
    const start = ASSIGNMENT.lastIndex + opening.length;
    const end = start + value.length;
    const isQuoted = /["']/.test(opening);
    // The end of a long value is not searched for again from each name inside it.
    ASSIGNMENT.lastIndex = isQuoted ? start : Math.max(start, end - 64);

    const name = nameEndingAt(text, index, word);
    const following = text.slice(end, end + 2);
    const isVariable = sign === '=' && /^[A-Z][A-Z\d_]+$/.test(name);
    const isData = isVariable || (isQuoted && /^\\?":$/.test(sign));
    if (!isQuoted && (/^[([<]/.test(following) || CONSTANT_OR_MEMBER.test(value)) && !isVariable) continue;
    if (!isSecretField(labelOf(name), value, keepCode && isData && !isVariable)) continue;
    if (
      keepCode &&
      !(isData ? !isExpression(value, following) : isCredential(value, isQuoted, sign, following))
    )
      continue;
    found.push({ start, end, mask: SECRET_MASK });
  }
  if (!text.includes('Bearer ')) return;
  for (const { 0: whole, 1: token = '', index } of text.matchAll(BEARER)) {
    const end = index + whole.length;
    if (looksRandom(token)) found.push({ start: end - token.length, end, mask: SECRET_MASK });
  }
}

function isGiven(group: string | undefined): boolean {
  return group !== undefined;
}

function nameEndingAt(text: string, index: number, word: string): string {
  let start = index;
  while (start > index - 40 && /[\w-]/.test(text.charAt(start - 1))) start--;
  return text.slice(start, index).replace(text[start - 1] === '\\' ? /^[nrt]/ : /^-+/, '') + word;
}

function isExpression(value: string, following: string): boolean {
  return /^[([{]/.test(following) || /^(?:process\.env|os\.environ|your|\d{1,3}$)/i.test(value);
}

function looksRandom(value: string): boolean {
  return value.length >= 7 && /\d/.test(value) && /[A-Za-z]/.test(value) && !/\s/.test(value);
}

/** In what may be source code, only a literal that could be somebody's real credential. */
function isCredential(value: string, isQuoted: boolean, sign: string, following: string): boolean {
  if (!looksRandom(value) || (value.length < 20 && EXAMPLE.test(value)) || /^[\^~]?\d+\.\d+\./.test(value))
    return false;
  if (isQuoted) return true;
  return !/[)}|?]/.test(value) && (sign === '=' || /^(?:$|[\r\n"'，。；]|\\n| [^=|&?])/.test(following));
}
