// chrono-node is not used: it reads past what it does not understand, counts on this machine's clock and not the
// user's, and holds the event loop for 100 ms on first use.
import {
  before,
  type Calendar,
  nthWeekday,
  only,
  onWeekday,
  type Period,
  type Reading,
  type Span,
  type Unit,
  Unreadable,
} from './calendar.ts';
import { takeTime, takeZone } from './english-time.ts';
import { MONTHS, respell, WEEKDAYS } from './english-words.ts';
import { takeNumericDate } from './numeric.ts';

/** Words that add nothing to a deadline. */
const FILLER =
  /\b(?:no later than|later (?=today|this)|first thing|sometime|deadline|due|by|on|at|until|till|for|around|about|sharp|the|in|within|during|over|of|eod)\b|[,()@~]/g;
const ROUGH = /\b(?:few|couple|several|early|late|soon|asap|someday|business|working)\b/;
const SHIFTS: Record<string, number> = { this: 0, last: -1, next: 1, coming: 1, afternext: 2 };
const SHIFT = `(${Object.keys(SHIFTS).join('|')})`;
const DAYS: Record<string, number> = { yesterday: -1, today: 0, tomorrow: 1 };
const MONTH = `(${MONTHS.join('|')})`;
const WEEKDAY = `(${WEEKDAYS.join('|')})`;
const DAY = '(\\d\\d?)(?:th)?';
/** In "Jan 15 1430" the last number is a time. */
const YEAR = '(?:(?:this|next|last) year|(?:19|20)\\d\\d)';
const AMOUNT = /(\d{1,4}(?:\.\d+)?) (second|minute|hour|day|week|month|quarter|year)/g;
const DISTANCE = new RegExp(
  `^(?:\\+|after )?((?:${AMOUNT.source.replace(/\((?!\?)/g, '(?:')}(?: and)? ?)+)(?:(ago)|later|time|from now|(from|after|prior) (.+))?$`,
);

type Rule = [pattern: string, read: (calendar: Calendar, ...groups: (string | undefined)[]) => Span];

const RULES: Rule[] = [
  ['(today|tomorrow|yesterday)', (calendar, word = '') => calendar.day(DAYS[word] ?? 0)],
  [
    `(?:${SHIFT} )?weekend`,
    (calendar, shift = 'this') => calendar.weekend(shift === 'coming' ? 0 : shiftOf(shift)),
  ],
  [
    `${SHIFT} (week|month|quarter|year)`,
    (calendar, shift, period) => calendar.period(period as Period, shiftOf(shift)),
  ],
  [`(?:this )?${WEEKDAY}`, (calendar, day) => calendar.weekday(weekdayIn(day))],
  [`(next|afternext) ${WEEKDAY}`, (calendar, shift, day) => calendar.weekday(weekdayIn(day), shiftOf(shift))],
  [
    `coming ${WEEKDAY}`,
    (calendar, day) =>
      nthWeekday({ first: calendar.day(1).first, last: calendar.day(7).last }, 1, weekdayIn(day)),
  ],
  [`last ${WEEKDAY}`, (calendar, day) => nthWeekday(calendar.day(-1), -1, weekdayIn(day))],
  [`${SHIFT} week ${WEEKDAY}`, (calendar, shift, day) => calendar.weekday(weekdayIn(day), shiftOf(shift))],
  [`${WEEKDAY} (\\d\\d?) week`, (calendar, day, weeks) => calendar.weekday(weekdayIn(day), Number(weeks))],
  [`(\\d\\d?) week ${WEEKDAY}`, (calendar, weeks, day) => calendar.weekday(weekdayIn(day), Number(weeks))],
  [`${WEEKDAY} ${SHIFT} week`, (calendar, day, shift) => calendar.weekday(weekdayIn(day), shiftOf(shift))],
  [
    '(\\d\\d?)th(?: (this|next|last) month)?',
    (calendar, day, shift) => calendar.dayOfMonth(Number(day), shift ? shiftOf(shift) : undefined),
  ],
  // In "May 5 10" the last number may be an hour.
  [
    `${MONTH} ${DAY}(?: (${YEAR}|'\\d\\d|2[5-9]|[34]\\d))?`,
    (calendar, month, day, year) => dateIn(calendar, year, month, day),
  ],
  [
    `${DAY} ${MONTH}(?: (${YEAR}|'?\\d\\d))?`,
    (calendar, day, month, year) => dateIn(calendar, year, month, day),
  ],
  [`(\\d{4}) ${MONTH} ${DAY}`, dateIn],
  [
    `(?:this )?${MONTH}(?: (${YEAR}))?`,
    (calendar, month = '', year) => calendar.months(yearIn(calendar, year), MONTHS.indexOf(month) + 1),
  ],
  [
    `q([1-4])(?: (${YEAR}))?`,
    (calendar, quarter, year) => calendar.months(yearIn(calendar, year), Number(quarter) * 3 - 2, 3),
  ],
  ['(?:end|last day) (.+)', (calendar, span) => only(spanIn(calendar, span).last)],
  ['(?:start|beginning|1th day) (.+)', (calendar, span) => only(spanIn(calendar, span).first)],
  [
    `mid(?:dle)? ((?:${SHIFT} )?month|${MONTH}.*)`,
    (calendar, month) => only(spanIn(calendar, month).first.with({ day: 15 })),
  ],
  [
    `(\\dth|last) ${WEEKDAY} ((?:${SHIFT} )?(?:month|quarter|year)|${MONTH}(?: \\d{4})?)`,
    (calendar, nth = '', day, span) =>
      nthWeekday(spanIn(calendar, span), nth === 'last' ? -1 : Number(nth[0]), weekdayIn(day)),
  ],
  [
    `(?:(?:this|next|coming) )?${WEEKDAY} (.+)`,
    (calendar, day, date) => onWeekday(readDays(calendar, date), weekdayIn(day)),
  ],
  [`(.+) ${WEEKDAY}`, (calendar, date, day) => onWeekday(readDays(calendar, date), weekdayIn(day))],
];
const PATTERNS = RULES.map(([pattern, read]) => [new RegExp(`^${pattern}$`), read] as const);

