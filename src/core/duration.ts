import { UsageError } from './errors.ts';

/** Milliseconds, or text such as `"500ms"`, `"30s"`, `"2m"`, `"1h"` and `"7d"`. */
export type Duration = number | string;

const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, min: 60_000, h: 3_600_000, d: 86_400_000 };

export function milliseconds(duration: Duration): number {
  const [, amount, unit = ''] =
    /^(\d+(?:\.\d+)?) ?([a-z]+)$/.exec(String(duration).trim().toLowerCase()) ?? [];
  const result = typeof duration === 'number' ? duration : Number(amount) * (UNITS[unit] ?? Number.NaN);
  if (result > 0 && Number.isFinite(result)) return result;
  throw new UsageError(`${JSON.stringify(duration)} is not a duration.`, {
    hint: 'Write a number above zero with a unit, such as "500ms", "30s", "2m", "1h" or "7d".',
  });
}
