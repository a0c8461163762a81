import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { ToolError } from '../../src/core/errors.ts';
import { clip } from '../../src/servers/project/page.ts';
import { configText } from '../../src/servers/project/sandbox/git-folder.ts';
import { sortInSlices } from '../../src/servers/project/slices.ts';
import { nameFilter } from '../../src/servers/workspace/glob.ts';
import { occurrences } from '../../src/servers/workspace/occurrences.ts';
import { plainArgv } from '../../src/servers/workspace/plain-argv.ts';
import { replaceText } from '../../src/servers/workspace/splice.ts';
import { has, isWindows, openWorkspace } from '../servers/workspace/support.ts';
import { tempFolder } from '../support/files.ts';
import { lacks } from '../support/programs.ts';

const seed = 4;
const numRuns = 2000;
const textOf = (pieces, maxLength = 8) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength }).map((all) => all.join(''));

test.skipIf(isWindows)('bash reads a plain command as the same words', () => {
  const commands = fc
    .sample(textOf([...'aaab中  \t\'\'""=-/@%:,.+$*~#;\\!{}\n'], 10), { seed, numRuns: 5 * numRuns })
    .map((command) => command.trim())
    .filter(plainArgv);
  expect(commands.length).toBeGreaterThan(500);
  const input = commands.map((command) => `printf '%s\\0' ${command}; echo\n`).join('');
  const printed = execFileSync('bash', ['--norc'], { input, cwd: tempFolder({ a: '' }), encoding: 'utf8' });
  expect(printed.split('\0\n', commands.length).map((line) => line.split('\0'))).toEqual(
    commands.map(plainArgv),
  );
});

test('a pattern is used or refused, and ripgrep is never told to skip a name that it matches', () => {
  const pattern = textOf(
    ['a', 'B', 'ab', '.', '-', '*', '*', '**', '/', '{a,b}', '{a/,b}', '[ab]', ...'?[]{},!()|+"^$@'],
    5,
  );
  const paths = fc.sample(textOf(['a', 'b', 'A', 'ab', '.', '-', 'a/', '(', '[ab]'], 4), {
    seed,
    numRuns: 200,
  });
  let narrowed = 0;
  const property = fc.property(pattern, (given) => {
    let filter: ReturnType<typeof nameFilter>;
    try {
      filter = nameFilter(given, '.', '/shop');
    } catch (error) {
      return error instanceof ToolError;
    }
    const names = paths
      .filter((path) => !path.endsWith('/') && filter.matches(path))
      .map((path) => path.split('/').at(-1));
    if (!filter.parts.includes('')) narrowed += names.length;
    return names.every((name) =>
      filter.parts.some((part) => name.toLowerCase().includes(part.toLowerCase())),
    );
  });
  fc.assert(property, { seed, numRuns });
  expect(narrowed).toBeGreaterThan(1000);
});

test('a glob matches as its plain translation does, also on names that would stall that', () => {
  const name = (pieces) => textOf(pieces, 4).filter((text) => !text.includes('**'));
  const glob = fc.array(fc.oneof(name(['a', 'B', '*', '*', '?', '[ab]', '[!a]']), fc.constant('**')), {
    minLength: 1,
    maxLength: 4,
  });
  const paths = fc
    .sample(fc.array(name([...'aAb中']), { minLength: 1, maxLength: 4 }), { seed, numRuns: 100 })
    .map((names) => names.join('/'));
  const property = fc.property(glob, (names) => {
    const plain = (each) =>
      `${each.replace(/[*?]/g, (sign) => (sign === '*' ? '[^/]*' : '[^/]')).replaceAll('[!', '[^/')}/`;
    const source = names.map((each, at) =>
      each === '**' ? `(?:[^/]+/)${at === names.length - 1 ? '+' : '*'}` : plain(each),
    );
    const expected = new RegExp(`^${source.join('')}$`, 'i');
    expect(paths.filter(nameFilter(`./${names.join('/')}`, '.', '/shop').matches)).toEqual(
      paths.filter((path) => expected.test(`${path}/`)),
    );
  });
  fc.assert(property, { seed, numRuns: 300 });
  const long = Array(10).fill('a'.repeat(250)).join('/');
  expect(nameFilter(`${'**/*a*a*a*a*a*/'.repeat(5)}*a*a*a*a*a*b`, '.', '/shop').matches(long)).toBe(false);
});

