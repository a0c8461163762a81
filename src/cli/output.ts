import type { WriteStream } from 'node:tty';
import { styleText } from 'node:util';
import stringWidth from 'string-width';
import { writeStdout } from './exit.ts';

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
    used += stringWidth(character);
    if (used > width) return `${[...kept].slice(0, -1).join('')}…`;
    kept += character;
  }
  return line;
}

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

/** Colours text if `stream` is a terminal that takes colour. */
export function paint(style: Style, text: string, stream: WriteStream = process.stdout): string {
  return stream.isTTY && stream.hasColors() ? styleText(style, text, { validateStream: false }) : text;
}

/** A line of our own on stdout. Pass any part that came from elsewhere through `harmless`. */
export function print(line = ''): void {
  writeStdout(`${line}\n`);
}

/** A line for the person, on stderr, so that it stays out of piped data. */
export function note(line = ''): void {
  process.stderr.write(`${line}\n`);
}

/** Text from elsewhere: exact in a pipe or a file, harmless on a terminal. Ends with a line break. */
export function printText(text: string): void {
  const shown = process.stdout.isTTY ? harmless(text) : text;
  writeStdout(shown.endsWith('\n') ? shown : `${shown}\n`);
}

export function printJson(value: unknown): void {
  print(harmless(JSON.stringify(value, null, 2)));
}

/** One line of JSON Lines. */
export function printJsonLine(value: unknown): void {
  print(harmless(JSON.stringify(value)));
}

/** Columns that line up, with Chinese text too. Cells are made harmless. */
export function printTable(header: string[], rows: (string | number | null | undefined)[][]): void {
  const cells = [header, ...rows].map((row) => row.map((cell) => oneLine(String(cell ?? ''))));
  const widths = header.map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, stringWidth(row[column] ?? '')), 0),
  );
  for (const [index, row] of cells.entries()) {
    const line = row
      .map((cell, column) => cell + ' '.repeat(Math.max(0, (widths[column] ?? 0) - stringWidth(cell))))
      .join('  ')
      .trimEnd();
    print(index === 0 ? paint('bold', line) : line);
  }
}
