import { Temporal } from 'temporal-polyfill';

/** Why a text is not a date. The reader adds the text and the next step. */
export class Unreadable extends Error {}

/** Whole days, both ends included. One day is a span from itself to itself. */
export interface Span {
  first: Temporal.PlainDate;
  last: Temporal.PlainDate;
}

export interface TimeOfDay {
  hour: number;
  minute: number;
  second: number;
  millisecond?: number;
  /** Nothing in the text says which half of the day is meant. */
  isBare?: boolean;
}

/** What a language's reader found. Hour 24 is the midnight that ends the day. */
export type Reading = { days?: Span; time?: TimeOfDay; zone?: string } | { moment: Temporal.ZonedDateTime };

/** Where an open date such as "Friday" or "1月5日" is looked for: ahead, behind, or in this week, month or year. */
export type Lean = 1 | -1 | 0;

export type Period = 'week' | 'month' | 'year';
export type Unit = Period | 'day' | 'hour' | 'minute';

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

  /** This week, month or year, or the one `shift` after it. */
  period(period: Period, shift = 0): Span {
    const position = { week: this.today.dayOfWeek, month: this.today.day, year: this.today.dayOfYear }[
      period
    ];
    const first = this.today.subtract({ days: position - 1 }).add({ [`${period}s`]: shift });
    return { first, last: first.add({ [`${period}s`]: 1 }).subtract({ days: 1 }) };
  }

  weekend(shift: number): Span {
    const { last } = this.period('week', shift);
    return { first: last.subtract({ days: 1 }), last };
  }

  /** Monday is 1 and Sunday 7. */
  weekday(weekday: number, weekShift?: number): Span {
    const inWeek = (shift: number) => this.period('week', shift).first.add({ days: weekday - 1 });
    return only(weekShift === undefined ? this.#nearest(inWeek) : inWeek(weekShift));
  }

  dayOfMonth(day: number, monthShift?: number): Span {
    const inMonth = (shift: number) => {
      const { year, month } = this.period('month', shift).first;
      return dateOf(year, month, day);
    };
    return only(monthShift === undefined ? this.#nearest(inMonth) : inMonth(monthShift));
  }

  date(year: number | undefined, month: number, day: number | 'last'): Span {
    const inYear = (each: number) =>
      dateOf(each, month, day === 'last' ? dateOf(each, month, 1).daysInMonth : day);
    return only(
      year === undefined ? this.#nearest((shift) => inYear(this.today.year + shift)) : inYear(year),
    );
  }

  /** Hours and minutes are time that passes; days and longer are steps on the calendar. */
  after(amount: number, unit: Unit): Reading {
    if (unit === 'hour' || unit === 'minute') {
      return { moment: this.now.add({ seconds: Math.round(amount * (unit === 'hour' ? 3600 : 60)) }) };
    }
    if (unit === 'year') return this.after(amount * 12, 'month');
    if (!Number.isInteger(amount)) throw new Unreadable(`part of a ${unit} is not an exact date`);
    return { days: only(this.today.add({ [`${unit}s`]: amount })) };
  }

  /** Skips months and years that lack the day: 29 February can be eight years off. */
  #nearest(candidate: (shift: number) => Temporal.PlainDate): Temporal.PlainDate {
    for (let step = 0; ; step++) {
      try {
        const day = candidate(step * this.lean);
        if (Temporal.PlainDate.compare(day, this.today) * this.lean >= 0) return day;
      } catch (error) {
        if (step >= 8) throw error;
      }
    }
  }
}
