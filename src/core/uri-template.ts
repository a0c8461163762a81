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

  function expression(loose: boolean): RegExp {
    const parts = pieces.map((piece, index) => {
      if (index % 2 === 0) return literal(piece);
      const isLast = index === pieces.length - 2 && pieces.at(-1) === '';
      return piece.startsWith('+') || (loose && isLast) ? '(.+)' : '([^/]+)';
    });
    return new RegExp(`^${parts.join('')}$`, 's');
  }
  const strictForm = expression(false);
  const looseForm = expression(true);

  return {
    variables: [...names, ...query],
    match(uri, loose = false) {
      const split = query.length > 0 ? uri.indexOf('?') : -1;
      const found = (loose ? looseForm : strictForm).exec(split < 0 ? uri : uri.slice(0, split));
      if (!found) return undefined;
      const given = [...new URLSearchParams(split < 0 ? '' : uri.slice(split))];
      if (given.some(([name]) => !query.includes(name))) return undefined;
      const values = names.map((name, index) => [name, decodeUriPart(found[index + 1] ?? '')]);
      return Object.fromEntries([...values, ...given]);
    },
  };
}

/** A client may send non-ASCII text in a URI as it is, or percent-encoded. */
function literal(text: string): string {
  return escapeRegExp(text).replace(/[^!-~]+/g, (run) => `(?:${run}|${encodeURIComponent(run)})`);
}

/** A lone `%`, as in `100%.txt`, stands for itself. */
export function decodeUriPart(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
