import { Temporal } from 'temporal-polyfill';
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
  #lastDay = { day: '', from: 0, to: 0 };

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
  async readDue(text: string): Promise<{ due: When; readAs: string }> {
    const when = await readWhen(text, new Calendar(this.calendar.now, 1));
    const [due, ...notes] =
      'moment' in when
        ? [when.moment.epochMilliseconds, describeMoment(when.moment), when.clockChange?.note]
        : [when.last.toString(), `${describeDay(when.last)}, with no time of day`];
    if (this.#isPast(due)) notes.push('That is in the past.');
    return { due, readAs: notes.filter(Boolean).join('. ').replace('.. ', '. ') };
  }

  async readDays(text: string, lean: Lean): Promise<Span> {
    const when = await readWhen(text, new Calendar(this.calendar.now, lean));
    return 'moment' in when ? only(when.moment.withTimeZone(this.zone).toPlainDate()) : when;
  }

  /** One end of a filter, which includes the day or the moment named. */
  async readEdge(text: string, end: 'from' | 'to'): Promise<{ edge: Edge; readAs: string }> {
    const when = await readWhen(text, new Calendar(this.calendar.now, 1));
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

  /** Neighbours in a list were mostly made on one day, so the last answer is kept. */
  dayOf(when: When | undefined): string | undefined {
    if (typeof when !== 'number') return when;
    if (when < this.#lastDay.from || when >= this.#lastDay.to) {
      const day = Temporal.PlainDate.from(momentAt(when, this.zone));
      const { from, to } = this.range(only(day));
      this.#lastDay = { day: from.day, from: from.at, to: to.at };
    }
    return this.#lastDay.day;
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
