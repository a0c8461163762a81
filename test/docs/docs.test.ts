import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { fromRoot, tempFolder } from '../support/files.ts';

const PAGES = ['.', 'docs'].flatMap((folder) =>
  readdirSync(fromRoot(folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name)),
);
const read = (page) => readFileSync(fromRoot(page), 'utf8');

test.each(PAGES)('the links of %s lead somewhere', (page) => {
  const prose = read(page).replace(/```[\s\S]*?```|`.*?`/g, '');
  const targets = [...prose.matchAll(/\]\((?!\w+:|#)([^)#]+)/g)].map(([, target]) => target);
  expect(targets.filter((target) => !existsSync(fromRoot(join(dirname(page), target))))).toEqual([]);
});

test.each(['README.md', 'README.zh-CN.md'])('%s lists every page of the docs', (readme) => {
  const pages = readdirSync(fromRoot('docs')).filter((name) => name.endsWith('.md'));
  expect(pages.filter((name) => !read(readme).includes(`(docs/${name})`))).toEqual([]);
});

const SNIPPETS = ['README.md', 'README.zh-CN.md', 'docs/library.md', 'docs/serving.md'].flatMap((page) =>
  [...read(page).matchAll(/```ts\n([\s\S]*?)```/g)].map(([, code], index) => ({
    page,
    number: index + 1,
    code,
  })),
);

test.each(SNIPPETS)('example $number of $page runs', async ({ code }) => {
  const cwd = tempFolder({ 'example.ts': code, 'example.mjs': code });
  if (code.includes('export default')) {
    expect(await runCli(['list', 'example.ts'], { cwd })).toMatchObject({ code: 0, stderr: '' });
    return;
  }
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(fromRoot('.'), join(cwd, 'node_modules/mcpwright'), 'junction');
  const { status, stderr } = spawnSync(process.execPath, ['example.mjs'], { cwd, encoding: 'utf8' });
  expect(status, stderr).toBe(0);
});
