import { zonesCalled } from '../zones.ts';
import { Unreadable } from './calendar.ts';

export interface TimeOfDay {
  hour: number;
  minute: number;
  second: number;
  millisecond?: number;
  /** Nothing in the text says which half of the day is meant. */
  isBare?: boolean;
}

/** The small hours of a night come after its day's midnight, so they count on from 24. */
const HOURS = {
  dawn: [0, 6],
  morning: [0, 12],
  noon: [11, 14],
  afternoon: [12, 23],
  night: [17, 28],
} as const;

export type PartOfDay = keyof typeof HOURS;

/** `minute` is negative for "ten to three". An hour written as 03 is on the 24-hour clock. */
export function timeIn(
  part: PartOfDay | undefined,
  hour: number,
  minute: number,
  second: number,
  isPadded: boolean,
): TimeOfDay {
  const [from, to] = part ? HOURS[part] : [0, 24];
  const readings = part
    ? [hour, hour + 12, hour + 24, hour - 12].filter((each) => hour <= 12 || each === hour)
    : [hour];
  const found = readings.find((each) => each >= from && each <= to);
  if (found === undefined || hour > 24)
    throw new Unreadable(`there is no hour ${hour}${part ? ` in the ${part}` : ''}`);
  return { hour: found, minute, second, isBare: !part && !isPadded };
}

/** `undefined` when the name is no zone's. */
export function zoneCalled(name: string): string | undefined {
  const zones = zonesCalled(name);
  if (zones.length < 2) return zones[0];
  throw new Unreadable(`it is ambiguous: "${name}" may be ${zones.join(' or ')}`);
}
