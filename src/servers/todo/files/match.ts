import type { Dates } from '../dates.ts';
import { fingerprint } from '../fingerprint.ts';
import type { Content, Todo } from '../model.ts';
import type { Entry } from './entry.ts';

interface Matches {
  /** The list has this version, or had it before an edit. */
  known: [Entry, Todo][];
  /** Open here and done in the file, and otherwise the same. */
  finished: [Entry, Todo][];
  /** The same todo by its id, in a version that the list never had. */
  differing: [Entry, Todo][];
  added: Entry[];
}

type Keys<T> = (each: T) => string[];

/** Pairs a file's todos with the list's, one to one, so that two equal lines stay two todos. */
export function match(entries: Entry[], stored: Todo[], dates: Dates): Matches {
  let looseEntries = entries;
  let looseTodos = stored.toSorted((a, b) => Number(a.deleted) - Number(b.deleted));

  function pair(entryKeys: Keys<Content>, todoKeys: Keys<Todo> = entryKeys): [Entry, Todo][] {
    if (looseEntries.length === 0 || looseTodos.length === 0) return [];
    const byKey = new Map<string, Todo[]>();
    for (const todo of looseTodos.toReversed()) {
      for (const key of todoKeys(todo)) (byKey.get(key) ?? byKey.set(key, []).get(key))?.push(todo);
    }
    const paired = new Map<Todo, Entry>();
    looseEntries = looseEntries.filter((entry) => {
      for (const key of entryKeys(entry.todo)) {
        const candidates = byKey.get(key) ?? [];
        for (let todo = candidates.pop(); todo; todo = candidates.pop()) {
          if (paired.has(todo)) continue;
          paired.set(todo, entry);
          return false;
        }
      }
      return true;
    });
    looseTodos = looseTodos.filter((todo) => !paired.has(todo));
    return [...paired].map(([todo, entry]) => [entry, todo]);
  }

  /** todo.txt has only the day of creation, which agrees with any moment of that day. Two moments must be equal. */
  function pairVersions(version: (todo: Content) => string[], storedVersions: Keys<Todo>): [Entry, Todo][] {
    const keys = (versions: string[], todo: Content, ...kinds: string[]): string[] =>
      versions.flatMap((each) => kinds.map((kind) => `${each} ${dates.dayOf(todo.createdAt)} ${kind}`));
    const moment = ({ createdAt }: Content): number | false => typeof createdAt === 'number' && createdAt;
    return pair(
      (todo) => keys(version(todo), todo, ...(moment(todo) ? [`${moment(todo)}`, 'day'] : ['day', 'moment'])),
      (todo) => keys(storedVersions(todo), todo, ...(moment(todo) ? [`${moment(todo)}`, 'moment'] : ['day'])),
    );
  }

  const current = (todo: Content): string[] => [fingerprint(todo, dates)];
  // Without a day of creation, a done line may well be last week's run of a chore that is open again.
  const asOpen = (todo: Content): string[] =>
    todo.completed && todo.createdAt ? current({ ...todo, completed: false, completedAt: undefined }) : [];
  const identity = (id: unknown, { createdAt, title }: Content): string[] =>
    id === undefined
      ? []
      : [JSON.stringify([String(id), typeof createdAt === 'number' ? createdAt : [createdAt, title]])];

  const known = [...pairVersions(current, current), ...pairVersions(current, (todo) => todo.earlier)];
  const finished = pairVersions(asOpen, (todo) => (todo.completed ? [] : current(todo)));
  const differing = pair(
    (todo) => identity(todo.extra.id, todo),
    (todo) => identity(todo.extra.id ?? todo.id, todo),
  );
  return { known, finished, differing, added: looseEntries };
}
