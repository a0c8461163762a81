/**
 * Turns a glob without braces into a regular expression for a path with a slash added to its end. What stands
 * between two wildcards is matched once, as early as it can be. The expressions of the usual libraries try
 * every place, and take seconds for `*a*a*a*a*b` on one long name.
 */
export function globExpression(glob: string): RegExp {
  let groups = 0;
  const once = (source: string): string => `(?=(?<g${++groups}>${source}))\\k<g${groups}>`;
  const spread = ([first = '', ...rest]: string[], gap: string): string =>
    first + rest.map((piece, at) => (at < rest.length - 1 ? once(`${gap}?${piece}`) : gap + piece)).join('');

  function nameSource(name: string): string {
    const reading = (piece: (text: string) => string): string =>
      `${spread(name.split(/\*+/).map(piece), '[^/]*')}/`;
    // In app/[id]/page.tsx the brackets are letters.
    return name.includes('[')
      ? once(`${reading(withLetters)}|${reading(withClasses)}`)
      : reading(withLetters);
  }

  const stretches = [''];
  for (const name of glob.replace(/(^|\/)\*\*$/, '$1**/*').split('/')) {
    if (name === '**') stretches.push('');
    else stretches.push(stretches.pop() + nameSource(name));
  }
  return new RegExp(`^${spread(stretches, '(?:[^/]*/)*')}$`, 'iu');
}

function withLetters(text: string): string {
  return text.replace(/[$()+.?[\\\]^{|}]/g, (sign) => (sign === '?' ? '[^/]' : `\\${sign}`));
}

function withClasses(text: string): string {
  return text.replace(/\[([!^]?)([^[\]]+)\]|./gsu, (whole, negation: string, members: string | undefined) => {
    const isClass =
      members && [...members.matchAll(/(.)-(.)/gsu)].every(([, from = '', to = '']) => from <= to);
    return isClass ? `(?!/)[${negation && '^'}${members}]` : withLetters(whole);
  });
}