/** `known` is a date in digits that came before the text. */
export function readEnglish(given: string, calendar: Calendar, known?: Span): Reading {
  const { rest: unzoned, zone } = takeZone(given.toLowerCase());
  const words = respell(unzoned);
  if (/^(?:right )?now$/.test(words) && !known) return { moment: calendar.now };
  if (ROUGH.test(words)) throw new Unreadable('it is not exact');
  if (new RegExp(`^(?:by|until|till) ${MONTH}$`).test(words))
    throw new Unreadable('it is ambiguous: it names no day of that month');
  const { rest, time } = takeTime(words);
  const plain = rest.replace(FILLER, ' ').replace(/ +/g, ' ').trim();
  // Only at either end does it add nothing: "Monday before March 1" is not March 1.
  const text = plain.replace(/^before\b ?| before$/g, '');
  if (!text) return { time, zone, days: known ?? (/\beod\b/.test(rest) ? calendar.day(0) : undefined) };
  if (known) {
    if (!WEEKDAYS.includes(text)) throw new Unreadable(`"${text}" was not understood`);
    return { time, zone, days: onWeekday(known, weekdayIn(text)) };
  }
  const start = readDistance(calendar, text) ?? { days: readDays(calendar, text) };
  if (!('moment' in start))
    return { time, zone, days: plain.startsWith('before') ? before(start.days) : start.days };
  if (time) throw new Unreadable('it names two times');
  return start;
}

function readDistance(calendar: Calendar, text: string): Reading | undefined {
  const [, amounts, ago, direction, start] = DISTANCE.exec(text) ?? [];
  if (!amounts) return undefined;
  const sign = ago || direction === 'prior' ? -1 : 1;
  const steps = Array.from(amounts.matchAll(AMOUNT), ([, count, unit]): [number, Unit] => [
    sign * Number(count),
    unit as Unit,
  ]);
  return calendar.after(steps, start ? readDays(calendar, start) : undefined);
}

function readDays(calendar: Calendar, text = ''): Span {
  for (const [pattern, read] of PATTERNS) {
    const found = pattern.exec(text);
    if (found) return read(calendar, ...found.slice(1));
  }
  if (/^\d\d?(?:\.\d\d)?$/.test(text))
    throw new Unreadable('it is ambiguous: the number may be a day or an hour');
  const { days, rest } = takeNumericDate(text, calendar);
  if (days && !rest) return days;
  throw new Unreadable(`"${rest}" was not understood`);
}

/** What follows "end of" and its like. */
function spanIn(calendar: Calendar, text = ''): Span {
  return readDays(calendar, /^(week|month|quarter|year)$/.test(text) ? `this ${text}` : text);
}

function dateIn(calendar: Calendar, year?: string, month = '', day = ''): Span {
  return calendar.date(yearIn(calendar, year), MONTHS.indexOf(month) + 1, Number(day));
}

function yearIn(calendar: Calendar, text: string | undefined): number | undefined {
  if (text?.endsWith(' year')) return calendar.today.year + shiftOf(text.replace(' year', ''));
  return text ? calendar.year(text.replace("'", '')) : undefined;
}

function shiftOf(word = ''): number {
  return SHIFTS[word] ?? 0;
}

function weekdayIn(word = ''): number {
  return WEEKDAYS.indexOf(word) + 1;
}
