// chrono-node's Chinese reader is not used: it lacks 后天, 月底 and 周末, and misreads 下周日, 晚上12点 and 中午1点.
import {
  type Calendar,
  only,
  type Reading,
  type Span,
  type TimeOfDay,
  type Unit,
  Unreadable,
} from './calendar.ts';

const DIGITS = '零一二三四五六七八九';
const NUMBER = `(\\d{1,4}|[${DIGITS}十百]{1,5})`;
const SHIFT = '(下{1,2}|上{1,2}|这|本)';
const DAYS: Record<string, number> = { 大前: -3, 前: -2, 昨: -1, 今: 0, 明: 1, 后: 2, 大后: 3 };
const YEARS: Record<string, number> = { 去: -1, 今: 0, 明: 1, 后: 2 };
const UNITS: Record<string, Unit> = {
  分钟: 'minute',
  小时: 'hour',
  天: 'day',
  周: 'week',
  月: 'month',
  年: 'year',
};

/** Other spellings, traditional ones among them, and words that add nothing to a deadline. */
const SPELLINGS: [RegExp, string][] = [
  [/(?<!\d) | (?!\d)/g, ''],
  [/後/g, '后'],
  [/這/g, '这'],
  [/個/g, '个'],
  [/點/g, '点'],
  [/號/g, '号'],
  [/時/g, '时'],
  [/鐘/g, '钟'],
  [/內/g, '内'],
  [/[两兩]/g, '二'],
  [/〇/g, '零'],
  [/钟头|钟頭/g, '小时'],
  [/週|星期|[礼禮]拜/g, '周'],
  [/([今明昨])(?=[早晚])/g, '$1天'],
  [/^(截止到?|截至|在|到)|的|。$/g, ''],
  [/[之以](?=[前后内])/g, ''],
];

type DateRule = [pattern: string, read: (calendar: Calendar, ...groups: (string | undefined)[]) => Span];

const DATE_RULES: DateRule[] = [
  ['(大?[前后]|[昨今明])[天日]', (calendar, word = '') => calendar.day(DAYS[word] ?? 0)],
  [`${SHIFT}?个?周末`, (calendar, shift) => calendar.weekend(shiftOf(shift) ?? 0)],
  [
    `${SHIFT}?个?周([一二三四五六日天1-7])`,
    (calendar, shift, day = '') => calendar.weekday('日天'.includes(day) ? 7 : numberOf(day), shiftOf(shift)),
  ],
  [`${SHIFT}个?周内?`, (calendar, shift) => calendar.period('week', shiftOf(shift))],
  [
    `(?:(?:([去今明后])|${NUMBER})年)?${NUMBER}月(?:(月?[底末])|${NUMBER}[日号]?)`,
    (calendar, relative, digits, month = '', end, day = '') => {
      if (digits && digits.length !== 4) throw new Unreadable('its year needs four digits');
      const stated = digits ? numberOf(digits) : undefined;
      const year = relative ? calendar.today.year + (YEARS[relative] ?? 0) : stated;
      return calendar.date(year, numberOf(month), end ? 'last' : numberOf(day));
    },
  ],
  [`(?:${SHIFT}个?月?)?月[底末]`, (calendar, shift) => only(calendar.period('month', shiftOf(shift)).last)],
  [
    `(?:${SHIFT}个?月)?${NUMBER}[日号]`,
    (calendar, shift, day = '') => calendar.dayOfMonth(numberOf(day), shiftOf(shift)),
  ],
  [`${SHIFT}个?月内?`, (calendar, shift) => calendar.period('month', shiftOf(shift))],
  [
    '(?:([去今明后])年?)?年[底末]',
    (calendar, year = '今') => only(calendar.period('year', YEARS[year]).last),
  ],
];

const DISTANCE = new RegExp(`^(过)?${NUMBER}?个?(半)?个?(${Object.keys(UNITS).join('|')})([后内前])?`);
const TIME = new RegExp(
  `^(凌晨|清晨|早[上晨]?|上午|中午|下午|傍晚|晚上?|夜里|半夜)?(?:${NUMBER}(?:[点时](?:[钟整]|(半)|([一三13])刻|${NUMBER}分?)?|:(\\d\\d)(?::(\\d\\d))?))?前?$`,
);

