import { setImmediate as yieldTurn } from 'node:timers/promises';
import { type Kysely, type SelectQueryBuilder, sql } from 'kysely';
import { ToolError } from '../../author/index.ts';
import type { Store } from '../../store/store.ts';
import { Dates } from './dates.ts';
import { type Filter, matches, readsText } from './filter.ts';
import { fingerprint } from './fingerprint.ts';
import { type Content, PRIORITIES, type Todo } from './model.ts';
import { type Revised, TOPIC } from './news.ts';
import { newTodo, schema, type Tables, toRow, toTodo } from './table.ts';

/** Ids that one query covers. SQLite runs on the event loop, so other calls get a turn between windows. */
const WINDOW = { inIndex: 25_000, inRows: 2000 };
const ROWS_PER_INSERT = 100;
const MAX_EARLIER_VERSIONS = 50;

type Window = SelectQueryBuilder<Tables, 'todos', object>;

interface Found {
  todos: Todo[];
  /** Of all that match, beyond the limit too. */
  total: number;
}

/** One caller's todos. Every query starts from the caller, so no other list can be reached. */
export class TodoList {
  readonly dates: Dates;
  readonly #db: Kysely<Tables>;
  readonly #caller: string;
  readonly #changed: (revision: number) => unknown;

  private constructor(
    db: Kysely<Tables>,
    caller: string,
    dates: Dates,
    changed: (revision: number) => unknown,
  ) {
    this.#db = db;
    this.#caller = caller;
    this.dates = dates;
    this.#changed = changed;
  }

  static async open(store: Store, caller: string, zone: string): Promise<TodoList> {
    // The change is kept either way, and subscribers that miss this find it when they next poll.
    const changed = (revision: number): Promise<void> =>
      store.publish(TOPIC, { caller, revision } satisfies Revised).catch(() => {});
    return new TodoList(await store.open(schema), caller, new Dates(zone), changed);
  }

  create(content: Content): Promise<Todo> {
    return this.write(async (list) => (await list.insert([content]))[0] as Todo);
  }

  /** Reads and writes under the list's lock, so that no other process gets in between. */
  change(id: string, edit: (todo: Todo) => Partial<Todo>, { evenDeleted = false } = {}): Promise<Todo> {
    return this.write(async (list) => {
      const todo = await list.get(id);
      if (todo.deleted && !evenDeleted) {
        throw new ToolError(`Todo ${todo.id} is deleted.`, {
          code: 'not_found',
          hint: 'Call restore_todo first.',
        });
      }
      return list.replace(todo, edit(todo));
    });
  }

