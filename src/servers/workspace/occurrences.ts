import { setImmediate as pause } from 'node:timers/promises';

const LEAD_LENGTH = 64;
const STEPS_AT_ONCE = 100_000;

/**
 * Where `wanted` starts in `text`, up to `most` times. This is Knuth, Morris and Pratt's search: for a long
 * text in a repetitive file, `indexOf` would take the product of their lengths.
 */
export async function occurrences(
  text: string,
  wanted: string,
  { most, mayOverlap }: { most: number; mayOverlap: boolean },
): Promise<number[]> {
  /** For each start of `wanted`, the length of the longest shorter start that it ends in. */
  const borders = new Int32Array(wanted.length + 1);
  function extend(matched: number, code: number): number {
    let length = matched;
    while (length > 0 && wanted.charCodeAt(length) !== code) length = borders[length] as number;
    return wanted.charCodeAt(length) === code ? length + 1 : 0;
  }
  for (let at = 1; at < wanted.length; at++) {
    if (at % STEPS_AT_ONCE === 0) await pause();
    borders[at + 1] = extend(borders[at] as number, wanted.charCodeAt(at));
  }

  const lead = wanted.slice(0, LEAD_LENGTH);
  const starts: number[] = [];
  for (let at = 0, matched = 0, steps = 1; at < text.length && starts.length < most; at++, steps++) {
    if (steps % STEPS_AT_ONCE === 0) await pause();
    if (matched === 0) at = text.indexOf(lead, at);
    if (at < 0) break;
    matched = extend(matched, text.charCodeAt(at));
    if (matched < wanted.length) continue;
    starts.push(at + 1 - matched);
    matched = mayOverlap ? (borders[matched] as number) : 0;
  }
  return starts;
}
