import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseWords, readArguments } from '../../src/cli/arguments.ts';
import { splitWords } from '../../src/cli/words.ts';
import { UsageError } from '../../src/core/errors.ts';
import { ConfigFile } from '../../src/hosts/config-file.ts';
import { readDotenv } from '../../src/toolchain/config/dotenv.ts';
import { loadConfig } from '../../src/toolchain/config/load.ts';
import { escapeVariables, expandVariables } from '../../src/toolchain/config/variables.ts';
import { tempFolder } from '../support/files.ts';

const RUNS = { seed: 11, numRuns: 150 };

const textOf = (...pieces: string[]) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 14 });
const plain = (value: unknown) => JSON.parse(JSON.stringify(value));

/** Bad input may only ever be refused with an explanation. */
async function orRefusal<T>(read: () => T | Promise<T>) {
  try {
    return await read();
  } catch (error) {
    if (error instanceof UsageError) return error;
    throw error;
  }
}

function scratchFile(name: string) {
  const file = join(tempFolder(), name);
  return (text: string) => {
    writeFileSync(file, text);
    return file;
  };
}

describe('a config', () => {
  const key = fc.constantFrom(
    ...'command url module builtin args env headers cwd envFile prefix trust policy tools include'.split(' '),
    ...'exclude disabled enabled oauth auth type timeout serverUrl __proto__ constructor'.split(' '),
  );
  const leaf = fc.constantFrom('x', '', 'time', '${NO}', 'http://a.example', '1s', 1, -1, true, null, []);
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 2 }, leaf, fc.array(tie('value')), fc.dictionary(key, tie('value'))),
  }));
  const entry = fc
    .tuple(
      fc.constantFrom({ command: 'x' }, { url: 'http://a.example' }, {}),
      fc.array(fc.tuple(key, value), { maxLength: 2 }),
    )
    .map(([start, more]) => ({ ...start, ...Object.fromEntries(more) }));
  const setting = fc.tuple(
    fc.constantFrom('policy', 'profiles', 'toolSearch', 'store', 'http', 'servers'),
    value,
  );
  const config = fc
    .tuple(
      fc.dictionary(key, fc.oneof(entry, entry, value), { maxKeys: 2 }),
      fc.array(setting, { maxLength: 1 }),
    )
    .map(([mcpServers, more]) => JSON.stringify({ mcpServers, ...Object.fromEntries(more) }, null, 1));
  const damage = fc.tuple(fc.nat(), fc.nat(3), textOf(...'{}[]",:\\/*\r\n，1'));

  test('loads, or is refused with its place, whatever its values and its damage', async () => {
    const write = scratchFile('mcp.json');
    const property = fc.asyncProperty(config, fc.option(damage, { freq: 2 }), async (text, change) => {
      const [at, length, inserted] = change ?? [0, 0, ''];
      const start = at % text.length;
      const loaded = await orRefusal(() =>
        loadConfig(write(text.slice(0, start) + inserted + text.slice(start + length))),
      );
      if (loaded instanceof UsageError) expect(loaded.message).toMatch(/^\S+mcp\.json:\d+:\d+: /);
    });
    await fc.assert(property, RUNS);
  });

  test('gives back escaped text as it was, and never expands what a variable holds', () => {
    const text = textOf('$', '${', '{', '}', ':-', 'A', 'NO', 'env:', '1', '/', '%');
    const property = fc.property(text, (given) => {
      const expand = (written: string) => expandVariables(written, [], { A: given }, '.');
      expect(expand(escapeVariables(given))).toMatchObject({ value: given, missing: [] });
      expect(expand('${NO:-${NO:-${NO:-<${A}>}}}').value).toBe(`<${given}>`);
    });
    fc.assert(property, RUNS);
  });

  test('takes a quoted .env value whole, or refuses the line', async () => {
    const write = scratchFile('.env');
    const text = textOf('a', ' ', '#', '=', '茶', '\\', 'C:', 'B=#', '\n', '"', '$');
    const property = fc.asyncProperty(text, fc.constantFrom('\n', '\r\n'), async (given, eol) => {
      const read = (line: string) =>
        orRefusal(() => readDotenv(write(`${line}\nZ=1\n`.replaceAll('\n', eol))));
      expect(await read(`A='${given}' # note`)).toEqual({ A: given, Z: '1' });
      expect(await read(`A='${given}`)).toBeInstanceOf(UsageError);
    });
    await fc.assert(property, RUNS);
  });
});

