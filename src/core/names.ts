export const MAX_NAME_LENGTH = 64;

/** Whether every host and model API takes this as the name of a tool or a prompt. */
export function isLegalName(name: string): boolean {
  return name.length <= MAX_NAME_LENGTH && /^[A-Za-z][\w-]*$/.test(name);
}

/** Tests names against patterns in which `*` stands for any run of characters. */
export function nameMatcher(patterns: readonly string[]): (name: string) => boolean {
  const split = patterns.map((pattern) => pattern.split('*'));
  return (name) => split.some((literals) => isSpreadOver(literals, name));
}

/** Whether `text` is these literals in order, with anything between them. It never backtracks. */
export function isSpreadOver(literals: readonly string[], text: string): boolean {
  const first = literals[0] ?? '';
  if (literals.length < 2) return text === first;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const literal of literals.slice(1, -1)) {
    const found = text.indexOf(literal, position);
    if (found < 0) return false;
    position = found + literal.length;
  }
  const last = literals.at(-1) as string;
  return text.endsWith(last) && text.length - last.length >= position;
}

export const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