  /** Runs `work` as one transaction, on a list that is locked. */
  async write<T>(work: (list: TodoList) => Promise<T>): Promise<T> {
    const caller = this.#caller;
    let revision: number | undefined;
    const result = await this.#db.transaction().execute(async (transaction) => {
      await transaction
        .insertInto('todo_lists')
        .values({ caller, last_id: 0, revision: 0, changed_at: 0 })
        .onConflict((conflict) => conflict.column('caller').doUpdateSet({ caller }))
        .execute();
      return work(
        new TodoList(transaction, caller, this.dates, (latest) => {
          revision = latest;
        }),
      );
    });
    if (revision !== undefined) await this.#changed(revision);
    return result;
  }

  /** Only within `write`. */
  async insert(contents: Content[]): Promise<Todo[]> {
    if (contents.length === 0) return [];
    const firstId = (await this.#advance(contents.length)) - contents.length + 1;
    const todos = contents.map((content, index) => newTodo(content, firstId + index));
    for (let start = 0; start < todos.length; start += ROWS_PER_INSERT) {
      const rows = todos.slice(start, start + ROWS_PER_INSERT).map((todo) => toRow(todo, this.#caller));
      await this.#db.insertInto('todos').values(rows).execute();
    }
    return todos;
  }

  /** Only within `write`. */
  async replace(before: Todo, changes: Partial<Todo>): Promise<Todo> {
    const after = { ...before, ...changes };
    if (JSON.stringify(after) === JSON.stringify(before)) return before;
    after.earlier = [...new Set([...before.earlier, fingerprint(before, this.dates)])];
    // The first version stays, since that is the one in the file that the todo came from.
    if (after.earlier.length > MAX_EARLIER_VERSIONS) after.earlier.splice(1, 1);
    const { caller, id, ...row } = toRow(after, this.#caller);
    await this.#db.updateTable('todos').set(row).where('caller', '=', caller).where('id', '=', id).execute();
    await this.#advance(0);
    return after;
  }

  async get(id: string): Promise<Todo> {
    const number = Number(/^#?(\d{1,9})$/.exec(id.trim())?.[1] ?? 0);
    const row = await this.#rows().selectAll().where('id', '=', number).executeTakeFirst();
    if (row) return toTodo(row);
    throw new ToolError(`There is no todo with the id ${JSON.stringify(id)}.`, {
      code: 'not_found',
      hint: 'Find its id with search_todos or list_todos.',
    });
  }

  /** Oldest first. Past the first page nothing is counted, so that paging through a list reads it once. */
  async page(filter: Filter, limit: number, afterId = 0): Promise<Found> {
    const found: Found = { todos: [], total: 0 };
    for await (const matching of this.#matching(filter, afterId)) {
      const room = limit - found.todos.length;
      if (room === 0 && afterId > 0) break;
      const rows = room > 0 ? await matching.selectAll().orderBy('id').limit(room).execute() : [];
      found.todos.push(...rows.map(toTodo));
      found.total += rows.length < room ? rows.length : await count(matching);
    }
    return found;
  }

  /** Highest priority first, then oldest. */
  async mostUrgent(filter: Filter, limit: number): Promise<Found> {
    const found: Found = { todos: [], total: 0 };
    const rank = (todo: Todo | undefined): number =>
      todo ? PRIORITIES.indexOf(todo.priority) : PRIORITIES.length;
    for await (const matching of this.#matching(filter)) {
      const total = await count(matching);
      const toBeat = rank(found.todos[limit - 1]);
      found.total += total;
      if (total === 0 || toBeat === 0) continue;
      const better = matching.selectAll().where('priority', '<', toBeat).orderBy('priority').orderBy('id');
      found.todos.push(...(await better.limit(limit).execute()).map(toTodo));
      found.todos = found.todos.sort((a, b) => rank(a) - rank(b)).slice(0, limit);
    }
    return found;
  }

  async count(filter: Filter): Promise<number> {
    return (await this.page(filter, 0)).total;
  }

  /** Deleted ones too. */
  async everything(): Promise<Todo[]> {
    const todos: Todo[] = [];
    for await (const window of this.#windows(WINDOW.inRows)) {
      todos.push(...(await window.selectAll().orderBy('id').execute()).map(toTodo));
    }
    return todos;
  }

  async state(): Promise<{ lastId: number; revision: number; changedAt: number }> {
    const query = this.#db.selectFrom('todo_lists').selectAll().where('caller', '=', this.#caller);
    const { last_id = 0, revision = 0, changed_at = 0 } = (await query.executeTakeFirst()) ?? {};
    return { lastId: last_id, revision, changedAt: changed_at };
  }

  /** Records a change that used up `ids` ids, and gives the last one. */
  async #advance(ids: number): Promise<number> {
    const { last_id, revision } = await this.#db
      .updateTable('todo_lists')
      .set((old) => ({
        last_id: old('last_id', '+', ids),
        revision: old('revision', '+', 1),
        changed_at: Date.now(),
      }))
      .where('caller', '=', this.#caller)
      .returning(['last_id', 'revision'])
      .executeTakeFirstOrThrow();
    this.#changed(revision);
    return last_id;
  }

  #rows(): Window {
    return this.#db.selectFrom('todos').where('caller', '=', this.#caller);
  }

  async *#matching(filter: Filter, afterId = 0): AsyncIterable<Window> {
    const condition = matches(filter, this.dates);
    const size = readsText(filter) ? WINDOW.inRows : WINDOW.inIndex;
    for await (const window of this.#windows(size, afterId)) yield window.where(condition);
  }

  async *#windows(size: number, afterId = 0): AsyncIterable<Window> {
    const { lastId } = await this.state();
    for (let start = afterId; start < lastId; start += size) {
      if (start > afterId) await yieldTurn();
      yield this.#rows()
        .where('id', '>', start)
        .where('id', '<=', start + size);
    }
  }
}

async function count(query: Window): Promise<number> {
  return Number((await query.select(sql`count(*)`.as('total')).executeTakeFirstOrThrow()).total);
}
