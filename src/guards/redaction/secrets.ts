import { maskOf, type Span } from '../../core/mask.ts';

export const SECRET_MASK = maskOf('secret');

/** The start of a word, also straight after `\n` or `\u662f` in JSON text, `%3D` in a URL or a terminal colour. */
export const WORD_START = String.raw`(?<=^|[^A-Za-z0-9]|\\[nrt]|\\u[0-9A-Fa-f]{4}|%[0-9A-F]{2}|\[[\d;]{1,12}m)`;

/** A vendor's prefix, and what follows it. */
const TOKEN_SHAPES: [prefix: string, rest: string][] = [
  ['gh[pousr]_', '[A-Za-z0-9]{20,}'],
  ['github_pat_', String.raw`\w{22,}`],
  ['gl(?:pat|rt|dt|ptt)-', String.raw`[\w-]{20,}`],
  ['sk-', String.raw`(?:(?:ant|proj|svcacct|admin|or|live|test)-[\w-]{16,}|[A-Za-z0-9]{20,})`],
  ['[sr]k_(?:live|test)_', '[A-Za-z0-9]{16,}'],
  ['whsec_', '[A-Za-z0-9+/]{24,}'],
  ['(?:xox[abeprs]|xapp)-', String.raw`\d[A-Za-z0-9-]{10,}`],
  ['A[KS]IA', '(?!AAA)[A-Z0-9]{16}(?![A-Za-z0-9+])'],
  ['AIza', String.raw`[\w-]{35}(?![\w+/])`],
  [String.raw`(?:GOCSPX-|ya29\.)`, String.raw`[\w-]{24,}`],
  ['(?:npm|hf|gsk|r8)_', '[A-Za-z0-9]{34,}'],
  ['(?:xai|pplx|tvly)-', '(?:dev-)?[A-Za-z0-9]{32,}'],
  ['(?:pypi-AgE|dckr_pat_|ctx7sk-|sb_secret_)', String.raw`[\w-]{24,}`],
  ['(?:shp(?:at|ss|ca)_|do[opr]_v1_|sbp_|dapi)', '[a-f0-9]{32,}'],
  ['(?:lin_api|ntn)_', '[A-Za-z0-9]{40,}'],
  [String.raw`SG\.`, String.raw`[\w-]{22}\.[\w-]{43}`],
  ['LTAI', '[A-Za-z0-9]{12,20}(?![A-Za-z0-9+/])'],
  ['AKID', '[A-Za-z0-9]{32}(?![A-Za-z0-9+/])'],
  ['AGE-SECRET-KEY-1', '[A-Z0-9]{58}'],
  // Only the first of a run of parts is tried, so that a failed match is not scanned again.
  ['eyJ', String.raw`(?<![_-]eyJ)[\w-]{8,}\.[\w-]{8,}\.[\w.-]{8,}(?<!\.)`],
  [String.raw`hooks\.slack\.com/services/`, String.raw`T\w{8,12}/B\w{8,12}/\w{20,}`],
];

// The prefix comes first and the look back second, which lets the engine skip ahead.
const TOKEN = new RegExp(
  TOKEN_SHAPES.map(([prefix, rest]) => `${prefix}(?<=${WORD_START}${prefix})${rest}`).join('|'),
  'g',
);
const SHOWN_LENGTH = 4;

/** Every shape above is at least this long, and is made of these characters alone. */
export const SHORTEST_TOKEN = 16;
const IN_TOKEN = Uint8Array.from({ length: 128 }, (_, code) => +/[\w.+/-]/.test(String.fromCharCode(code)));
/** As much as `WORD_START` looks back. */
const CONTEXT = 16;

/** Hops over ordinary words to the long runs, since trying every shape at every letter is slow. */
export function findTokens(text: string, found: Span[]): void {
  const isInToken = (index: number): boolean => {
    const code = text.charCodeAt(index);
    return code < 128 && IN_TOKEN[code] === 1;
  };
  for (let start = 0; start + SHORTEST_TOKEN <= text.length; ) {
    let end = start + SHORTEST_TOKEN - 1;
    while (end >= start && isInToken(end)) end--;
    if (end < start) {
      for (end = start + SHORTEST_TOKEN; end < text.length && isInToken(end); ) end++;
      findInRun(text, start, end, found);
    }
    start = end + 1;
  }
}

