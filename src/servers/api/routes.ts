import { nameMatcher } from '../../core/names.ts';
import type { Operation } from './operations.ts';

const VARIABLE = /\{[^}]+\}/g;

/** As leniently as a service may read a path: in any case, with %2F as a slash and no empty steps. */
function stepsOf(path: string): string[] {
  return path.toLowerCase().split(/[/\\]/).filter(Boolean);
}

const templateOf = ({ path }: Operation): string => path.replace(/[?#].*/s, '');
const fixedLength = (operation: Operation): number =>
  stepsOf(templateOf(operation).replace(VARIABLE, '')).join('').length;

/**
 * The more specific operation that a service could take a decoded path for: /users/{id} leads to /users/export
 * with the id "export", and on many servers to /users/{id}/keys with "1/keys".
 */
export function rivalOf(own: Operation, all: Operation[], path: string): string | undefined {
  const steps = stepsOf(path);
  const ownLength = fixedLength(own);
  const rival = all.find((other) => {
    if (other.method !== own.method) return false;
    const patterns = stepsOf(templateOf(other).replace(VARIABLE, '*'));
    return (
      patterns.length === steps.length &&
      fixedLength(other) > ownLength &&
      patterns.every((pattern, index) => nameMatcher([pattern])(steps[index] as string))
    );
  });
  return rival && `${rival.method} ${rival.path}`;
}
