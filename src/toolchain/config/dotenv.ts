import { UsageError } from '../../core/errors.ts';
import { placeIn, readText } from './text.ts';

/** Lines that the parser would skip, or read with their quotes, without a word. */
const MISTAKES: [pattern: RegExp, message: string, hint: string][] = [
  [
    /^[ \t]*(?:export +)?\w+[ \t]*[＝：]/m,
    'This line has full-width punctuation.',
    'Write NAME=value with a plain "=".',
  ],
  [
    /^[ \t]*(?:export +)?\w+[ \t]*=[ \t]*[“”‘’＂]/m,
    'This value is in curly quotes.',
    'Use plain quotes, or none.',
  ],
  [/^[ \t]*(?:set +|\$env:)\w+[ \t]*=/im, 'This line is a shell command.', 'Write just NAME=value.'],
  [
    /^[ \t]*(?:export +)?\w+[ \t]*=[ \t]*[^\s"'`#]+#/m,
    'The "#" in this value would start a comment and cut it short.',
    'Put the value in quotes, or put a space before the comment.',
  ],
];

export async function readDotenv(file: string): Promise<Record<string, string>> {
  const text = readText(file);
  for (const [pattern, message, hint] of MISTAKES) {
    const offset = text.search(pattern);
    if (offset !== -1) throw new UsageError(`${placeIn(file, text, offset)}: ${message}`, { hint });
  }
  const { parse } = await import('dotenv');
  return parse(text);
}
