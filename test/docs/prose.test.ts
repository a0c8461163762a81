import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';
import { fromRoot } from '../support/files.ts';
import { definitionOf } from './options.ts';
import { blocksOf, PAGES, proseOf, read } from './pages.ts';

/** The ids that GitHub gives to a page's headings. */
const anchorsOf = (page: string) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );

test.each(PAGES)('the links of %s lead somewhere', (page) => {
  const links = proseOf(page)
    .replace(/`.*?`/g, '')
    .matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]+))?\)/g);
  const broken = [...links].filter(([, path, anchor]) => {
    const target = path ? posix.join(posix.dirname(page), path) : page;
    return !existsSync(fromRoot(target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test.each(PAGES)('the commands and options in the text of %s exist', async (page) => {
  for (const [mention, name, rest] of proseOf(page).matchAll(/`(?:npx )?mcpwright ([a-z]+)([^`]*)`/g)) {
    const { flags } = await definitionOf(name);
    const named = rest.split(' -- ')[0].match(/--[a-z-]+/g) ?? [];
    expect([...flags, '--help'], mention).toEqual(expect.arrayContaining(named));
  }
});

test.each(['README.md', 'README.zh-CN.md'])('%s lists every page, and shows the stock example', (readme) => {
  expect(PAGES.filter((page) => page.startsWith('docs/') && !read(readme).includes(`(${page})`))).toEqual([]);
  expect(blocksOf(readme).map(({ code }) => code)).toContain(read('examples/stock.ts'));
});

test('the names that CONTRIBUTING.md points to are in their files', () => {
  const pointers = [...read('CONTRIBUTING.md').matchAll(/`(\w+)` (?:in|from) \[.*?\]\((.*?)\)/g)];
  expect(pointers).not.toEqual([]);
  for (const [, name, file] of pointers) expect(read(file), file).toMatch(new RegExp(`\\b${name}\\b`));
});