describe('typed arguments', () => {
  const line = textOf(
    'a',
    'n',
    'list',
    'box',
    '.',
    '=',
    ' ',
    '"',
    "'",
    '“',
    '”',
    '\\',
    '{',
    '}',
    '[',
    ']',
    ':',
    ',',
    '1',
    '__proto__',
  );
  const schema = {
    properties: {
      a: { type: 'string' },
      n: { type: 'integer' },
      list: { type: 'array', items: { type: 'string' } },
      box: { type: 'object' },
    },
  };
  const read = (typed: string) => readArguments(parseWords(splitWords(typed)), schema);

  test('are read or refused, and touch no prototype', async () => {
    const property = fc.asyncProperty(
      fc.constantFrom('', 'a=', 'list=', 'box.'),
      line,
      async (start, typed) => {
        const args = await orRefusal(() => read(start + typed));
        if (!(args instanceof UsageError))
          expect(Object.keys(schema.properties)).toEqual(expect.arrayContaining(Object.keys(args)));
        expect(Object.keys(Object.prototype)).toEqual([]);
      },
    );
    await fc.assert(property, RUNS);
  });

  test('keep any text as it was typed', () => {
    const property = fc.property(line, (text) => {
      expect(readArguments(parseWords([`a=${text}`]), schema)).toEqual({ a: text });
      expect(read(`${JSON.stringify({ a: text })} n=1`)).toEqual({ a: text, n: 1 });
      expect(read(`a="${text.replaceAll('"', '\\"')}" n=1`)).toEqual({ a: text, n: 1 });
    });
    fc.assert(property, RUNS);
  });
});

describe("an edit to a host's file", () => {
  const ENTRY = { command: 'C:\\节点 "x"', args: ['a\n'], env: { 'A B': '1' } };
  const names = fc.shuffledSubarray(['a', 'b', 'ours']);
  const eols = fc.constantFrom('\n', '\r\n');

  /** `#` in a gap or a line stands for a comment, each of which gets a number of its own. */
  const jsonGaps = fc.infiniteStream(
    fc.constantFrom('', '', ' ', '\n', '\n\t', '\n  ', '/* # , } */', ' // # ,"\n'),
  );
  const jsonFile = fc
    .tuple(names, jsonGaps, fc.boolean(), fc.boolean())
    .map(([servers, gaps, comma, hasList]) => {
      const gap = () => gaps.next().value;
      const object = (members: string[][]) =>
        `{${members.map(([name, value]) => `${gap()}"${name}"${name === 'ours' ? ':' : `${gap()}:${gap()}`}${value}${gap()}`).join(',')}${comma && members[0] ? ',' : ''}${gap()}}`;
      const list = object(servers.map((name) => [name, '{"command": "//x"}']));
      return gap() + object([['n', '1e3'], ...(hasList ? [['servers', list]] : []), ['z', '[]']]) + gap();
    });

  const tomlGaps = fc.infiniteStream(fc.constantFrom('\n', '\n\n', '\n  ', ' #\n', '\n# [servers.ours]\n'));
  const tomlFile = fc
    .tuple(names, tomlGaps, fc.nat(3), fc.boolean())
    .map(([servers, gaps, style, isEnded]) => {
      const linesOf = (name: string) =>
        [
          [`[servers.${name}]`, 'command = "x"', `[ servers . "${name}" . env ]`, "K = ']'"],
          [`[servers.${name}]`, 'command = """\n[x]\n"""', 'env.K = "v"'],
          [`${name} = { command = "x" }`],
          [`servers.${name}.command = "x"`],
        ][style] as string[];
      const lines = ['n = 1e3', ...(style === 2 ? ['[servers]'] : []), ...servers.flatMap(linesOf), '[z]'];
      return lines.map((each) => each + gaps.next().value).join('') + (isEnded ? '' : 'y = 1');
    });

  test.each([
    ['a.json', jsonFile],
    ['a.toml', tomlFile],
  ])('keeps every other value, comment and line ending of %s', (name, files) => {
    const write = scratchFile(name);
    const edits = fc.array(fc.constantFrom('set', 'key', 'remove'), { minLength: 1, maxLength: 3 });
    const property = fc.property(files, eols, edits, (template, eol, steps) => {
      let count = 0;
      const text = template.replaceAll('#', () => `#${count++}#`).replaceAll('\n', eol);
      const file = new ConfigFile({ scope: 'user', file: write(text), path: ['servers'] });
      const expected = { servers: {}, ...plain(file.valueAt([])) };
      for (const step of steps) {
        const { ours } = expected.servers;
        if (step === 'key' && ours) file.set(['ours', 'env'], ENTRY.env);
        else file.set(['ours'], step === 'remove' ? undefined : ENTRY);
        expected.servers.ours =
          step === 'remove' ? undefined : step === 'key' && ours ? { ...ours, env: ENTRY.env } : ENTRY;
      }
      const saved = new ConfigFile({ ...file.location, file: write(file.text) });
      expect({ servers: {}, ...plain(saved.valueAt([])) }).toEqual(expected);
      expect(saved.text.match(/#\d+#/g)).toEqual(text.match(/#\d+#/g));
      expect(saved.text).toContain('1e3');
      if (text.includes('\r')) expect(saved.text).not.toMatch(/(?<!\r)\n|\r(?!\n)/);
    });
    fc.assert(property, RUNS);
  });
});
