import type { TodoList } from '../list.ts';
import { assertFew, type Entry } from './entry.ts';
import { match } from './match.ts';
import { readTodoJson, writeTodoJson } from './todo-json.ts';
import { readTodoTxt, writeTodoTxt } from './todo-txt.ts';

const FORMATS = {
  json: { read: readTodoJson, write: writeTodoJson },
  txt: { read: readTodoTxt, write: writeTodoTxt },
};

export type Format = keyof typeof FORMATS;

export interface ImportReport {
  added: number;
  /** Todos that were open here and done in the file. */
  completed: number;
  alreadyPresent: number;
  /** Of those present: ids that are deleted here, and those whose version in the file was not taken. */
  deleted: string[];
  differing: { line: number; id: string }[];
}

export async function importTodos(list: TodoList, text: string, format: Format): Promise<ImportReport> {
  const entries: Entry[] = [];
  for (const entry of FORMATS[format].read(text, list.dates)) assertFew(entries.push(entry), entry.line);
  return list.write(async (locked) => {
    const { known, finished, differing, added } = match(entries, await locked.everything(), list.dates);
    await locked.insert(added.map(({ todo }) => todo));
    for (const [{ todo }, stored] of finished) {
      await locked.replace(stored, { completed: true, completedAt: todo.completedAt });
    }
    return {
      added: added.length,
      completed: finished.length,
      alreadyPresent: known.length + differing.length,
      deleted: [...known, ...finished, ...differing].flatMap(([, todo]) =>
        todo.deleted ? [String(todo.id)] : [],
      ),
      differing: differing.map(([{ line }, { id }]) => ({ line, id: String(id) })),
    };
  });
}

export async function exportTodos(list: TodoList, format: Format): Promise<string> {
  const todos = (await list.everything()).filter(({ deleted }) => !deleted);
  return FORMATS[format].write(todos, list.dates);
}
