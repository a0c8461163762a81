import type { JSONVisitor } from 'jsonc-parser';
import { z } from '../../../author/index.ts';
import { isObject, setOwn } from '../../../core/json.ts';
import { MAX_DEPTH } from '../../../core/limits.ts';
import { describeIssues } from '../../../core/schema.ts';
import { parseJson, walkJson } from '../../outside/syntax.ts';
import { type Dates, stampText } from '../dates.ts';
import { fields, type Todo, tagList } from '../model.ts';
import { assertFew, dateReader, type Entry, mistake } from './entry.ts';

const MAX_EXTRA_LENGTH = 100_000;
/** Room for the longest fields, with every character escaped. */
const MAX_ITEM_LENGTH = 1_000_000;
const LAST_MILLISECONDS = Date.UTC(9998, 0);

const date = z.union([z.string().trim().max(100), z.number().min(0).max(LAST_MILLISECONDS)]).optional();
const record = z.object({
  id: z.union([z.string().max(200), z.number()]).optional(),
  title: fields.title,
  description: fields.description.default(''),
  completed: z.union([z.boolean(), z.preprocess(String, z.stringbool())], 'must be true or false').optional(),
  priority: z.string().trim().toLowerCase().pipe(fields.priority).default('medium'),
  tags: z
    .preprocess(
      (tags) => (typeof tags === 'string' ? (tags.match(/[^,，、\s][^,，、]*/g) ?? []) : tags),
      tagList,
    )
    .default([]),
  due: date,
  createdAt: date,
  completedAt: date,
});

/** Some programs write 0 for a date that is not set. */
const DATES = ['due', 'createdAt', 'completedAt'];

const spelling = (key: string): string => key.toLowerCase().replace(/[\s_-]/g, '');
const FIELD_NAMES = new Map([
  ...Object.keys(record.shape).map((name) => [spelling(name), name] as const),
  ['duedate', 'due'],
  ['done', 'completed'],
]);

export function* readTodoJson(text: string, dates: Dates): Iterable<Entry> {
  const readDate = dateReader(dates);
  for (const { start, end, line } of placesOfItems(text)) {
    if (end - start > MAX_ITEM_LENGTH)
      throw mistake(line, `It is longer than ${MAX_ITEM_LENGTH} characters.`);
    const item = parseJson(text.slice(start, end));
    if (!isObject(item)) throw mistake(line, 'A todo is an object with a "title".');
    const known: Record<string, unknown> = {};
    const extra: Record<string, unknown> = {};
    for (const [key, value] of Object.entries(item)) {
      const name = Object.hasOwn(record.shape, key) ? key : FIELD_NAMES.get(spelling(key));
      if (!name || name in known || (name !== key && name in item)) setOwn(extra, key, value);
      else if (value !== null && value !== '' && !(value === 0 && DATES.includes(name))) known[name] = value;
    }
    const checked = record.safeParse(known);
    if (!checked.success) throw mistake(line, describeIssues(checked.error.issues).join(' '));
    if (JSON.stringify(extra).length > MAX_EXTRA_LENGTH) {
      throw mistake(line, `Its other fields are longer than ${MAX_EXTRA_LENGTH} characters.`);
    }
    const { id, due, createdAt, completedAt, completed = completedAt !== undefined, ...rest } = checked.data;
    const todo = {
      ...rest,
      completed,
      due: readDate(due, line),
      createdAt: readDate(createdAt, line),
      completedAt: completed ? readDate(completedAt, line) : undefined,
      extra: { ...extra, id, ...(!completed && { completedAt }) },
    };
    yield { line, todo };
  }
}

/** Where the members of the file's array, or of its `todos`, are. Parsing it whole could take gigabytes. */
function placesOfItems(text: string): { start: number; end: number; line: number }[] {
  if (text.trim() === '') throw mistake(1, 'The file is empty.');
  const places: ReturnType<typeof placesOfItems> = [];
  let depth = 0;
  let itemDepth: number | undefined;
  let isInList = false;

  function open(start: number, _length: number, line: number): void {
    if (isInList && depth === itemDepth)
      assertFew(places.push({ start, end: start, line: line + 1 }), line + 1);
    if (++depth > MAX_DEPTH) throw mistake(line + 1, `It is nested more than ${MAX_DEPTH} levels deep.`);
  }
  function close(offset: number, length: number): void {
    if (depth-- === itemDepth) isInList = false;
    const last = places.at(-1);
    if (isInList && last) last.end = offset + length;
  }
  const visitor: JSONVisitor = {
    onObjectBegin: open,
    onArrayBegin(offset, length, line, _column, path) {
      open(offset, length, line);
      if (depth === 1 || (depth === 2 && path()[0] === 'todos')) [itemDepth, isInList] = [depth, true];
    },
    onObjectEnd: close,
    onArrayEnd: close,
    onLiteralValue(value, offset, length, line) {
      open(offset, length, line);
      close(offset, length);
      if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return;
      throw mistake(
        line + 1,
        `${text.slice(offset, offset + Math.min(length, 40))} would be rounded. Put it in quotes.`,
      );
    },
  };
  walkJson(text, visitor, mistake);
  if (itemDepth) return places;
  throw mistake(1, 'The file must be an array of todos, or an object with a "todos" array.');
}

/** An imported todo goes out under the id that it came with, unless another todo has that id. */
export function writeTodoJson(todos: Todo[], dates: Dates): string {
  const taken = new Set(todos.filter(({ extra }) => extra.id === undefined).map(({ id }) => String(id)));
  const records = todos.map((todo) => {
    const { id: imported, completedAt: stray, ...others } = todo.extra;
    let id = imported ?? String(todo.id);
    while (imported !== undefined && taken.has(String(id))) id = `${id}-${todo.id}`;
    taken.add(String(id));
    const { title, description, completed, priority, tags } = todo;
    const createdAt = stampText(todo.createdAt);
    const completedAt = completed ? stampText(todo.completedAt) : stray;
    return {
      id,
      title,
      description,
      completed,
      priority,
      tags,
      due: dates.dueText(todo.due),
      createdAt,
      completedAt,
      ...others,
    };
  });
  return `${JSON.stringify(records, null, 2)}\n`;
}
