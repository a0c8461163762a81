import type { ParsedComponents } from 'chrono-node';
import { casual } from 'chrono-node/en';
import { weekdayOf } from '../clock.ts';
import { findZone } from '../zones.ts';
import {
  type Calendar,
  dateOf,
  only,
  type Period,
  type Reading,
  type Span,
  type TimeOfDay,
  type Unit,
  Unreadable,
} from './calendar.ts';

const COUNTS = 'zero one two three four five six seven eight nine ten eleven twelve'.split(' ');
const SHIFTS: Record<string, number> = { last: -1, next: 1 };
const FILLER = /\b(?:due|by|on|at|before|until|the|in|of|eod|end of(?: the)? day)\b|[,.]/g;
const ZONE = /(?<=\d|[ap]m|noon) ((?:utc|gmt)(?:[+-][\d:]+)?|[+-]\d\d:?\d\d|[a-z]+\/[a-z_/-]+)$/;

type Rule = [pattern: RegExp, read: (calendar: Calendar, ...groups: (string | undefined)[]) => Reading];

/** What chrono lacks, or works out on this machine's clock and not on the user's. */
const RULES: Rule[] = [
  [/^(?:right )?now$/, (calendar) => ({ moment: calendar.now })],
  [/^(?:eod|(?:by )?end of (?:the )?day)$/, (calendar) => ({ days: calendar.day(0) })],
  [/\bday after tomorrow\b/, (calendar) => ({ days: calendar.day(2) })],
  [/\bday before yesterday\b/, (calendar) => ({ days: calendar.day(-2) })],
  [
    new RegExp(
      `(?<![\\w.:+-])(?:within )?(\\d{1,4}(?:\\.\\d+)?|half an?|an?|${COUNTS.join('|')}) (minute|min|hour|hr|day|week|month|year)s?\\b( ago| later| from (?:now|today))?`,
    ),
    (calendar, count = '', word = '', direction) => {
      const unit = ({ min: 'minute', hr: 'hour' }[word] ?? word) as Unit;
      return calendar.after(countOf(count) * (direction === ' ago' ? -1 : 1), unit);
    },
  ],
  [
    /\b(?:(this|next|last) )?weekend\b/,
    (calendar, shift = '') => ({ days: calendar.weekend(SHIFTS[shift] ?? 0) }),
  ],
  [
    /\bend of (?:the )?(?:(this|next|last) )?(week|month|year)\b/,
    (calendar, shift = '', period) => ({ days: only(calendar.period(period as Period, SHIFTS[shift]).last) }),
  ],
  [
    /^(?:by |due )?(this|next|last) (week|month|year)$/,
    (calendar, shift = '', period) => ({ days: calendar.period(period as Period, SHIFTS[shift]) }),
  ],
  [
    /^(?:by |on )?the (\d\d?)(?:st|nd|rd|th)(?: of (this|next|last) month)?(?=$| at )/,
    (calendar, day, shift) => ({
      days: calendar.dayOfMonth(Number(day), shift ? (SHIFTS[shift] ?? 0) : undefined),
    }),
  ],
];

export function readEnglish(given: string, calendar: Calendar): Reading {
  const lower = given.toLowerCase();
  const [, zoneName] = ZONE.exec(lower) ?? [];
  const text = lower.replace(ZONE, '').replace(/^((?:this|next|last) week),? (?:on )?(\w+day)/, '$2 $1');
  const zone = zoneName && findZone(zoneName);
  for (const [pattern, read] of RULES) {
    const found = pattern.exec(text);
    if (!found) continue;
    const start = read(calendar, ...found.slice(1));
    const rest = text.replace(pattern, ' ');
    if (!meaningOf(rest)) return start;
    const { days, time } = readWithChrono(rest, calendar);
    if (days || 'moment' in start) throw new Unreadable(`"${meaningOf(rest)}" was not understood`);
    return { days: start.days, time, zone };
  }
  return { ...readWithChrono(text, calendar), zone };
}

