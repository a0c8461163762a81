import { isSpreadOver } from '../../core/names.ts';

export interface Endpoint {
  method: string;
  path: string;
}

/** As leniently as a service may read a path: in any case, with %2F as a slash and no empty steps. */
function stepsOf(path: string): string[] {
  return path.toLowerCase().split(/[/\\]/).filter(Boolean);
}

/** Each step of a path's template, as the fixed text around its variables. */
function patternOf({ path }: Endpoint): { steps: string[][]; fixedLength: number } {
  const template = path.replace(/[?#].*/s, '').replace(/\{[^}]+\}/g, '*');
  const steps = stepsOf(template).map((step) => step.split('*'));
  return { steps, fixedLength: steps.flat().join('').length };
}

/**
 * Finds the more specific operation that a service could take a decoded path for: /users/{id} leads to
 * /users/export with the id "export", and on many servers to /users/{id}/keys with "1/keys".
 */
export function rivalFinder(all: Endpoint[]): (own: Endpoint, path: string) => Endpoint | undefined {
  const patterns = new Map<Endpoint, ReturnType<typeof patternOf>>();
  return (own, path) => {
    const steps = stepsOf(path);
    const { fixedLength } = patternOf(own);
    return all.find((other) => {
      if (other.method !== own.method) return false;
      const pattern = patterns.get(other) ?? patternOf(other);
      patterns.set(other, pattern);
      return (
        pattern.steps.length === steps.length &&
        pattern.fixedLength > fixedLength &&
        pattern.steps.every((literals, index) => isSpreadOver(literals, steps[index] as string))
      );
    });
  };
}
