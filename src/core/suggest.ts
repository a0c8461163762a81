const MAX_COMPARED_LENGTH = 200;

/** The known names nearest to a mistyped one, best first. Case and separators do not count. */
export function nearest(typed: string, known: Iterable<string>, limit = 3): string[] {
  if (typed.length > MAX_COMPARED_LENGTH) return [];
  const wanted = fold(typed);
  const tolerance = Math.min(3, Math.ceil(wanted.length / 4));
  const scored: [name: string, score: number][] = [];
  for (const name of known) {
    const candidate = fold(name);
    const isClose = Math.abs(candidate.length - wanted.length) <= tolerance;
    const distance = isClose ? editDistance(wanted, candidate) : Number.POSITIVE_INFINITY;
    const overlaps = contains(candidate, wanted) || contains(wanted, candidate);
    if (distance <= tolerance) scored.push([name, distance]);
    else if (overlaps) scored.push([name, tolerance + 1]);
  }
  scored.sort((a, b) => a[1] - b[1]);
  const best = scored[0]?.[1];
  return scored
    .filter(([, score]) => score === best)
    .slice(0, limit)
    .map(([name]) => name);
}

export function didYouMean(typed: string, known: Iterable<string>): string | undefined {
  const names = nearest(typed, known).map((name) => JSON.stringify(name));
  return names.length > 0 ? `Did you mean ${names.join(' or ')}?` : undefined;
}

function fold(name: string): string {
  return name.toLowerCase().replace(/[\s_.-]/g, '');
}

function contains(whole: string, part: string): boolean {
  return part.length >= 3 && whole.includes(part);
}

/** Edits needed to turn `a` into `b`; swapping two neighbours is one edit. */
function editDistance(a: string, b: string): number {
  const width = b.length + 1;
  const cells = new Uint16Array((a.length + 1) * width);
  const at = (i: number, j: number): number => cells[i * width + j] ?? 0;
  for (let i = 0; i <= a.length; i++) {
    for (let j = 0; j <= b.length; j++) {
      let cost = i + j;
      if (i > 0 && j > 0) {
        cost = Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, at(i - 1, j - 1) + Number(a[i - 1] !== b[j - 1]));
      }
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]) {
        cost = Math.min(cost, at(i - 2, j - 2) + 1);
      }
      cells[i * width + j] = cost;
    }
  }
  return at(a.length, b.length);
}
