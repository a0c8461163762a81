import {
  before,
  type Calendar,
  monthsFrom,
  nthWeekday,
  only,
  onWeekday,
  type Reading,
  type Span,
  type Unit,
  Unreadable,
} from './calendar.ts';
import { NUMBER, numberOf, respell } from './chinese-words.ts';
import { type PartOfDay, type TimeOfDay, timeIn, zoneCalled } from './time-of-day.ts';

const SHIFT = '(下{1,3}|上{1,3}|这|本)';
const WEEKDAY = '周([一二三四五六日天1-7])';
const YEAR = `(?:([前去今明后]|\\d\\d(?:\\d\\d)?|[零一二三四五六七八九]{4})年)?`;
/** Three groups, which `monthIn` reads. */
const MONTH = `(?:${SHIFT}个?月|${YEAR}${NUMBER}月份?)`;
const NEAR: Record<string, number> = {
  大前: -3,
  前: -2,
  昨: -1,
  去: -1,
  今: 0,
  明: 1,
  后: 2,
  大后: 3,
  大大后: 4,
};
const UNITS: Record<string, Unit> = {
  秒钟: 'second',
  秒: 'second',
  分钟: 'minute',
  分: 'minute',
  小时: 'hour',
  天: 'day',
  日: 'day',
  周: 'week',
  月: 'month',
  季度: 'quarter',
  年: 'year',
};
const PARTS: Record<string, PartOfDay> = {
  凌晨: 'dawn',
  上午: 'morning',
  中午: 'noon',
  下午: 'afternoon',
  傍晚: 'afternoon',
  晚上: 'night',
  半夜: 'night',
};

type Rule = [pattern: string, read: (calendar: Calendar, ...groups: (string | undefined)[]) => Span];

/** Each takes the front of a text, and the first that matches wins. */
const RULES: Rule[] = [
  ['(大{0,2}后|大?前|[昨今明])[天日]', (calendar, word = '') => calendar.day(NEAR[word] ?? 0)],
  [`${SHIFT}?个?周?周末`, (calendar, shift) => calendar.weekend(shiftOf(shift) ?? 0)],
  [`${SHIFT}?个?周?${WEEKDAY}`, (calendar, shift, day) => calendar.weekday(weekdayIn(day), shiftOf(shift))],
  [
    `${NUMBER}个?周后${WEEKDAY}`,
    (calendar, weeks = '', day) => calendar.weekday(weekdayIn(day), numberOf(weeks)),
  ],
  [`${SHIFT}个?周`, (calendar, shift) => calendar.period('week', shiftOf(shift))],
  [
    `${YEAR}${NUMBER}月${NUMBER}[日号]?`,
    (calendar, year, month = '', day = '') =>
      calendar.date(yearIn(calendar, year), numberOf(month), numberOf(day)),
  ],
  [
    `(?:${SHIFT}个?月)?${NUMBER}[日号]`,
    (calendar, shift, day = '') => calendar.dayOfMonth(numberOf(day), shiftOf(shift)),
  ],
  [`(?:${MONTH}月?|月(?=[底末]|[上中下]旬))`, monthIn],
  [
    `${YEAR}第?([一二三四1-4])季度`,
    (calendar, year, nth = '') => calendar.months(yearIn(calendar, year), numberOf(nth) * 3 - 2, 3),
  ],
  [`${SHIFT}?个?季度?`, (calendar, shift) => calendar.period('quarter', shiftOf(shift))],
  [
    `${YEAR}([上下])半年`,
    (calendar, year, half) => calendar.months(yearIn(calendar, year), half === '上' ? 1 : 7, 6),
  ],
  [
    `(?=.{1,4}年|年[底末内])${YEAR}年?(?<=年)`,
    (calendar, year = '今') => calendar.months(yearIn(calendar, year), 1, 12),
  ],
];
const PATTERNS = RULES.map(([pattern, read]) => [new RegExp(`^${pattern}`), read] as const);

const AMOUNT = new RegExp(`(?:${NUMBER}(\\.\\d+)?)?个?(半)?个?(${Object.keys(UNITS).join('|')})(半)?`, 'g');
const DISTANCE = new RegExp(
  `^(再?过)?(?<amounts>(?:(?=[\\d零一二三四五六七八九十百半])${AMOUNT.source})+?)(?<direction>[后内前]|$|(?=[上中下]午|晚上))`,
);
const WITHIN = new RegExp(
  `^(?:([底末]|最后一天)|(初|第一天)|(中(?![旬午]))|([上中下])旬|(?:第([一二三四五1-5])|最后一)个${WEEKDAY})`,
);
const TIME = new RegExp(
  `^(?<part>${Object.keys(PARTS).join('|')})?(?:(?<hour>${NUMBER})(?:[点时][钟整]?(?:(?<half>半)钟?|(?<side>[过差])?(?<minute>${NUMBER})分?(?:(?<second>${NUMBER})秒)?)?整?|[:.](?<digits>\\d\\d)(?::(?<moreDigits>\\d\\d))?分?))?[前内]?$`,
);

