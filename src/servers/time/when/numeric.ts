import { findZone } from '../zones.ts';
import { type Calendar, dateOf, only, type Reading, type Span, Unreadable } from './calendar.ts';

const DATE =
  /^(?:(\d{1,4})[-/.](\d{1,2})(?:[-/.](\d{1,4}))?|(\d{4})(\d\d)(\d\d))(?=$|[ ,(t\p{sc=Han}])(?! ?(?:[ap]\.?m|[hdwmy][a-z]*s\b|hour|个|個|小[时時]|天|年))/iu;
const TIME =
  /^(\d{1,2}(?=:)|\d\d):?(\d\d)(?::?(\d\d)(?:[.,](\d{1,9}))?)? ?(z|utc|gmt|(?:utc|gmt)?[+-][\d:]{1,5})?$/i;

/** Takes a date in digits off the front of a text, in any order of fields that has just one meaning. */
export function takeNumericDate(text: string, calendar: Calendar): { days?: Span; rest: string } {
  const found = DATE.exec(text);
  if (!found) return { rest: text };
  const rest = text.slice(found[0].length).replace(/^(t(?=\d)|,? ?)/i, '');
  const [first = '', second = '', third] = found.slice(1).filter(Boolean);
  const [a, b] = [Number(first), Number(second)];
  if (first.length === 4) {
    if (!third) throw new Unreadable('it names a month, not a day');
    return { days: only(dateOf(a, b, Number(third))), rest };
  }
  if (!third && /^\d+-\d+[日号]/.test(text))
    throw new Unreadable('it is ambiguous: it may be a range of days');
  if (/^(?:[01]?\d|2[0-3])\.[0-5]\d$/.test(text))
    throw new Unreadable('it is ambiguous: it may be a day or a time');
  // In simplified Chinese the month comes first. In Hong Kong the day does.
  if (!third && /[点号周]/.test(rest))
    return { days: calendar.date(undefined, a, b), rest: rest.replace(/^[日号]/, '') };
  // Only in 1/31/27 can the year not be the first field.
  if (third && third.length !== 4 && b <= 12) throw new Unreadable('its year needs four digits');
  if (a !== b && a <= 12 && b <= 12)
    throw new Unreadable('it is ambiguous: the day or the month may come first');
  const year = third ? calendar.year(third) : undefined;
  return { days: a > 12 ? calendar.date(year, b, a) : calendar.date(year, a, b), rest };
}

/** A time on the 24-hour clock, with or without an offset. */
export function readNumericTime(text: string, followsDate: boolean): Reading | undefined {
  const [, hour, minute, second = 0, fraction = '', zone] = TIME.exec(text) ?? [];
  // Four digits alone are as likely a year.
  if (!hour || !(followsDate || text.includes(':'))) return undefined;
  const time = {
    hour: Number(hour),
    minute: Number(minute),
    second: Number(second),
    millisecond: Number(fraction.padEnd(3, '0').slice(0, 3)),
    isBare: !followsDate && hour.length === 1,
  };
  if (time.hour > 24 || (time.hour === 24 && time.minute > 0)) throw new Unreadable(`there is no ${text}`);
  return { time, zone: zone && findZone(zone) };
}
