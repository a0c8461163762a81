import { setImmediate as pause } from 'node:timers/promises';

const SLICE_LENGTH = 131_072;
const SLICE_ITEMS = 2048;

/**
 * Works through a long text or buffer without holding the event loop. A text is not cut in a character or
 * a CRLF.
 */
export async function inSlices<Whole extends string | Buffer, T>(
  whole: Whole,
  work: (slice: Whole) => T,
): Promise<T[]> {
  const results: T[] = [];
  for (let start = 0, end = 0; start < whole.length; start = end) {
    end = start + SLICE_LENGTH;
    if (typeof whole === 'string' && /[\n\udc00-\udfff]/.test(whole.charAt(end))) end++;
    results.push(
      work((typeof whole === 'string' ? whole.slice(start, end) : whole.subarray(start, end)) as Whole),
    );
    if (whole.length > SLICE_LENGTH) await pause();
  }
  return results;
}

/** Joining megabytes is one long step, so it gets a turn of the event loop to itself. */
export async function joinText(pieces: string[]): Promise<string> {
  await pause();
  const text = pieces.join('');
  await pause();
  return text;
}

/** Visits a long list without holding the event loop. */
export async function forEachInSlices<T>(items: readonly T[], visit: (item: T) => void): Promise<void> {
  for (let index = 0; index < items.length; index++) {
    if (index % SLICE_ITEMS === SLICE_ITEMS - 1) await pause();
    visit(items[index] as T);
  }
}

export async function filterInSlices<T>(items: readonly T[], isKept: (item: T) => unknown): Promise<T[]> {
  const kept: T[] = [];
  await forEachInSlices(items, (item) => isKept(item) && kept.push(item));
  return kept;
}

/** Quicksort, down to lists that are short enough to sort at once. */
export async function sortInSlices(texts: string[]): Promise<string[]> {
  if (texts.length <= SLICE_ITEMS) return texts.sort();
  const pivot = texts[Math.floor(Math.random() * texts.length)] as string;
  const [lower, equal, higher]: [string[], string[], string[]] = [[], [], []];
  await forEachInSlices(texts, (text) => (text < pivot ? lower : text > pivot ? higher : equal).push(text));
  return (await sortInSlices(lower)).concat(equal, await sortInSlices(higher));
}
