import { UsageError } from '../../core/errors.ts';
import { placeIn, readText } from './text.ts';

const NAMED = String.raw`^[ \t]*(?:export +)?[\w.-]+[ \t]*`;
const VALUE = String.raw`${NAMED}=[ \t]*`;
/** A value in quotes, which may span lines. The parser takes it only if nothing but a comment follows. */
const QUOTED = new RegExp(String.raw`(${VALUE})(["'\x60])(?:\\\2|(?!\2)[^])*\2(?=[ \t]*(?:#|$))`, 'gm');

type Mistake = [pattern: string, message: string, hint: string];

/** What the parser would skip or misread without a word. */
const MISTAKES: Mistake[] = [
  [`${NAMED}[＝：]`, 'This line has full-width punctuation.', 'Write NAME=value with a plain "=".'],
  [`${VALUE}[“”‘’＂]`, 'This value is in curly quotes.', 'Use plain quotes, or none.'],
  [
    String.raw`^[ \t]*(?:(?:set|SET) +|\$[Ee]nv:)\w+[ \t]*=`,
    'This line is a shell command.',
    'Write just NAME=value.',
  ],
  [
    String.raw`${VALUE}[^\s"'\x60#]+#`,
    'The "#" in this value would start a comment and cut it short.',
    'Put the value in quotes, or put a space before the comment.',
  ],
  [
    String.raw`${VALUE}(["'\x60])(?![^#\r\n]*\1[ \t]*(?:#|$))`,
    'The quote before this value is not closed at its end.',
    'Close it, and put nothing but a # comment after it.',
  ],
  [
    `${VALUE}-----BEGIN [A-Z ]+-----$`,
    'This value goes on in the next lines, which would be lost.',
    'Put all of it within one pair of quotes.',
  ],
];

const ESCAPED_PATH: Mistake = [
  String.raw`${VALUE}"(?:[A-Za-z]:|\.\.?|~|\\|%\w+%)(?=\\)[^"\r\n]*\\[nr]`,
  'In double quotes, the \\n or \\r in this path would become a line break.',
  'Use single quotes.',
];

/** The parser's time grows with the square of such a gap. */
const LONG_GAP: Mistake = [String.raw`(?<!\s)\s{2000}`, 'A gap of 2,000 blanks starts here.', 'Remove it.'];

export async function readDotenv(file: string): Promise<Record<string, string>> {
  const text = readText(file, { maxMiB: 1 });
  function refuse(within: string, [pattern, message, hint]: Mistake): void {
    const offset = within.search(new RegExp(pattern, 'm'));
    if (offset !== -1) throw new UsageError(`${placeIn(file, text, offset)}: ${message}`, { hint });
  }
  refuse(text, ESCAPED_PATH);
  refuse(text, LONG_GAP);
  const unquoted = text.replace(QUOTED, (whole, start: string) => start.padEnd(whole.length));
  for (const mistake of MISTAKES) refuse(unquoted, mistake);
  const { parse } = await import('dotenv');
  return parse(text);
}
