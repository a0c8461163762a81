import { Temporal } from 'temporal-polyfill';

export function momentAt(milliseconds: number, zone: string): Temporal.ZonedDateTime {
  return Temporal.Instant.fromEpochMilliseconds(milliseconds).toZonedDateTimeISO(zone);
}

export function nowIn(zone: string): Temporal.ZonedDateTime {
  return momentAt(Math.floor(Date.now() / 1000) * 1000, zone);
}

/** ISO 8601 with the offset. */
export function isoText(moment: Temporal.ZonedDateTime): string {
  return moment.toString({ timeZoneName: 'never' });
}

const WEEKDAYS = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday', 'Sunday'];

export function weekdayOf(day: { dayOfWeek: number }): string {
  return WEEKDAYS[day.dayOfWeek - 1] as string;
}

export function describeDay(day: Temporal.PlainDate): string {
  return `${weekdayOf(day)} ${day}`;
}

export function describeMoment(moment: Temporal.ZonedDateTime): string {
  const time = moment.toPlainTime().toString({ smallestUnit: moment.second ? 'second' : 'minute' });
  return `${describeDay(moment.toPlainDate())} ${time} ${describeZone(moment)}`;
}

export function describeZone({ timeZoneId, offset }: Temporal.ZonedDateTime): string {
  if (timeZoneId === offset) return `UTC${offset}`;
  return timeZoneId === 'UTC' ? 'UTC' : `${timeZoneId} (UTC${offset})`;
}

export interface Placed {
  moment: Temporal.ZonedDateTime;
  /** Set when the clocks skip this time or show it twice. `other` is the reading that was not taken. */
  clockChange?: { kind: 'gap' | 'overlap'; other: Temporal.ZonedDateTime; note: string };
}

/** The moment at which a zone's clocks show this date and time. */
export function place(wall: Temporal.PlainDateTime, zone: string): Placed {
  const earlier = wall.toZonedDateTime(zone, { disambiguation: 'earlier' });
  const later = wall.toZonedDateTime(zone, { disambiguation: 'later' });
  if (earlier.equals(later)) return { moment: earlier };
  const shown = `${wall.toPlainTime().toString({ smallestUnit: 'minute' })} on ${wall.toPlainDate()}`;
  if (earlier.toPlainDateTime().equals(wall)) {
    const note = `${shown} happens twice in ${earlier.timeZoneId}, as the clocks go back. The first was used; for the second, give ${isoText(later)}.`;
    return { moment: earlier, clockChange: { kind: 'overlap', other: later, note } };
  }
  const note = `${shown} does not exist in ${later.timeZoneId}, as the clocks skip forward. ${isoText(later)} was used.`;
  return { moment: later, clockChange: { kind: 'gap', other: earlier, note } };
}
