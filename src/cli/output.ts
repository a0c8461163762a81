import type { WriteStream } from 'node:tty';
import { styleText } from 'node:util';
import stringWidth from 'string-width';
import { writeStdout } from './exit.ts';

const GAP = 2;
// Controls other than tab and line feed, and the marks that change the direction of text.
const HARMFUL = /[^\P{Cc}\t\n]|[\p{Bidi_Control}\u2028\u2029]/gu;

/** Text from elsewhere, with whatever could move the cursor or reorder a line spelled out as `\u001b`. */
export function harmless(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(HARMFUL, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Harmless text on one line, cut to `width` columns. */
export function oneLine(text: string, width = Number.POSITIVE_INFINITY): string {
  const line = harmless(text.replace(/\s+/g, ' ').trim());
  if (line.length * 2 <= width) return line;
  let kept = '';
  let used = 0;
  for (const character of line) {
    used += widthOf(character);
    if (used > width) return `${[...kept].slice(0, -1).join('')}…`;
    kept += character;
  }
  return line;
}

// Measuring takes the library microseconds a character, so each is measured once.
const widths = new Map<string, number>();

function widthOf(character: string): number {
  const width = widths.get(character) ?? stringWidth(character);
  widths.set(character, width);
  return width;
}

function columnsOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : [...text].reduce((sum, each) => sum + widthOf(each), 0);
}

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

/** Colours text if `stream` is a terminal that takes colour. */
export function paint(style: Style, text: string, stream: WriteStream = process.stdout): string {
  return stream.isTTY && stream.hasColors() ? styleText(style, text, { validateStream: false }) : text;
}

/** The same for stderr. */
export function tint(style: Style, text: string): string {
  return paint(style, text, process.stderr);
}

/** A line of our own on stdout. Pass any part that came from elsewhere through `harmless`. */
export function print(line = ''): void {
  writeStdout(`${line}\n`);
}

/** A line for the person, on stderr, so that it stays out of piped data. */
export function note(line = ''): void {
  process.stderr.write(`${line}\n`);
}

export function noteError(text: string): void {
  note(`${tint('red', 'error:')} ${harmless(text)}`);
}

export function noteWarning(text: string): void {
  note(`${tint('yellow', 'warning:')} ${harmless(text)}`);
}

/** Prints those of the lines that apply, made harmless. */
export function printLines(...lines: (string | false | undefined)[]): void {
  print(harmless(lines.filter(Boolean).join('\n')));
}

/** Text from elsewhere: exact in a pipe or a file, harmless on a terminal. Ends with a line break. */
export function printText(text: string): void {
  const shown = process.stdout.isTTY ? harmless(text) : text;
  writeStdout(shown.endsWith('\n') ? shown : `${shown}\n`);
}

export function printJson(value: unknown): void {
  print(harmless(JSON.stringify(value, null, 2)));
}

export function printJsonLines(values: unknown[]): void {
  if (values.length > 0) print(harmless(values.map((value) => JSON.stringify(value)).join('\n')));
}

type Row = (string | number | null | undefined)[];

/** Columns that line up, with Chinese text too. Cells are made harmless. */
export function printTable(header: string[], rows: Row[]): void {
  tablePrinter(header)(rows);
}

/** For rows that come a page at a time: a column widens when it has to. `fits` cuts the last to the terminal. */
export function tablePrinter(header: string[], fits = false): (rows: Row[]) => void {
  const columns = header.slice(0, -1).map(() => 0);
  let waiting = [header];
  return (rows) => {
    const cells = [...waiting, ...rows.map((row) => row.map((cell) => oneLine(String(cell ?? ''))))];
    for (const [at, width] of columns.entries())
      columns[at] = cells.reduce((widest, row) => Math.max(widest, columnsOf(row[at] ?? '') + GAP), width);
    const room = process.stdout.columns - columns.reduce((sum, width) => sum + width, 0);
    const lines = cells.map((row) => {
      const padded = columns.map(
        (width, at) => (row[at] ?? '') + ' '.repeat(width - columnsOf(row[at] ?? '')),
      );
      const last = row[columns.length] ?? '';
      const line = (
        padded.join('') + (fits && process.stdout.isTTY ? oneLine(last, Math.max(room, 20)) : last)
      ).trimEnd();
      return row === header ? paint('bold', line) : line;
    });
    waiting = [];
    print(lines.join('\n'));
  };
}
