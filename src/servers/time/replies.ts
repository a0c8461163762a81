import type { Temporal } from 'temporal-polyfill';
import { ToolError } from '../../author/index.ts';
import { describeZone, isoText, nowIn, weekdayOf } from './clock.ts';
import type { Conversion, CurrentTime, Format, ZonedTime } from './shapes.ts';
import { Calendar } from './when/calendar.ts';
import { readWhen } from './when/read.ts';

export function currentTime(zone: string, format: Format): CurrentTime {
  const now = nowIn(zone);
  const formats: Record<Format, () => string> = {
    iso: () => isoText(now),
    human: () =>
      `${now.toPlainDateTime().toLocaleString('en-GB', { dateStyle: 'full', timeStyle: 'medium' })} ${describeZone(now)}`,
    timestamp: () => String(now.epochMilliseconds / 1000),
  };
  return { time: formats[format](), ...zoned(now) };
}

export function convertTime(text: string, sourceZone: string, targetZone: string): Conversion {
  const when = readWhen(text, new Calendar(nowIn(sourceZone)));
  if (!('moment' in when)) {
    throw new ToolError(`${JSON.stringify(text)} has no time of day.`, {
      code: 'invalid_date',
      hint: `Add one, as in "${when.last} 09:00".`,
    });
  }
  const { moment, clockChange } = when;
  const source = moment.withTimeZone(sourceZone);
  const target = moment.withTimeZone(targetZone);
  return {
    source: zoned(source),
    target: zoned(target),
    hoursAhead: (target.offsetNanoseconds - source.offsetNanoseconds) / 3.6e12,
    clockChange: clockChange && {
      kind: clockChange.kind,
      note: clockChange.note,
      otherTarget: isoText(clockChange.other.withTimeZone(targetZone)),
    },
  };
}

function zoned(moment: Temporal.ZonedDateTime): ZonedTime {
  return { timezone: moment.timeZoneId, datetime: isoText(moment), weekday: weekdayOf(moment) };
}
