import { type ParseError, printParseErrorCode } from 'jsonc-parser';

type Explanation = [offset: number, message: string, hint?: string];

export const BACKSLASH_HINT = 'Double each backslash, as in "C:\\\\tools", or write the path with "/".';

/** What a Chinese input method, a word processor or a web page puts in place of JSON's punctuation. */
const LOOKALIKES: Record<string, string> = {
  '，': ',',
  '、': ',',
  '：': ':',
  '“': '"',
  '”': '"',
  '＂': '"',
  '‘': '"',
  '’': '"',
  '｛': '{',
  '｝': '}',
  '［': '[',
  '］': ']',
  '【': '[',
  '】': ']',
};

const MESSAGES: Record<string, [message: string, hint?: string]> = {
  CommaExpected: ['A comma is missing before this.', 'Add "," after the previous value.'],
  ColonExpected: ['A colon is missing after the key.'],
  ValueExpected: ['A value is missing here.'],
  PropertyNameExpected: ['A key in double quotes belongs here.'],
  CloseBraceExpected: ['A "{" is never closed.', 'Add the missing "}".'],
  CloseBracketExpected: ['A "[" is never closed.', 'Add the missing "]".'],
  EndOfFileExpected: [
    'The config has already ended here.',
    'Look for a "}" too many above, or put the whole file within one pair of braces.',
  ],
  UnexpectedEndOfString: [
    'This text has no closing quote.',
    'End it with " on the same line. A backslash just before the quote must be doubled.',
  ],
  UnexpectedEndOfComment: ['This comment is never closed.', 'End it with */.'],
  InvalidEscapeCharacter: ['This text has a single backslash.', BACKSLASH_HINT],
  InvalidUnicode: ['This text has a single backslash.', BACKSLASH_HINT],
  InvalidCharacter: ['This text has a tab or another control character in it.', 'Write a tab as \\t.'],
};

/** Names the likely cause of a syntax error. The text itself is not quoted: it may hold a secret. */
export function explainSyntax(text: string, { error, offset, length }: ParseError): Explanation {
  const code = printParseErrorCode(error);
  const token = text.slice(offset, offset + length);
  const known = MESSAGES[code];
  if (!known || code === 'UnexpectedEndOfString') {
    const index = token.split('').findIndex((character) => character in LOOKALIKES);
    const found = token[index];
    if (found) {
      const hint = `Replace it with the plain ASCII ${LOOKALIKES[found]}`;
      return [offset + index, `${found} is full-width or curly punctuation, which JSON does not take.`, hint];
    }
  }
  if (known) return [offset, ...known];
  if (/^\s/.test(token)) return [offset, 'This is a full-width or non-breaking space.', 'Use a plain space.'];
  if (token.startsWith("'")) return [offset, 'JSON does not take single quotes.', 'Use double quotes.'];
  if (token.startsWith('```')) return [offset, 'This is a Markdown code fence.', 'Remove both fence lines.'];
  if (token.startsWith('#')) return [offset, 'A comment starts with //, not with #.'];
  return [
    offset,
    'This is not JSON.',
    'Put keys and text in double quotes; write true and false in lower case.',
  ];
}
