import type { StoreSchema } from '../../store/store.ts';
import { type Content, fold, PRIORITIES, type Priority, type Todo, type When } from './model.ts';

export type DateField = 'due' | 'created' | 'completed';
type DateColumns<Name extends DateField> = Record<`${Name}_day`, string | null> &
  Record<`${Name}_at`, number | null>;

/** The lengths of the text columns follow from `fields` in model.ts. */
export interface Row extends DateColumns<DateField> {
  caller: string;
  id: number;
  deleted: number;
  completed: number;
  priority: number;
  tag_keys: string;
  search: string;
  title: string;
  tags: string;
  earlier: string;
  extra: string;
  description: string;
}

export interface Tables {
  todos: Row;
  /** Writers lock this row. `revision` and `changed_at` tell other processes of a change. */
  todo_lists: { caller: string; last_id: number; revision: number; changed_at: number };
}

export const schema: StoreSchema<Tables> = {
  name: 'todo',
  migrations: [
    async (db) => {
      await db.schema
        .createTable('todo_lists')
        .addColumn('caller', 'text', (column) => column.primaryKey())
        .addColumn('last_id', 'integer', (column) => column.notNull())
        .addColumn('revision', 'bigint', (column) => column.notNull())
        .addColumn('changed_at', 'bigint', (column) => column.notNull())
        .execute();
      let todos = db.schema
        .createTable('todos')
        .addColumn<string>('caller', 'text', (column) => column.notNull());
      for (const name of ['id', 'deleted', 'completed', 'priority']) {
        todos = todos.addColumn(name, 'integer', (column) => column.notNull());
      }
      for (const name of ['due', 'created', 'completed']) {
        todos = todos.addColumn(`${name}_day`, 'text').addColumn(`${name}_at`, 'bigint');
      }
      // Long text goes last, where a filter on the other columns does not have to read it.
      for (const name of ['tag_keys', 'search', 'title', 'tags', 'earlier', 'extra', 'description']) {
        todos = todos.addColumn(name, 'text', (column) => column.notNull());
      }
      await todos.addPrimaryKeyConstraint('todos_key', ['caller', 'id']).execute();
      await db.schema
        .createIndex('todos_by_state')
        .on('todos')
        .columns(['caller', 'deleted', 'completed', 'priority', 'id'])
        .columns(['due_day', 'due_at', 'completed_day', 'completed_at', 'created_day', 'created_at'])
        .execute();
    },
  ],
};

/** `work` finds `Work`, `@work` and `#work`. */
export function tagKey(tag: string): string {
  return `\n${fold(tag)
    .replace(/^[+@#](?=.)/, '')
    .replaceAll('\n', ' ')}\n`;
}

export function newTodo(content: Content, id: number): Todo {
  return { ...content, id, deleted: false, earlier: [] };
}

export function toRow(todo: Todo, caller: string): Row {
  const day = (when: When | undefined): string | null => (typeof when === 'string' ? when : null);
  const at = (when: When | undefined): number | null => (typeof when === 'number' ? when : null);
  return {
    caller,
    id: todo.id,
    deleted: Number(todo.deleted),
    completed: Number(todo.completed),
    priority: PRIORITIES.indexOf(todo.priority),
    due_day: day(todo.due),
    due_at: at(todo.due),
    created_day: day(todo.createdAt),
    created_at: at(todo.createdAt),
    completed_day: day(todo.completedAt),
    completed_at: at(todo.completedAt),
    tag_keys: todo.tags.map(tagKey).join(''),
    search: fold([todo.title, ...todo.tags, todo.description].join('\n')),
    title: todo.title,
    tags: JSON.stringify(todo.tags),
    earlier: todo.earlier.join(' '),
    extra: JSON.stringify(todo.extra),
    description: todo.description,
  };
}

export function toTodo(row: Row): Todo {
  const when = (day: string | null, at: number | null): When | undefined => day ?? at ?? undefined;
  return {
    id: row.id,
    title: row.title,
    description: row.description,
    priority: PRIORITIES[row.priority] as Priority,
    tags: JSON.parse(row.tags),
    completed: row.completed === 1,
    due: when(row.due_day, row.due_at),
    createdAt: when(row.created_day, row.created_at),
    completedAt: when(row.completed_day, row.completed_at),
    extra: JSON.parse(row.extra),
    deleted: row.deleted === 1,
    earlier: row.earlier ? row.earlier.split(' ') : [],
  };
}
