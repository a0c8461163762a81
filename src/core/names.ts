import { escapeRegExp } from './escape.ts';

export const MAX_NAME_LENGTH = 64;

/** Whether every host and model API takes this as the name of a tool or a prompt. */
export function isLegalName(name: string): boolean {
  return name.length <= MAX_NAME_LENGTH && /^[A-Za-z][\w-]*$/.test(name);
}

/** Tests names against patterns in which `*` stands for any run of characters. */
export function nameMatcher(patterns: readonly string[]): (name: string) => boolean {
  const expressions = patterns.map(
    (pattern) => new RegExp(`^${pattern.split(/\*+/).map(escapeRegExp).join('.*')}$`, 's'),
  );
  return (name) => expressions.some((expression) => expression.test(name));
}