function countOf(word: string): number {
  if (word.startsWith('half')) return 0.5;
  if (word.startsWith('a')) return 1;
  return COUNTS.includes(word) ? COUNTS.indexOf(word) : Number(word);
}

function meaningOf(text: string): string {
  return text.replace(FILLER, ' ').replace(/ +/g, ' ').trim();
}

function readWithChrono(text: string, calendar: Calendar): { days?: Span; time?: TimeOfDay } {
  // chrono gets the user's date as if it were this machine's, and only its calendar fields are used.
  const { year, month, day } = calendar.today;
  const [result] = casual.parse(text, new Date(year, month - 1, day, 12));
  if (!result) throw new Unreadable('it is not a date that exists, or not in a form that is known');
  const unread = meaningOf(text.replace(result.text, ' '));
  if (unread) throw new Unreadable(`"${unread}" was not understood`);
  if (result.end) throw new Unreadable('it is a range');
  const { start } = result;
  if (start.tags().has('result/relativeDate') || start.isCertain('timezoneOffset')) {
    const hasZone = / [a-z]{1,4}t\)?$/.test(text);
    throw new Unreadable(
      hasZone
        ? 'a zone abbreviation can be ambiguous, so it needs an offset such as -05:00'
        : 'it is not exact',
    );
  }
  if (/\d[/.-]\d+[/.-]\d|\d\/\d/.test(text)) throw new Unreadable('a date in digits must come first');
  return { days: daysOf(start, text, calendar), time: timeOf(start, text) };
}

function daysOf(found: ParsedComponents, text: string, calendar: Calendar): Span | undefined {
  const field = (name: 'year' | 'month' | 'day' | 'weekday'): number => found.get(name) ?? 0;
  const weekday = field('weekday') || 7;
  if (found.isCertain('day')) {
    const days = calendar.date(
      found.isCertain('year') ? field('year') : undefined,
      field('month'),
      field('day'),
    );
    if (found.isCertain('weekday') && days.last.dayOfWeek !== weekday) {
      throw new Unreadable(`${days.last} is a ${weekdayOf(days.last)}`);
    }
    return days;
  }
  if (found.isCertain('month') || found.isCertain('year'))
    throw new Unreadable('it names no day that exists');
  if (found.isCertain('weekday')) {
    if (/\b(last|past)\b(?! week)/.test(text))
      return only(dateOf(field('year'), field('month'), field('day')));
    const week = /\b(this|next|last)(?= week)|\bnext\b/.exec(text)?.[0];
    return calendar.weekday(weekday, week ? (SHIFTS[week] ?? 0) : undefined);
  }
  return /\bthis (morning|afternoon|evening)\b/.test(text) ? calendar.day(0) : undefined;
}

/** A part of the day with no hour, as in "tomorrow morning", gives no time. */
function timeOf(found: ParsedComponents, text: string): TimeOfDay | undefined {
  if (/\bmidnight\b/.test(text)) return { hour: 24, minute: 0, second: 0 };
  if (!found.isCertain('hour')) return undefined;
  if (/^(?!.*\bat )[a-z, ]+\d\d?$/.test(text))
    throw new Unreadable('it is ambiguous: the number may be a day or an hour');
  const [hour = 0, minute = 0, second = 0] = (['hour', 'minute', 'second'] as const).map(
    (name) => found.get(name) ?? 0,
  );
  // "Tonight at 12" and "tonight at 1am" come after the day's end.
  if (/night\b/.test(text) && hour % 12 < 5) return { hour: 24 + (hour % 12), minute, second };
  const isLate = /night\b|evening|afternoon/.test(text);
  const isStated = isLate || found.isCertain('meridiem') || /morning|\b0\d:/.test(text);
  return { hour: isLate && hour < 12 ? hour + 12 : hour, minute, second, isBare: !isStated };
}
