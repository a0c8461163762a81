import { ToolError } from '../../../author/index.ts';
import { messageOf } from '../../../core/errors.ts';
import { Calendar } from '../../time/when/calendar.ts';
import { readWhen } from '../../time/when/read.ts';
import type { Dates } from '../dates.ts';
import type { Content, When } from '../model.ts';

/** A todo in a file. */
export interface Entry {
  line: number;
  todo: Content;
}

export function mistake(line: number, problem: string): ToolError {
  return new ToolError(`Line ${line}: ${problem}`, { code: 'invalid_file', hint: 'Nothing was imported.' });
}

/** An import holds the store's write lock, and other writers wait only so long. */
const MAX_TODOS = 200_000;

export function assertFew(count: number, line: number): void {
  if (count > MAX_TODOS) throw mistake(line, `A file can have ${MAX_TODOS} todos. Split it.`);
}

type ReadDate = (given: string | number | undefined, line: number) => When | undefined;

/** Numbers below this are Unix seconds: as milliseconds they would be before 1974. */
const FIRST_MILLISECONDS = 1e11;
/** And those below this are no Unix time, but a date such as 20270131. */
const FIRST_SECONDS = 1e8;

export function dateReader(dates: Dates): ReadDate {
  const calendar = new Calendar(dates.calendar.now);
  const known = new Map<string, When>();
  return (value, line) => {
    if (value === undefined || value === '') return undefined;
    if (typeof value === 'number' && value >= FIRST_SECONDS)
      return Math.round(value < FIRST_MILLISECONDS ? value * 1000 : value);
    const given = String(value);
    // What JavaScript itself writes is most of a large file, and needs none of the slower reader.
    if (/^[12]\d{3}-.*Z$/.test(given) && new Date(given).toJSON() === given) return Date.parse(given);
    if (!known.has(given)) {
      // "Tomorrow" was another day when the file was written.
      if (!/\d{4}|\d[/.-]\d+[/.-]\d/.test(given)) {
        throw mistake(line, `${JSON.stringify(given)} is not a date with a year. Write it as 2027-01-31.`);
      }
      const when = readInLine(given, calendar, line);
      if (!('moment' in when || when.first.equals(when.last)))
        throw mistake(line, `${JSON.stringify(given)} is more than one day. Write it as 2027-01-31.`);
      known.set(given, 'moment' in when ? when.moment.epochMilliseconds : when.last.toString());
    }
    return known.get(given);
  };
}

function readInLine(text: string, calendar: Calendar, line: number): ReturnType<typeof readWhen> {
  try {
    return readWhen(text, calendar);
  } catch (error) {
    throw mistake(line, `${messageOf(error)} Write it as 2027-01-31.`);
  }
}
