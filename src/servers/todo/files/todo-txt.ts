import { z } from '../../../author/index.ts';
import { describeIssues } from '../../../core/schema.ts';
import type { Dates } from '../dates.ts';
import { fields, type Priority, type Todo, tagList } from '../model.ts';
import { dateReader, type Entry, mistake } from './entry.ts';
import { formatLine, parseLine } from './todo-txt-line.ts';

const MAX_LINE_LENGTH = 256_000;
const USUAL_LETTERS = { high: 'A', medium: undefined, low: 'C' };

const texts = z.object({ title: fields.title, description: fields.description.default(''), tags: tagList });

function priorityOf(letter: string | undefined): Priority {
  if (letter === undefined || letter === 'B') return 'medium';
  return letter === 'A' ? 'high' : 'low';
}

export function* readTodoTxt(text: string, dates: Dates): Iterable<Entry> {
  const readDate = dateReader(dates);
  let line = 0;
  for (const [, written = ''] of text.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    line++;
    if (written.trim() === '') continue;
    if (written.length > MAX_LINE_LENGTH)
      throw mistake(line, `It is longer than ${MAX_LINE_LENGTH} characters.`);
    const { done, letter, completed, created, due, dueTime, ...rest } = parseLine(written);
    const checked = texts.safeParse(rest);
    if (!checked.success) throw mistake(line, describeIssues(checked.error.issues).join(' '));
    if (dueTime && !due)
      throw mistake(line, 'It has due-time: without due:. Add the day, or remove the time.');
    const priority = priorityOf(letter);
    const todo = {
      ...checked.data,
      priority,
      completed: done,
      due: readDate(dueTime ? `${due}T${dueTime}` : due, line),
      createdAt: readDate(created, line),
      completedAt: readDate(completed, line),
      extra: letter === USUAL_LETTERS[priority] ? {} : { priorityLetter: letter },
    };
    yield { line, todo };
  }
}

export function writeTodoTxt(todos: Todo[], dates: Dates): string {
  const lines = todos.map((todo) => {
    const [due, dueTime] = dates.dueText(todo.due)?.split('T') ?? [];
    const kept = /^[A-Z]$/.exec(String(todo.extra.priorityLetter))?.[0];
    return formatLine({
      done: todo.completed,
      letter: kept && priorityOf(kept) === todo.priority ? kept : USUAL_LETTERS[todo.priority],
      completed: dates.dayOf(todo.completedAt),
      created: dates.dayOf(todo.createdAt),
      title: todo.title,
      tags: todo.tags,
      due,
      dueTime: dueTime?.replaceAll(':', ''),
      description: todo.description || undefined,
    });
  });
  return lines.map((line) => `${line}\n`).join('');
}