function findInRun(text: string, start: number, end: number, found: Span[]): void {
  const offset = Math.max(start - CONTEXT, 0);
  const run = text.slice(offset, end);
  TOKEN.lastIndex = start - offset;
  for (let match = TOKEN.exec(run); match; match = TOKEN.exec(run)) {
    const mask = maskOf('secret', `${match[0].slice(0, SHOWN_LENGTH)}***`);
    found.push({ start: offset + match.index, end: offset + TOKEN.lastIndex, mask });
  }
}

// People leave "@", "/" and "#" in a password unescaped. Digits and then a path are a port.
const URL_PASSWORD =
  /:\\?\/\\?\/([^\s:/"'`<>[\]]{0,128}):(?!\d*[/?#,\\])((?:[^\s"'`<>@/]|\/(?!\/)){1,1024}(?:@(?:\w{0,32}\/)?[^\s"'`<>@/?,]{0,64}){0,4})(?<!\/)@(?=[\p{L}\d[$/{%])/gu;
/** A variable, a format field or stars, where a value would be. */
export const STAND_IN =
  /^(?:\$[{(]|\$[A-Z_]+$|\$[a-z_]+$|#?\{[^:]*\}$|%[sv(]|%\w+%$|<.*>$|\[.*\]$|[*xX.…•]{3,}$)/;
const EXAMPLE_LOGIN = /^user(?:name)?:(?:pass(?:word)?|pwd)$/i;

export function findUrlPasswords(text: string, found: Span[]): void {
  if (!text.includes('@')) return;
  for (const { 0: whole, 1: user, 2: password = '', index } of text.matchAll(URL_PASSWORD)) {
    if (STAND_IN.test(password) || EXAMPLE_LOGIN.test(`${user}:${password}`)) continue;
    const end = index + whole.length - 1;
    found.push({ start: end - password.length, end, mask: SECRET_MASK });
  }
}

/** The longest key, with room for line numbers and quotes. */
export const MAX_KEY_LENGTH = 16_384;
const DASHES = '-----';
const KEY_MARKER = /-----(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_LINE = /(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{40,}={0,2}/g;
const ONLY_BASE64 = /^(?:\s|\\[nr])+[A-Za-z0-9+/=]{8}(?:[A-Za-z0-9+/=\s.]|\\[nr])*$/;
/** Between a marker and the key there may be headers, quotes and line numbers. */
const MAX_GAP = 160;

/** Also finds a key of which a page shows only the start or the end. Code that names the markers is left. */
export function findPrivateKeys(text: string, found: Span[]): void {
  if (!text.includes('PRIVATE KEY')) return;
  for (const { 0: marker, 1: side, index } of text.matchAll(KEY_MARKER)) {
    const after = index + marker.length;
    if (side === 'BEGIN') {
      const body = text.slice(after, after + MAX_KEY_LENGTH).split(DASHES, 1)[0] ?? '';
      const next = text.slice(after + body.length, after + body.length + 60);
      const closing = /^-----END [A-Z0-9 ]+-----/.exec(next)?.[0];
      const lines = keyLines(body);
      const isKey = lines.first <= MAX_GAP || (closing !== undefined && ONLY_BASE64.test(body));
      const end = after + (closing ? body.length + closing.length : lines.last);
      if (isKey) found.push({ start: index, end, mask: SECRET_MASK });
    } else {
      const start = Math.max(text.lastIndexOf(DASHES, index - 1), index - MAX_KEY_LENGTH, 0);
      const lines = keyLines(text.slice(start, index));
      if (lines.last > 0 && index - start - lines.last <= MAX_GAP) {
        found.push({ start: start + lines.first, end: after, mask: SECRET_MASK });
      }
    }
  }
}

/** Where the first long line of base64 starts, and where the last one ends. */
function keyLines(body: string): { first: number; last: number } {
  const lines = [...body.matchAll(KEY_LINE)];
  const last = lines.at(-1);
  return { first: lines[0]?.index ?? Number.POSITIVE_INFINITY, last: last ? last.index + last[0].length : 0 };
}
