import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { z } from 'zod';
import { parseWords, readArguments } from '../../src/cli/arguments.ts';
import { commandOn, exampleCall } from '../../src/cli/example.ts';
import { readField } from '../../src/cli/form-field.ts';
import { harmless, oneLine } from '../../src/cli/output.ts';
import { parametersOf } from '../../src/cli/signature.ts';
import { commandLine } from '../../src/core/quote.ts';
import { tempFolder } from '../support/files.ts';

const input = z.object({
  dryRun: z.boolean(),
  zip: z.string(),
  email: z.email(),
  size: z.enum(['s', 'm']),
  limit: z.int().min(5).nullable(),
  tags: z.array(z.string()),
  days: z.array(z.int()),
  items: z.array(z.object({ sku: z.string() })),
});
const schema = z.toJSONSchema(input);
const read = async (...words) => readArguments(parseWords(words), schema);

describe('arguments', () => {
  it.each([
    [['zip=true'], { zip: 'true' }],
    [['zip={"a":1}'], { zip: '{"a":1}' }],
    [['zip=a=b'], { zip: 'a=b' }],
    [['zip='], { zip: '' }],
    [['limit=null'], { limit: null }],
    [['tags=one'], { tags: ['one'] }],
    [['tags=["a","b"]'], { tags: ['a', 'b'] }],
    [['days=1,2，3'], { days: [1, 2, 3] }],
    [['items={"sku":"b"}'], { items: [{ sku: 'b' }] }],
    [['{"zip": "1"}', 'limit=6'], { zip: '1', limit: 6 }],
  ])('reads %j', async (words, expected) => {
    expect(await read(...words)).toEqual(expected);
  });

  it.each([
    [['dry_run=true'], 'Did you mean "dryRun"?'],
    [['__proto__.x=1'], 'Unknown key'],
    [['zip=1', 'zip=2'], 'given twice'],
    [['{"zip": "1"}', 'zip=2'], 'given twice'],
    [['tags=a,b'], 'Repeat the key'],
    [['zip=New', 'York'], '"zip=New York"'],
    [['zip＝1'], 'full-width'],
    [['{“zip”：1}'], 'full-width'],
    [['York'], 'name of its parameter'],
    [['{zip:1}'], 'shell may have removed'],
    [['[1]'], 'an object'],
    [['{"zip": "1"}', '{"zip": "2"}'], 'given twice'],
    [['{"limit": 9007199254740993}'], 'would be rounded'],
    [['days=[9007199254740993]'], 'would be rounded'],
  ])('refuses %j', async (words, message) => {
    await expect(read(...words)).rejects.toMatchObject({ explanation: expect.stringContaining(message) });
  });

  it('makes an example that the schema accepts', async () => {
    const [, , ...words] = exampleCall({ name: 'any', inputSchema: schema });
    expect(input.safeParse(await read(...words)).error).toBeUndefined();
  });

  it('shows a schema that refers to itself', () => {
    const tree = {
      properties: { kids: { type: 'array', items: { $ref: '#' } }, id: { $ref: '#/properties/id' } },
    };
    expect(parametersOf(tree)).toEqual(['kids?: { kids?: any[], id?: any }[]', 'id?: any']);
  });
});

it('names this copy by its path in a hint, unless the shell itself has the command', () => {
  const hintWith = (folder) => {
    const name = `${folder}/mcpwright${process.platform === 'win32' ? '.cmd' : ''}`;
    const root = tempFolder({ [name]: '' });
    chmodSync(join(root, name), 0o755);
    vi.stubEnv('PATH', join(root, folder));
    return commandOn({ targets: ['time'] }, ['list']);
  };
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(hintWith('bin')).toBe('mcpwright list time');
  expect(hintWith('node_modules/.bin')).toMatch(/^node dist.cli\.js list time$/);
});

describe('a field of a form', () => {
  const sizes = {
    oneOf: [
      { const: 's', title: '小杯' },
      { const: 'l', title: 'Large' },
    ],
  };
  it.each([
    [sizes, '小杯', 's'],
    [sizes, 'LARGE', 'l'],
    [sizes, '２', 'l'],
    [{ enum: ['2', '1'] }, '1', '1'],
    [{ type: 'array', items: { anyOf: sizes.oneOf } }, '1，large', ['s', 'l']],
    [{ type: 'boolean' }, '是', true],
    [{ type: 'number' }, '-2.5', -2.5],
  ])('of %j reads %j', (field, typed, value) => {
    expect(readField(field, typed)).toEqual({ value });
  });

  it.each([
    [{ enum: ['10', '20'] }, '2'],
    [{ type: 'integer' }, '1.5'],
    [{ type: 'number' }, '1,500'],
    [{ type: 'string', format: 'date' }, '2030-02-30'],
    [{ type: 'string', maxLength: 2 }, '三个字'],
  ])('of %j refuses %j', (field, typed) => {
    expect(readField(field, typed)).toHaveProperty('problem');
  });
});

describe('text for a terminal', () => {
  it.skipIf(process.platform === 'win32')('is quoted so that a shell gives each word back', () => {
    const words = fc
      .sample(fc.string({ unit: 'grapheme-ascii' }), { seed: 1, numRuns: 300 })
      .map((word) => word.replaceAll('\0', ''));
    words.push('~', '$HOME', '`id`', "it's", '茶 叶', '*');
    const printed = execFileSync('sh', ['-c', `printf '%s\\0' ${commandLine(words)}`], { encoding: 'utf8' });
    expect(printed.split('\0').slice(0, -1)).toEqual(words);
  });

  it('is quoted for Windows', () => {
    expect(commandLine(['C:\\a.ts', 'a=b c', 'a=1,2', "p=$5 it's"], true)).toBe(
      `C:\\a.ts "a=b c" "a=1,2" 'p=$5 it''s'`,
    );
  });

  it('keeps JSON the same value when made harmless', () => {
    const value = 'a\u009b\u202e\u2066\u007f\r\n茶';
    expect(harmless(JSON.stringify(value))).toMatch(/^[ -~茶]+$/);
    expect(JSON.parse(harmless(JSON.stringify(value)))).toBe(value);
  });

  it('is cut by columns, of which a Chinese character takes two', () => {
    expect(oneLine('一二三四五', 10)).toBe('一二三四五');
    expect(oneLine('一二三四五', 9)).toBe('一二三…');
  });
});
