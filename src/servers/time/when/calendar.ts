import { Temporal } from 'temporal-polyfill';
import { weekdayOf } from '../clock.ts';
import type { TimeOfDay } from './time-of-day.ts';

/** Why a text is not a date. The reader adds the text and the next step. */
export class Unreadable extends Error {}

/** Whole days, both ends included. One day is a span from itself to itself. */
export interface Span {
  first: Temporal.PlainDate;
  last: Temporal.PlainDate;
}

/** What a language's reader found. Hour 24 is the midnight that ends the day. */
export type Reading = { days?: Span; time?: TimeOfDay; zone?: string } | { moment: Temporal.ZonedDateTime };

/** Where an open date such as "Friday" or "1月5日" is looked for: ahead, behind, or in this week, month or year. */
export type Lean = 1 | -1 | 0;

export type Period = 'week' | 'month' | 'quarter' | 'year';
export type Unit = Period | 'day' | 'hour' | 'minute' | 'second';

const SECONDS: Partial<Record<Unit, number>> = { hour: 3600, minute: 60, second: 1 };
const MONTHS: Partial<Record<Unit, number>> = { year: 12, quarter: 3, month: 1 };
/** How far from this year one of two digits can be. */
const NEAR_YEARS = 20;

export function only(day: Temporal.PlainDate): Span {
  return { first: day, last: day };
}

export function dateOf(year: number, month: number, day: number): Temporal.PlainDate {
  try {
    return new Temporal.PlainDate(year, month, day);
  } catch {
    throw new Unreadable(
      month < 1 || month > 12 ? `there is no month ${month}` : `that month has no day ${day}`,
    );
  }
}

export function monthsFrom(first: Temporal.PlainDate, months: number): Span {
  return { first, last: first.add({ months }).subtract({ days: 1 }) };
}

/** The span's first, second… Monday (1) to Sunday (7). The last is -1. */
export function nthWeekday({ first, last }: Span, nth: number, weekday: number): Span {
  if (nth < 0) return only(last.subtract({ days: (last.dayOfWeek - weekday + 7) % 7 }));
  const day = first.add({ days: (weekday - first.dayOfWeek + 7) % 7, weeks: nth - 1 });
  if (nth > 0 && Temporal.PlainDate.compare(day, last) <= 0) return only(day);
  throw new Unreadable('there are not that many of that weekday');
}

/** A date that was given together with its weekday. */
export function onWeekday(days: Span, weekday: number): Span {
  if (days.first.equals(days.last) && days.last.dayOfWeek === weekday) return days;
  throw new Unreadable(`${days.last} is a ${weekdayOf(days.last)}`);
}

/** "Before Friday" is taken as Friday. A span is due on its last day, which "before next week" cannot mean. */
export function before(days: Span | undefined): Span | undefined {
  if (!days || days.first.equals(days.last)) return days;
  throw new Unreadable(`it is ambiguous: it names no day before ${days.first}`);
}

/** Date arithmetic from one moment, shared by the languages. Weeks start on Monday. */
export class Calendar {
  readonly now: Temporal.ZonedDateTime;
  readonly today: Temporal.PlainDate;
  readonly lean: Lean;

  constructor(now: Temporal.ZonedDateTime, lean: Lean = 0) {
    this.now = now;
    this.today = now.toPlainDate();
    this.lean = lean;
  }

  day(shift: number): Span {
    return only(this.today.add({ days: shift }));
  }

  /** This week, month, quarter or year, or the one `shift` after it. */
  period(period: Period, shift = 0): Span {
    const months = MONTHS[period];
    if (months) {
      const first = this.today
        .with({ day: 1 })
        .add({ months: shift * months - ((this.today.month - 1) % months) });
      return monthsFrom(first, months);
    }
    const first = this.today.add({ days: shift * 7 + 1 - this.today.dayOfWeek });
    return { first, last: first.add({ days: 6 }) };
  }

  /** So many months from the one named, such as 3 from April for the second quarter. */
  months(year: number | undefined, month: number, count = 1): Span {
    const inYear = (each: number) => monthsFrom(dateOf(each, month, 1), count);
    return year === undefined ? this.#nearest((shift) => inYear(this.today.year + shift)) : inYear(year);
  }

  year(digits: string): number {
    if (digits.length === 4) return Number(digits);
    const year = 2000 + Number(digits);
    if (digits.length === 2 && Math.abs(year - this.today.year) <= NEAR_YEARS) return year;
    throw new Unreadable('its year needs four digits');
  }

  weekend(shift: number): Span {
    const { last } = this.period('week', shift);
    return { first: last.subtract({ days: 1 }), last };
  }

  /** Monday is 1 and Sunday 7. */
  weekday(weekday: number, weekShift?: number): Span {
    return this.#shifted(weekShift, (shift) => nthWeekday(this.period('week', shift), 1, weekday));
  }

  dayOfMonth(day: number, monthShift?: number): Span {
    return this.#shifted(monthShift, (shift) => {
      const { year, month } = this.period('month', shift).first;
      return only(dateOf(year, month, day));
    });
  }

  date(year: number | undefined, month: number, day: number): Span {
    const inYear = (each: number) => only(dateOf(each, month, day));
    return year === undefined ? this.#nearest((shift) => inYear(this.today.year + shift)) : inYear(year);
  }

  /** Hours and shorter are time that passes; days and longer are steps on the calendar, from `start` if given. */
  after(amounts: [amount: number, unit: Unit][], start?: Span): Reading {
    const total = (sizes: typeof SECONDS) =>
      amounts.reduce((sum, [amount, unit]) => sum + amount * (sizes[unit] ?? 0), 0);
    const [months, days, seconds] = [total(MONTHS), total({ week: 7, day: 1 }), Math.round(total(SECONDS))];
    if (!Number.isInteger(months) || !Number.isInteger(days))
      throw new Unreadable('part of a day, week or month is not exact');
    if (start && !start.first.equals(start.last)) throw new Unreadable('it counts from more than one day');
    if (!amounts.some(([, unit]) => SECONDS[unit]))
      return { days: only((start?.last ?? this.today).add({ months, days })) };
    if (start) throw new Unreadable('it counts hours from a whole day');
    return { moment: this.now.add({ months, days, seconds }) };
  }

  #shifted(shift: number | undefined, candidate: (shift: number) => Span): Span {
    return shift === undefined ? this.#nearest(candidate) : candidate(shift);
  }

  /** Skips months and years that lack the day: 29 February can be eight years off. */
  #nearest(candidate: (shift: number) => Span): Span {
    for (let step = 0; ; step++) {
      try {
        const span = candidate(step * this.lean);
        const edge = this.lean > 0 ? span.last : span.first;
        if (Temporal.PlainDate.compare(edge, this.today) * this.lean >= 0) return span;
      } catch (error) {
        if (step >= 8) throw error;
      }
    }
  }
}
