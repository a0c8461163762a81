import { setImmediate as pause } from 'node:timers/promises';

const SLICE_LENGTH = 131_072;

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
