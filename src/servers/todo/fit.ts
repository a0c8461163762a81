import type { ShownTodo, Todo } from './model.ts';

/** The first todos that fit in about this many characters, and always at least one. */
export function fit(todos: Todo[], characters: number, show: (todo: Todo) => ShownTodo): ShownTodo[] {
  const shown: ShownTodo[] = [];
  let room = characters;
  for (const todo of todos) {
    const each = show(todo);
    room -= JSON.stringify(each).length;
    if (room < 0 && shown.length > 0) break;
    shown.push(each);
  }
  return shown;
}
