import type { Span } from '../../core/mask.ts';
import { type Label, labelOf, SECRET_NAMES } from './labels.ts';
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
const PATH = /^(?:~|\.{0,2})\/(?:[a-z.][a-z._-]+|Users|Volumes)(?:\/|$)|^\/$|^[A-Z]:(?:\\|$)/;
const EXAMPLE =
  /pass|secret|token|key|test|example|sample|dummy|fake|your|xxx|change|int\d|base\d|utf|sha\d/i;
const VERSION = /^[\^~>=]*\d+\.[\dx]+\./;
const CONSTANT_OR_MEMBER = /^[A-Z]+(?:_[A-Z\d]+)+$|^[\w$]+(?:\??\.[A-Za-z_$][\w$]*)+\W*$/;

/** A name, the sign after it, and a value. */
interface Assignment {
  name: string;
  sign: string;
  value: string;
  isQuoted: boolean;
  /** The two characters after the value. */
  following: string;
}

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
    if (assignsSecret({ name, sign, value, isQuoted, following: text.slice(end, end + 2) }, keepCode)) {
      found.push({ start, end, mask: SECRET_MASK });
    }
  }
  if (!text.includes('Bearer ')) return;
  for (const { 0: whole, 1: token = '', index } of text.matchAll(BEARER)) {
    const end = index + whole.length;
    if (looksRandom(token)) found.push({ start: end - token.length, end, mask: SECRET_MASK });
  }
}

/** Places that hold a credential with no `name=` in front. The secret is each form's last group. */
const PLACED = new RegExp(
  [
    String.raw`\bcurl (?:[^\n]{0,200}? )?(?:-u|--user) ?["']?[\w.@-]{1,64}:([^\s"'\\]{4,256})`,
    String.raw`\b(?:mysql|mariadb)(?:-?dump|admin)? (?:[^\n]{0,200}? )?-p["']?([^\s"'\\]{4,256})`,
    String.raw`<(?:[Pp]assword|[Ss]ecret|[Aa]pi[Kk]ey)>([^\s<]{4,256})(?=</)`,
    String.raw`\bCookie: ([\w.-]{1,64}=[\w%+/=.-]{16,4096}(?:; ?[\w.-]{1,64}=[\w%+/=.-]{1,4096}){0,50})`,
  ].join('|'),
  'g',
);

export function findPlacedSecrets(text: string, found: Span[]): void {
  for (let match = PLACED.exec(text); match; match = PLACED.exec(text)) {
    const value = match.slice(1).find(isGiven) ?? '';
    if (STAND_IN.test(value) || /^(?:pass(?:word)?|secret)$/i.test(value)) continue;
    found.push({ start: PLACED.lastIndex - value.length, end: PLACED.lastIndex, mask: SECRET_MASK });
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

function assignsSecret(assignment: Assignment, keepCode: boolean): boolean {
  const { name, sign, value, isQuoted, following } = assignment;
  const label = labelOf(name);
  if (!isSecretField(label, value, false) || (!isQuoted && /^[([{<]/.test(following))) return false;
  // As in a .env file: DB_PASSWORD=value.
  if (sign === '=' && /^[A-Z][A-Z\d_]+$/.test(name)) {
    return !keepCode || !/^(?:process\.env|os\.environ|your|\d{1,5}$)/i.test(value);
  }
  if (!isQuoted && CONSTANT_OR_MEMBER.test(value)) return false;
  // Not the first word of a sentence, as in "password: Too short".
  if (!keepCode) return isQuoted || sign === '=' || !/^ \p{L}/u.test(following) || !/^\p{L}+$/u.test(value);
  const isJson = isQuoted && /^\\?": ?$/.test(sign);
  return isJson ? label === 'secret' && isJsonCredential(assignment) : isCodeCredential(assignment);
}

/** JSON with no spaces is a program's data. With them it may be a file of labels or of dependencies. */
function isJsonCredential({ sign, value }: Assignment): boolean {
  if (!sign.endsWith(' ')) return true;
  return /^[!-~]{4,}$/.test(value) && !VERSION.test(value) && (/\d/.test(value) || !EXAMPLE.test(value));
}

/** In what may be source code, only a literal that could be somebody's real credential. */
function isCodeCredential({ sign, value, isQuoted, following }: Assignment): boolean {
  if (!looksRandom(value) || (value.length < 20 && EXAMPLE.test(value)) || VERSION.test(value)) return false;
  if (isQuoted) return true;
  const endsHere = sign === '=' || /^(?:$|[\r\n"'，。；]|\\n| [^=|&?])/.test(following);
  if (!endsHere || /[)}|?]/.test(value)) return false;
  // Code has `secret = someName2`, but ~/.aws/credentials and other INI files have that form too.
  return !/^:$| =|:=/.test(sign) || isKeyMaterial(value);
}

/** Too long and too mixed to be a variable's name. */
function isKeyMaterial(value: string): boolean {
  return /^[\w+/=-]{20,}$/.test(value) && (/[+/]/.test(value) || value.split(/\d+/).length > 3);
}

function looksRandom(value: string): boolean {
  return value.length >= 7 && /\d/.test(value) && /[A-Za-z]/.test(value) && !/\s/.test(value);
}
