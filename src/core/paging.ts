import { RequestError } from './errors.ts';

/** Large, because several hosts read only the first page of a list. */
const DEFAULT_PAGE_SIZE = 1000;

/** The tool that gives the rest of a result that was cut. */
export const PAGER_NAME = 'read_more';

export interface Page<T> {
  items: T[];
  nextCursor?: string | undefined;
}

export type PageSource<T> = (cursor: string | undefined) => Page<T> | Promise<Page<T>>;

function badCursor(): RequestError {
  return new RequestError('The cursor is not valid.', { hint: 'List again without a cursor.' });
}

export function pageOf<T>(
  items: readonly T[],
  cursor: string | undefined,
  size = DEFAULT_PAGE_SIZE,
): Page<T> {
  if (cursor && !/^\d{1,9}$/.test(cursor)) throw badCursor();
  const start = Number(cursor ?? 0);
  const end = start + size;
  return { items: items.slice(start, end), nextCursor: end < items.length ? String(end) : undefined };
}

/** Pages through several sources as through one. A page ends where a source has more to give. */
export async function chainPages<T>(
  sources: readonly PageSource<T>[],
  cursor: string | undefined,
): Promise<Page<T>> {
  const position = cursor ? /^(\d{1,9}):(.+)$/s.exec(cursor) : undefined;
  const first = Number(position?.[1] ?? 0);
  if (cursor && (!position || first >= sources.length)) throw badCursor();
  let items: T[] = [];
  for (const [index, source] of sources.entries()) {
    if (index < first) continue;
    const page = await source(index === first ? position?.[2] : undefined);
    items = items.concat(page.items);
    if (page.nextCursor) return { items, nextCursor: `${index}:${page.nextCursor}` };
  }
  return { items };
}
