import { conformer } from '../core/conform.ts';
import { messageOf, UsageError } from '../core/errors.ts';
import { isObject, setOwn } from '../core/json.ts';
import { MAX_DEPTH, MAX_MESSAGE_BYTES, MiB } from '../core/limits.ts';
import type { JsonSchema } from '../core/schema.ts';
import { plainForm } from './signature.ts';

type Arguments = Record<string, unknown>;

/** Arguments as they were typed, before a schema says what they mean. */
export interface Typed {
  json: Arguments;
  /** The values of each `key=value`, since a key may be repeated. */
  pairs: Map<string, string[]>;
}

/** Splits words into `key=value` pairs and JSON, which `-` takes from stdin. */
export async function parseWords(words: string[]): Promise<Typed> {
  const typed: Typed = { json: {}, pairs: new Map() };
  for (const [index, word] of words.entries()) {
    const [, key, value = ''] = /^([^=\s{['"]+)=(.*)$/s.exec(word) ?? [];
    if (key) typed.pairs.set(key, [...(typed.pairs.get(key) ?? []), value]);
    else if (word === '-') typed.json = { ...typed.json, ...parseJson(await readStdin()) };
    else if (/^\s*'?[{[]/.test(word)) typed.json = { ...typed.json, ...parseJson(word) };
    else throw notAPair(word, words[index - 1]);
  }
  return typed;
}

/** Reads typed arguments as `schema` intends them. A key that it does not know is refused, never dropped. */
export function readArguments({ json, pairs }: Typed, schema: JsonSchema): Arguments {
  const given = { ...json };
  for (const [key, values] of pairs) {
    const steps = schema.properties && Object.hasOwn(schema.properties, key) ? [key] : stepsOf(key, schema);
    const field = steps.reduce((outer, step) => plainForm(outer.properties?.[step], schema), schema);
    put(given, steps, readValue(key, values, field, schema), key);
  }
  const { value, problems } = conformer(schema)(given);
  if (problems.length > 0) throw new UsageError(problems.join('\n'));
  return value as Arguments;
}

/** `address.city` is a field of `address`, where there is such a parameter. */
function stepsOf(key: string, schema: JsonSchema): string[] {
  const steps = key.split('.', MAX_DEPTH);
  return Object.hasOwn(schema.properties ?? {}, steps[0] ?? '') ? steps : [key];
}

function put(target: Arguments, [step = '', ...rest]: string[], value: unknown, key: string): void {
  const present = Object.hasOwn(target, step) ? target[step] : undefined;
  if (present !== undefined && !(rest.length > 0 && isObject(present))) throw givenTwice(key);
  const inner = { ...present };
  if (rest.length > 0) put(inner, rest, value, key);
  setOwn(target, step, rest.length > 0 ? inner : value);
}

function readValue(key: string, values: string[], field: JsonSchema, root: JsonSchema): unknown {
  const [text = ''] = values;
  const forms = field.anyOf ?? [field];
  const list = forms.find((form) => [form.type].flat().includes('array'));
  if (values.length > 1) {
    if (list) return values;
    throw givenTwice(key);
  }
  if (field.type !== 'array' || isJsonList(text)) return text;
  if (text === '') return [];
  const item = plainForm(field.items, root);
  const isFreeText = !item.enum && !['number', 'integer', 'boolean'].includes(String(item.type));
  if (!isFreeText) return text.split(/[,，]/).map((each) => each.trim());
  if (item.type === 'object' || !/[,，]|^\[/.test(text)) return [text];
  throw new UsageError(`"${key}" is a list, and it is unclear what the items of this value are.`, {
    hint: `Repeat the key, as in ${key}=a ${key}=b, or give JSON, as in ${key}='["a","b"]'.`,
  });
}

function isJsonList(text: string): boolean {
  try {
    return Array.isArray(JSON.parse(text));
  } catch {
    return false;
  }
}

function parseJson(text: string): Arguments {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    const hint = text.includes('"')
      ? 'Correct it, or write key=value instead.'
      : 'The shell may have removed its double quotes. Write key=value, or pipe the JSON in and pass "-".';
    throw new UsageError(`The arguments are not valid JSON: ${messageOf(cause)}`, { hint, cause });
  }
  if (!isObject(value)) throw new UsageError('JSON arguments are an object, such as {"name": "value"}.');
  checkJson(value, 0);
  return value;
}

function checkJson(value: unknown, depth: number): void {
  if (depth > MAX_DEPTH) throw new UsageError(`The arguments are nested more than ${MAX_DEPTH} levels deep.`);
  if (typeof value === 'object' && value) for (const each of Object.values(value)) checkJson(each, depth + 1);
}

async function readStdin(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    if (size > MAX_MESSAGE_BYTES)
      throw new UsageError(`The arguments are over ${MAX_MESSAGE_BYTES / MiB} MiB.`);
    chunks.push(chunk);
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch (cause) {
    throw new UsageError('The arguments on stdin are not in UTF-8.', { cause });
  }
}

function givenTwice(key: string): UsageError {
  return new UsageError(`"${key}" is given twice, and takes one value.`);
}

function notAPair(word: string, previous: string | undefined): UsageError {
  let hint = 'A target goes after --on.';
  if (word.includes('＝')) hint = 'Use a plain "=" in place of the full-width one.';
  else if (previous?.includes('='))
    hint = `Put a value with spaces in quotes: "${previous} ${word}". ${hint}`;
  return new UsageError(`${JSON.stringify(word)} is not key=value or JSON.`, { hint });
}
