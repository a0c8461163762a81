import { findZone } from '../zones.ts';
import { Unreadable } from './calendar.ts';
import { MONTHS } from './english-words.ts';
import { type PartOfDay, type TimeOfDay, timeIn, zoneCalled } from './time-of-day.ts';

const PARTS: Record<string, PartOfDay> = {
  morning: 'morning',
  lunchtime: 'noon',
  afternoon: 'afternoon',
  evening: 'night',
  night: 'night',
  tonight: 'night',
};
const PART = new RegExp(`\\b(this )?(${Object.keys(PARTS).join('|')})\\b`);
const MINUTES: Record<string, number> = { half: 30, quarter: 15 };

const DAYTIME = '(?:morning|afternoon|evening|night)';

/** The first that matches is the time. A number is an hour only beside a word that makes it one. */
const CLOCKS = [
  // "10 to 11" may be a range, unlike "20 to 11".
  /\b(?:a )?(?<offset>half|quarter|\d\d?)(?: minute)? (?<side>past|after|(?<=(?:quarter|minute|2[05]) )to) (?<hour>1?\d|noon|midnight)(?: ?(?<half>[ap])m)?(?![\w:])/,
  /(?<![\d:./])(?<hour>\d\d?)(?:[:.]?(?<minute>\d\d)(?::(?<second>\d\d))?)? ?(?:o'?clock )?(?<half>[ap])m?\b/,
  /(?<![\d:./+])(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:\.(?<fraction>\d{1,3})\d*)?)?(?![\d:])/,
  /\b(?:12 )?(?<hour>noon|midnight)\b/,
  /\b(?<hour>\d\d?) o'? ?clock\b/,
  new RegExp(`(?:\\bat |@ ?)(?<hour>\\d\\d?)(?:\\.?(?<minute>\\d\\d))?(?![\\w./-]| (?:${MONTHS.join('|')}))`),
  new RegExp(`(?<=(?:${DAYTIME}|today|tomorrow) (?:by |around )?)(?<hour>\\d\\d?)(?:\\.(?<minute>\\d\\d))?$`),
  new RegExp(
    `(?<![\\w:./]|(?:${MONTHS.join('|')}) )(?<hour>\\d\\d?)(?= (?:in the |this |tomorrow |at |to)${DAYTIME})`,
  ),
];
const SPOKEN_MINUTES = /(?<=^|at |by |tomorrow )(\d\d?) ([1-5]\d)(?= ?[ap]m|$)/;
const RANGE = /\b\d\d? ?(?:[ap]m)? ?(?:[-–]|to) ?\d\d?(?::\d\d)? ?[ap]m|:\d\d ?(?:[-–]|to) ?\d\d?:/;

const AFTER_TIME = String.raw`(?<=\d|[ap]\.?m\.?|noon|midnight) \(?(?![ap]m\b)`;
const EXACT_ZONE = new RegExp(
  String.raw`${AFTER_TIME}((?:utc|gmt)(?:[+-][\d:]+)?|[+-]\d\d:?\d\d|[a-z]+/[a-z_/-]+)\b\)?(?: \([a-z ]+\))?`,
);
const NAMED_ZONE = new RegExp(
  String.raw`${AFTER_TIME}(?:([a-z]+(?: [a-z]+)??)(?: standard| daylight)? time|([a-z]{1,3}t|eastern|central|mountain|pacific))\b\)?`,
);

export function takeZone(text: string): { rest: string; zone?: string } {
  const [exact = '', id] = EXACT_ZONE.exec(text) ?? [];
  if (id) return { rest: text.replace(exact, ''), zone: findZone(id) };
  const [named = '', place, name = place] = NAMED_ZONE.exec(text) ?? [];
  const zone = name && zoneCalled(name);
  return zone ? { rest: text.replace(named, ''), zone } : { rest: text };
}

/** Takes the time of day out of a respelled text. A part of the day with no hour gives no time. */
export function takeTime(words: string): { rest: string; time?: TimeOfDay } {
  const text = words.replace(SPOKEN_MINUTES, '$1:$2');
  const [, isThis, part = ''] = PART.exec(text) ?? [];
  const { 0: taken = '', groups } = CLOCKS.map((clock) => clock.exec(text)).find(Boolean) ?? {};
  if (!groups?.side && RANGE.test(text)) throw new Unreadable('it is a range');
  const rest = text.replace(taken, ' ').replace(PART, isThis || part === 'tonight' ? ' today ' : ' ');
  const millisecond = Number(groups?.fraction?.padEnd(3, '0') ?? 0);
  return { rest, time: groups && { ...timeOf(groups, PARTS[part]), millisecond } };
}

function timeOf(found: Record<string, string | undefined>, part: PartOfDay | undefined): TimeOfDay {
  const { offset = '0', side, hour: name = '', half, second = 0 } = found;
  const minute = Number(found.minute ?? MINUTES[offset] ?? offset) * (side === 'to' ? -1 : 1);
  if (name === 'noon' || name === 'midnight') return { hour: name === 'noon' ? 12 : 24, minute, second: 0 };
  const given = Number(name);
  if (!half) {
    // "12 in the morning" is midnight, unlike 上午12点.
    return timeIn(
      part === 'morning' && given === 12 ? 'dawn' : part,
      given,
      minute,
      Number(second),
      /^0\d/.test(name),
    );
  }
  const hour = (given % 12) + (half === 'p' ? 12 : 0);
  if (given > 12 && given !== hour) throw new Unreadable(`there is no ${given}${half}m`);
  const time = timeIn(part, hour, minute, Number(second), true);
  if (time.hour % 24 !== hour) throw new Unreadable(`${given}${half}m is not in the ${part}`);
  return time;
}
