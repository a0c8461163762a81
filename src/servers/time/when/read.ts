import { Temporal } from 'temporal-polyfill';
import { ToolError } from '../../../core/errors.ts';
import { type Placed, place } from '../clock.ts';
import { type Calendar, type Reading, type Span, Unreadable } from './calendar.ts';
import { readChinese } from './chinese.ts';
import { readEnglish } from './english.ts';
import { readNumericTime, takeNumericDate } from './numeric.ts';
import type { TimeOfDay } from './time-of-day.ts';

const HINT =
  'Write it as 2027-01-31 or 2027-01-31T15:00, or in words such as "next Friday 3pm" or "明天下午3点".';
/** An offset has the same form, so it is one after a T or seconds, or when the clocks change, at night. */
const HOURS_RANGE = /(?<![\dt:])(?!0[0-6])(\d\d?):\d\d ?- ?(\d\d?):\d\d/i;

/** Reads a date or a moment in digits, English or Chinese. All of the text must be understood. */
export function readWhen(text: string, calendar: Calendar): Span | Placed {
  try {
    const reading = readParts(text.normalize('NFKC').replace(/\s+/g, ' ').trim(), calendar);
    const when = 'moment' in reading ? reading : settle(reading, calendar, /[:：]/.test(text));
    const { year } = 'moment' in when ? when.moment : when.last;
    if (year < 1000 || year > 9998) throw new Unreadable('its year is not between 1000 and 9998');
    return when;
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    const message = `${JSON.stringify(text)} cannot be read as a date: ${error.message}.`;
    throw new ToolError(message, { code: 'invalid_date', hint: HINT });
  }
}

function readParts(text: string, calendar: Calendar): Reading {
  const [, from, to] = HOURS_RANGE.exec(text) ?? [];
  if (Number(from) <= Number(to)) throw new Unreadable('it is a range');
  const { days, rest } = takeNumericDate(
    text.replace(/^(by|on|due|before|截止[到至]?|截至):? ?(?=\d)/i, ''),
    calendar,
  );
  if (!rest) return { days };
  const readWords = /\p{sc=Han}/u.test(rest) ? readChinese : readEnglish;
  const time = readNumericTime(rest, days !== undefined);
  return time ? { ...time, days } : readWords(rest, calendar, days);
}

function settle(
  { days, time, zone }: { days?: Span; time?: TimeOfDay; zone?: string },
  calendar: Calendar,
  hasColon: boolean,
): Span | Placed {
  if (!time) {
    if (!days) throw new Unreadable('it names no day and no hour');
    return days;
  }
  if (Math.abs(time.minute) > 59 || time.second > 59) throw new Unreadable('minutes and seconds end at 59');
  if (days && !days.first.equals(days.last)) throw new Unreadable('it has a time but more than one day');
  const now = zone ? calendar.now.withTimeZone(zone) : calendar.now;
  const day = days?.last ?? now.toPlainDate();
  const isOnClock = calendar.lean <= 0 && (hasColon || time.hour >= 7);
  if (!isOnClock && isEitherHalf(time, day, now)) {
    throw new Unreadable(`it is ambiguous: ${time.hour} o'clock may be before or after noon`);
  }
  const { hour: hours, minute: minutes, second: seconds, millisecond: milliseconds = 0 } = time;
  const wall = day.toPlainDateTime().add({ hours, seconds, milliseconds }).add({ minutes });
  // Just after midnight, the next "2 at night" is that of yesterday's night.
  const shifts = !days && calendar.lean > 0 ? [-1, 0, 1] : [];
  const next = shifts
    .map((shift) => wall.add({ days: shift }))
    .find((each) => Temporal.PlainDateTime.compare(each, now) >= 0);
  return place(next ?? wall, now.timeZoneId);
}

/** "At 9" is on the 24-hour clock, unless only this evening's 9 is still to come. "At 3" could be either. */
function isEitherHalf(
  { hour, minute, isBare }: TimeOfDay,
  day: Temporal.PlainDate,
  now: Temporal.ZonedDateTime,
): boolean {
  if (!isBare || hour === 0 || hour >= 12) return false;
  const sinceMorning = (now.hour - hour) * 60 + now.minute - minute;
  return hour < 7 || (day.equals(now.toPlainDate()) && sinceMorning > 0 && sinceMorning < 12 * 60);
}
