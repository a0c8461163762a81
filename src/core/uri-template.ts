import { UsageError } from './errors.ts';
import { escapeRegExp } from './escape.ts';

export interface UriTemplate {
  variables: string[];
  /** The decoded variables of a URI that fits. With `loose`, a variable at the end may hold slashes. */
  match(uri: string, loose?: boolean): Record<string, string> | undefined;
}

/** Reads the RFC 6570 forms that resources use: `{name}`, `{+path}` and a closing `{?a,b}`. */
export function parseUriTemplate(template: string): UriTemplate {
  const [, path = '', queryNames] = /^(.*?)(?:\{\?([\w,]+)\})?$/s.exec(template) ?? [];
  const query = queryNames?.split(',') ?? [];
  const pieces = path.split(/\{(\+?\w+)\}/);
  const names = pieces.filter((_, index) => index % 2 === 1).map((name) => name.replace('+', ''));
  if (pieces.some((piece) => /[{}]/.test(piece))) {
    throw new UsageError(`The URI template "${template}" has a form that is not supported.`, {
      hint: 'Use {name}, {+path} for a value with slashes, and {?a,b} at the end.',
    });
  }

  const literals = pieces.filter((_, index) => index % 2 === 0).map(literal);
  const strictForm = pieces.filter((_, index) => index % 2 === 1).map((name) => name.startsWith('+'));
  const looseForm = strictForm.map(
    (isPath, index) => isPath || (index === names.length - 1 && !pieces.at(-1)),
  );

  return {
    variables: [...names, ...query],
    match(uri, loose = false) {
      const split = query.length > 0 ? uri.indexOf('?') : -1;
      const found = valuesIn(split < 0 ? uri : uri.slice(0, split), literals, loose ? looseForm : strictForm);
      if (!found) return undefined;
      const given = [...new URLSearchParams(split < 0 ? '' : uri.slice(split))];
      if (given.some(([name]) => !query.includes(name))) return undefined;
      const values = names.map((name, index) => [name, decodeUriPart(found[index] ?? '')]);
      return Object.fromEntries([...values, ...given]);
    },
  };
}

/**
 * The texts between the literals, none empty and each as long as it can be. It takes one pass from the right
 * for each variable, where a regular expression would try every way to split the URI.
 */
function valuesIn(uri: string, literals: RegExp[], takesSlashes: boolean[]): string[] | undefined {
  /** By variable and by where its value starts: where it ends, or 0 if the rest cannot fit. */
  const ends: Uint32Array[] = [];
  const pastLiteral = (index: number, at: number): number => {
    const expression = literals[index] as RegExp;
    expression.lastIndex = at;
    return expression.test(uri) ? expression.lastIndex : -1;
  };
  const restFits = (index: number, at: number): boolean => {
    const next = pastLiteral(index, at);
    return index === takesSlashes.length ? next === uri.length : Boolean(ends[index]?.[next]);
  };

  if (pastLiteral(0, 0) < 0) return undefined;
  for (let index = takesSlashes.length - 1; index >= 0; index--) {
    const row = new Uint32Array(uri.length + 1);
    for (let at = uri.length - 1; at >= 0; at--) {
      if (uri[at] === '/' && !takesSlashes[index]) continue;
      row[at] = row[at + 1] || (restFits(index + 1, at + 1) ? at + 1 : 0);
    }
    ends[index] = row;
  }
  if (!restFits(0, 0)) return undefined;
  let end = 0;
  return ends.map((row, index) => {
    const start = pastLiteral(index, end);
    end = row[start] as number;
    return uri.slice(start, end);
  });
}

/** A client may send non-ASCII text in a URI as it is, or percent-encoded in either case. */
function literal(text: string): RegExp {
  const spellings = (run: string): string =>
    `(?:${run}|${encodeURIComponent(run)}|${encodeURIComponent(run).toLowerCase()})`;
  return new RegExp(escapeRegExp(text).replace(/[^!-~]+/g, spellings), 'y');
}

/** A lone `%`, as in `100%.txt`, stands for itself. */
export function decodeUriPart(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