export function readChinese(given: string, calendar: Calendar): Reading {
  const text = SPELLINGS.reduce((result, [from, to]) => result.replace(from, to), given);
  if (text === '现在' || text === '現在') return { moment: calendar.now };
  const [taken, start] = readDistance(text, calendar) ?? readDate(text, calendar) ?? ['', {}];
  let rest = text.slice(taken.length).replace(/^[ ,]/, '');
  if ('moment' in start) {
    if (rest) throw new Unreadable(`"${rest}" was not understood`);
    return start;
  }
  const [named, weekday = ''] = /^\(?周([一二三四五六日天])\)?/.exec(rest) ?? [];
  if (named && start.days) {
    if (start.days.last.dayOfWeek !== ('日天'.includes(weekday) ? 7 : numberOf(weekday))) {
      throw new Unreadable(`${start.days.last} is not 周${weekday}`);
    }
    rest = rest.slice(named.length);
  }
  return { days: start.days, time: readTime(rest) };
}

function readDistance(text: string, calendar: Calendar): [string, Reading] | undefined {
  const [taken, passing, count, half, unit = '', direction] = DISTANCE.exec(text) ?? [];
  if (!taken || !(count || half) || !(passing || direction)) return undefined;
  // Without 个, "3月前" is "before March".
  if (unit === '月' && !taken.includes('个')) return undefined;
  const amount = (count ? numberOf(count) : 0) + (half ? 0.5 : 0);
  return [taken, calendar.after(direction === '前' ? -amount : amount, UNITS[unit] as Unit)];
}

function readDate(text: string, calendar: Calendar): [string, Reading] | undefined {
  for (const [pattern, read] of DATE_RULES) {
    const [taken, ...groups] = new RegExp(`^${pattern}`).exec(text) ?? [];
    if (taken) return [taken, { days: read(calendar, ...groups) }];
  }
  return undefined;
}

/** A part of the day with no hour, as in 明天下午, gives no time. */
function readTime(text: string): TimeOfDay | undefined {
  const found = TIME.exec(text);
  if (!found) throw new Unreadable(`"${text}" was not understood`);
  const [, part, hours, half, quarters, minutes = found[6] ?? '0'] = found;
  if (!hours) return part === '中午' ? { hour: 12, minute: 0, second: 0 } : undefined;
  const minute = half ? 30 : quarters ? numberOf(quarters) * 15 : numberOf(minutes);
  const hour = hourIn(part, numberOf(hours));
  if (hour === undefined || numberOf(hours) > 24) throw new Unreadable(`there is no ${text}`);
  return { hour, minute, second: Number(found[7] ?? 0), isBare: !part && !hours.startsWith('0') };
}

/** The small hours of a night come after its day's midnight, so they count on from 24. */
function hourIn(part: string | undefined, hour: number): number | undefined {
  const within = (from: number, to: number): number | undefined =>
    [hour, hour + 12].find((each) => each >= from && each <= to);
  if (!part) return hour;
  if (part === '凌晨') return hour === 12 ? 0 : within(0, 6);
  if (part === '中午') return within(11, 14);
  if (part === '下午' || part === '傍晚') return within(12, 20);
  if (/[晚夜]/.test(part)) return hour < 5 ? hour + 24 : within(17, 24);
  return within(1, 12);
}

function shiftOf(word: string | undefined): number | undefined {
  if (!word) return undefined;
  return word.startsWith('下') ? word.length : word.startsWith('上') ? -word.length : 0;
}

/** 23, 二十三 or, digit by digit, 二零二七. */
function numberOf(text: string): number {
  const digits = text.replace(/\D/g, (each) => (DIGITS.includes(each) ? String(DIGITS.indexOf(each)) : each));
  // Two digits side by side, as in 两三天, are a rough count.
  if (/^\d+$/.test(text) || /^(\d|0\d|\d{4})$/.test(digits)) return Number(digits);
  const found = /^(?:(\d)百0?)?(?:(\d?)(十))?(\d)?$/.exec(digits);
  if (!found || /百\d$/.test(digits)) throw new Unreadable(`"${text}" is not an exact number`);
  const [, hundreds = 0, tens, hasTens, ones = 0] = found;
  return Number(hundreds) * 100 + (hasTens ? Number(tens || 1) * 10 : 0) + Number(ones);
}
