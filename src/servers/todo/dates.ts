import type { Temporal } from 'temporal-polyfill';
import { describeDay, describeMoment, isoText, momentAt, nowIn } from '../time/clock.ts';
import { Calendar, type Lean, only, type Span } from '../time/when/calendar.ts';
import { readWhen } from '../time/when/read.ts';
import type { ShownTodo, Todo, When } from './model.ts';

/** A point in time as both kinds of `When` see it: the first day and the first moment that are not before it. */
export interface Edge {
  day: string;
  at: number;
}

/** `from` is included and `to` is not. */
export interface Range {
  from?: Edge | undefined;
  to?: Edge | undefined;
}

/** Dates as one user sees them during one call. */
export class Dates {
  readonly zone: string;
  #calendar: Calendar | undefined;
  #now: Edge | undefined;
  readonly #daysNear = new Map<number, { from: Edge; to: Edge }[]>();

  constructor(zone: string) {
    this.zone = zone;
  }

  get calendar(): Calendar {
    this.#calendar ??= new Calendar(nowIn(this.zone));
    return this.#calendar;
  }

  /** What is due before this is overdue. A day is not late until it is over. */
  get now(): Edge {
    this.#now ??= { day: this.calendar.today.toString(), at: this.calendar.now.epochMilliseconds };
    return this.#now;
  }

  describeNow(): string {
    return describeMoment(this.calendar.now.round({ smallestUnit: 'minute', roundingMode: 'floor' }));
  }

  /** A span such as "next week" is due on its last day. */
  readDue(text: string): { due: When; readAs: string } {
    const when = readWhen(text, new Calendar(this.calendar.now, 1));
    const [due, described, note] =
      'moment' in when
        ? [when.moment.epochMilliseconds, describeMoment(when.moment), when.clockChange?.note]
        : [when.last.toString(), `${describeDay(when.last)}, with no time of day`];
    const past = this.#isPast(due) ? ' (in the past)' : '';
    return { due, readAs: `${described}${past}${note ? `. ${note}` : ''}` };
  }

  readDays(text: string, lean: Lean): Span {
    const when = readWhen(text, new Calendar(this.calendar.now, lean));
    return 'moment' in when ? only(when.moment.withTimeZone(this.zone).toPlainDate()) : when;
  }

  /** One end of a filter, which includes the day or the moment named. */
  readEdge(text: string, end: 'from' | 'to'): { edge: Edge; readAs: string } {
    const when = readWhen(text, new Calendar(this.calendar.now, 1));
    if (!('moment' in when)) {
      return { edge: this.range(when)[end], readAs: describeDay(end === 'from' ? when.first : when.last) };
    }
    const moment = when.moment.withTimeZone(this.zone);
    const { day } = this.range(only(moment.toPlainDate()))[end];
    const at = moment.epochMilliseconds + (end === 'to' ? 1 : 0);
    return { edge: { day, at }, readAs: describeMoment(moment) };
  }

  range({ first, last }: Span): { from: Edge; to: Edge } {
    const edge = (day: Temporal.PlainDate): Edge => ({
      day: day.toString(),
      at: day.toZonedDateTime(this.zone).epochMilliseconds,
    });
    return { from: edge(first), to: edge(last.add({ days: 1 })) };
  }

  /** Zone arithmetic is slow and an import asks for every todo, so each day's edges are worked out once. */
  dayOf(when: When | undefined): string | undefined {
    if (typeof when !== 'number') return when;
    const utcDay = Math.floor(when / 86_400_000);
    const near = this.#daysNear.get(utcDay) ?? [];
    let day = near.find(({ from, to }) => when >= from.at && when < to.at);
    if (!day) {
      day = this.range(only(momentAt(when, this.zone).toPlainDate()));
      this.#daysNear.set(utcDay, [...near, day]);
    }
    return day.from.day;
  }

  /** A due time is shown on the user's clock. */
  dueText(when: When | undefined): string | undefined {
    return typeof when === 'number' ? isoText(momentAt(when, this.zone)) : when;
  }

  show(todo: Todo): ShownTodo {
    return {
      id: String(todo.id),
      title: todo.title,
      description: todo.description || undefined,
      completed: todo.completed,
      priority: todo.priority,
      tags: todo.tags,
      due: this.dueText(todo.due),
      overdue: (!todo.completed && todo.due !== undefined && this.#isPast(todo.due)) || undefined,
      createdAt: stampText(todo.createdAt),
      completedAt: stampText(todo.completedAt),
      deleted: todo.deleted || undefined,
    };
  }

  #isPast(when: When): boolean {
    return typeof when === 'number' ? when < this.now.at : when < this.now.day;
  }
}

export function stampText(when: When | undefined): string | undefined {
  return typeof when === 'number' ? new Date(when).toISOString() : when;
}