/** `known` is a date in digits that came before the text. */
export function readChinese(given: string, calendar: Calendar, known?: Span): Reading {
  const words = respell(given);
  const [named = '', zone] = takeZone(words);
  const text = words.replace(named, '');
  if (/^(?:现在|马上|立刻|立即)$/.test(text) && !known) return { moment: calendar.now };
  if (
    /农历|阴历|春节|除夕|元宵|清明|端午|七夕|中秋|重阳|过年|正月|腊月|初[一二三四五六七八九十]|工作日/.test(
      text,
    )
  ) {
    throw new Unreadable('lunar dates and working days are not known here');
  }
  if (/几|多|尽快/.test(text)) throw new Unreadable('it is not exact');
  if (/^[一二三四五六七八九十]+月内/.test(text))
    throw new Unreadable('it is ambiguous: it may name a month or count months');
  const [start, after]: [Reading, string] = known
    ? [{ days: known }, text]
    : (takeDistance(text, calendar) ?? takeDate(text, calendar));
  if ('moment' in start) {
    if (after) throw new Unreadable(`"${after}" was not understood`);
    return start;
  }
  const [days, rest] = narrow(
    after.startsWith('前') ? before(start.days) : start.days,
    after.replace(/^[ ,]/, ''),
  );
  const time = readTime(rest.replace(/^[ ,]/, ''));
  // 下午, with no day and no hour, is this one.
  return { days: days ?? (!time && rest.slice(0, 2) in PARTS ? calendar.day(0) : undefined), time, zone };
}

function takeZone(text: string): [taken?: string, zone?: string] {
  const [, lead = '', closing = ''] = /(\p{sc=Han}+)时间(\)?)/u.exec(text) ?? [];
  for (let length = Math.min(lead.length, 6); length >= 2; length--) {
    const name = lead.slice(-length);
    const zone = zoneCalled(name);
    if (zone) return [`${closing && '('}${name}时间${closing}`, zone];
  }
  return [];
}

function takeDistance(text: string, calendar: Calendar): [Reading, string] | undefined {
  const found = DISTANCE.exec(text);
  const { amounts, direction } = found?.groups ?? {};
  if (!found || !amounts) return undefined;
  const rest = text.slice(found[0].length);
  // 3月 is March, 一季度 the first quarter and 2027年 a year. So are 3日 and 27年 dates, unless they count.
  const isDate =
    /[^个半](?:月|季度)|^[\d零一二三四五六七八九]{4}年/.test(amounts) ||
    (!found[1] &&
      ((amounts.includes('日') && !/[后内]/.test(direction ?? '')) ||
        (amounts.includes('年') && !direction)));
  if (isDate || rest.startsWith('周')) return undefined;
  const steps = Array.from(
    amounts.matchAll(AMOUNT),
    ([, count, fraction = 0, half, unit = '', halfAfter]): [number, Unit] => {
      const amount = (count ? numberOf(count) : 0) + Number(fraction) + (half || halfAfter ? 0.5 : 0);
      return [direction === '前' ? -amount : amount, UNITS[unit] as Unit];
    },
  );
  return [calendar.after(steps), rest];
}

function takeDate(text: string, calendar: Calendar): [Reading, string] {
  for (const [pattern, read] of PATTERNS) {
    const [taken, ...groups] = pattern.exec(text) ?? [];
    if (taken) return [{ days: read(calendar, ...groups) }, text.slice(taken.length)];
  }
  return [{}, text];
}

/** Reads what picks a part of a long span, such as 底, or gives a day's weekday. */
function narrow(days: Span | undefined, text: string): [Span | undefined, string] {
  if (!days) return [days, text];
  const [named, weekday] = new RegExp(`^\\(?${WEEKDAY}\\)?`).exec(text) ?? [];
  if (named) return [onWeekday(days, weekdayIn(weekday)), text.slice(named.length)];
  const [taken, end, start, middle, third, nth, day] = WITHIN.exec(text) ?? [];
  const { first, last } = days;
  const isMonth = first.day === 1 && last.equals(monthsFrom(first, 1).last);
  if (!taken || first.equals(last) || ((middle || third) && !isMonth)) return [days, text];
  const rest = text.slice(taken.length);
  if (day) return [nthWeekday(days, nth ? numberOf(nth) : -1, weekdayIn(day)), rest];
  if (!third) return [only(end ? last : start ? first : first.with({ day: 15 })), rest];
  const from = first.add({ days: 10 * '上中下'.indexOf(third) });
  return [{ first: from, last: third === '下' ? last : from.add({ days: 9 }) }, rest];
}

/** A part of the day with no hour, as in 明天下午, gives no time. */
function readTime(text: string): TimeOfDay | undefined {
  const found = TIME.exec(text)?.groups;
  if (!found) throw new Unreadable(`"${text}" was not understood`);
  const {
    part = '',
    half,
    side,
    digits = '0',
    minute = digits,
    moreDigits = '0',
    second = moreDigits,
  } = found;
  const hour = found.hour ?? (part === '中午' || part === '半夜' ? '12' : undefined);
  if (!hour) return undefined;
  const minutes = half ? 30 : numberOf(minute) * (side === '差' ? -1 : 1);
  return timeIn(PARTS[part], numberOf(hour), minutes, numberOf(second), hour.startsWith('0'));
}

function monthIn(calendar: Calendar, shift?: string, year?: string, month?: string): Span {
  return month
    ? calendar.months(yearIn(calendar, year), numberOf(month))
    : calendar.period('month', shiftOf(shift));
}

function yearIn(calendar: Calendar, word: string | undefined): number | undefined {
  if (!word) return undefined;
  const shift = NEAR[word];
  return shift === undefined
    ? calendar.year(String(numberOf(word)).padStart(2, '0'))
    : calendar.today.year + shift;
}

function shiftOf(word: string | undefined): number | undefined {
  if (!word) return undefined;
  return word.startsWith('下') ? word.length : word.startsWith('上') ? -word.length : 0;
}

function weekdayIn(word = ''): number {
  return '日天'.includes(word) ? 7 : numberOf(word);
}
