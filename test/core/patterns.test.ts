import fc from 'fast-check';
import { expect, it } from 'vitest';
import { nameMatcher } from '../../src/core/names.ts';
import { parseUriTemplate } from '../../src/core/uri-template.ts';

const textOf = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 8 });

it('matches names as a regular expression would', () => {
  const property = fc.property(textOf('a', 'b', '*'), textOf('a', 'b'), (pattern, name) => {
    expect(nameMatcher([pattern])(name)).toBe(new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(name));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

it('splits a URI as a regular expression would', () => {
  const pieces = fc.array(fc.constantFrom('a', '/', '-', '{}', '{+}'), { maxLength: 5 });
  const property = fc.property(pieces, textOf('a', '/', '-'), (parts, uri) => {
    const template = parts.map((part, index) => part.replace('}', `v${index}}`)).join('');
    const source = template.replace(/\{\+(\w+)\}/g, '(?<$1>.+)').replace(/\{(\w+)\}/g, '(?<$1>[^/]+)');
    const found = new RegExp(`^${source}$`).exec(uri);
    expect(parseUriTemplate(template).match(uri)).toEqual(found ? { ...found.groups } : undefined);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

it('takes a Chinese URI as it is or percent-encoded', () => {
  const { match } = parseUriTemplate('notes://笔记/{id}');
  for (const folder of ['笔记', '%E7%AC%94%E8%AE%B0', '%e7%ac%94%e8%ae%b0'])
    expect(match(`notes://${folder}/%E4%B8%80`)).toEqual({ id: '一' });
});

// With backtracking, neither would ever end.
it('refuses a long input that almost fits many wildcards', () => {
  const long = 'a/'.repeat(4090);
  expect(parseUriTemplate('x://{+a}/{+b}/{+c}/{+d}/{+e}.md').match(`x://${long}`)).toBeUndefined();
  expect(nameMatcher(['*a*a*a*a*a*a*b'])(long)).toBe(false);
});