test('every occurrence of a text is found, also in a repetitive file', async () => {
  const text = (length) => textOf(['a', 'ab', 'b', 'a'.repeat(40)], length);
  const property = fc.asyncProperty(text(20), text(3), fc.boolean(), async (file, wanted, mayOverlap) => {
    const expected = [...file.matchAll(new RegExp(mayOverlap ? `(?=${wanted})` : wanted, 'g'))];
    expect(await occurrences(file, wanted, { most: 1000, mayOverlap })).toEqual(
      expected.map(({ index }) => index),
    );
  });
  await fc.assert(property, { seed, numRuns: 500 });
  const run = 'x'.repeat(200_000);
  expect(
    await occurrences(`${run.repeat(10)}y${run}`, `${run}y${run}`, { most: 2, mayOverlap: true }),
  ).toEqual([1_800_000]);
});

test('replacing agrees with a plain replace, whichever line endings the file has', async () => {
  const text = textOf(['a', 'b', 'ab', '\n', '\n', '😀', '$&'], 6);
  const property = fc.asyncProperty(
    text,
    text,
    text,
    text,
    fc.boolean(),
    async (before, oldText, after, newText, isCrlf) => {
      const saved = (each) => (isCrlf ? each.replaceAll('\n', '\r\n') : each);
      const file = `${before}${oldText}${after}\n`;
      const result = await replaceText(saved(file), { oldText, newText, replaceAll: true, path: 'f' });
      expect(result.text).toBe(saved(file.split(oldText).join(newText)));
    },
  );
  await fc.assert(property, { seed, numRuns: 500 });
});

test('pages of a file add up to its text', async () => {
  const { ok, root } = await openWorkspace();
  const text = textOf(['a', '上', '\u0a00', '😀', '\n', '\r\n', '字 '.repeat(15_000)]);
  const encodings = fc.constantFrom('utf-8', 'utf-16le', 'utf-16be');
  const property = fc.asyncProperty(
    text,
    encodings,
    fc.integer({ min: 1, max: 3 }),
    async (whole, encoding, limit) => {
      writeFileSync(join(root, 'f'), iconv.encode(whole, encoding, { addBOM: true }));
      let read = '';
      for (let place = {}; place; ) {
        const [page, note] = (await ok('read_file', { path: 'f', limit, ...place })).split(
          /\n(?=\[(?:Line|Part))/,
        );
        const [, offset, column = 0] = /pass offset (\d+)(?: and column (\d+))?/.exec(note) ?? [];
        read += page;
        place = offset && { offset: Number(offset), column: Number(column) };
      }
      expect(read === whole).toBe(true);
    },
  );
  await fc.assert(property, { seed, numRuns: 30 });
});

test('a clipped line keeps its focus and splits no character', () => {
  const line = textOf(['a', 'word', ' ', '😀', '中', '\\n'], 60);
  const property = fc.property(line, line, fc.integer({ min: 4, max: 40 }), (before, after, width) => {
    const clipped = clip(`${before}§${after}`, width, before.length);
    return clipped.includes('§') && clipped.isWellFormed();
  });
  fc.assert(property, { seed, numRuns });
});

test('a long list is sorted as a short one is', async () => {
  const names = fc.sample(textOf([...'ab/中.']), { seed, numRuns: 6000 });
  expect(await sortInSlices([...names])).toEqual(names.sort());
});

test.skipIf(lacks('git', has('git', '--version')))(
  'git reads back the config that commands are given',
  () => {
    const odd = [...'a."\\ \t#;=[]中'];
    const setting = fc.tuple(
      textOf(odd).map((name) => `section.${name}.key`),
      textOf([...odd, '\n']),
    );
    const settings = [['user.name', ''], ...fc.sample(setting, { seed, numRuns: 500 })];
    const listed = execFileSync('git', ['config', '--file=-', '--list', '-z'], {
      input: configText(settings),
      encoding: 'utf8',
    });
    expect(listed).toBe(settings.map(([key, value]) => `${key}\n${value}\0`).join(''));
  },
);
