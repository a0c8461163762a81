import type { Prompt, Tool } from '@modelcontextprotocol/server';
import { conformer } from '../core/conform.ts';
import { effectOf } from '../core/effects.ts';
import { messageOf, UsageError } from '../core/errors.ts';
import { isObject, setOwn } from '../core/json.ts';
import { MAX_DEPTH } from '../core/limits.ts';
import type { JsonSchema } from '../core/schema.ts';
import { plainForm } from './signature.ts';
import { readStdin } from './terminal.ts';

type Arguments = Record<string, unknown>;

/** Arguments as they were typed, before a schema says what they mean. */
interface Typed {
  json: Arguments;
  /** The values of each `key=value`, since a key may be repeated. */
  pairs: Map<string, string[]>;
}

/** Reads the words of a command line, where `-` stands for JSON on stdin. */
export async function parseCommandWords(words: string[]): Promise<Typed> {
  const typed = parseWords(words.filter((word) => word !== '-'));
  if (words.includes('-')) addJson(typed, await readStdin());
  return typed;
}

/** Sorts words into `key=value` pairs and JSON. */
export function parseWords(words: string[]): Typed {
  const typed: Typed = { json: {}, pairs: new Map() };
  for (const [index, word] of words.entries()) {
    const [, key, value = ''] = /^([^=\s{['"]+)=(.*)$/s.exec(word) ?? [];
    if (key) typed.pairs.set(key, [...(typed.pairs.get(key) ?? []), value]);
    else if (/^\s*'?[{[]/.test(word)) addJson(typed, word);
    else throw notAPair(word, words[index - 1]);
  }
  return typed;
}

/** Reads a line typed at one of our own prompts, where the hints about shells and targets would mislead. */
export function parsePromptWords(words: string[]): Typed {
  try {
    return parseWords(words);
  } catch (cause) {
    const hint = 'Write key=value, key="two words" or {"key": "value"}.';
    throw new UsageError((cause as Error).message, { hint, cause });
  }
}

export function toolArguments({ inputSchema, annotations }: Tool, typed: Typed): Arguments {
  const schema = inputSchema as JsonSchema;
  if (!schema.properties || effectOf(annotations) === 'read') return readArguments(typed, schema);
  // For a change, the guards take a `requestId`, which the tool's own schema does not know.
  return readArguments(typed, {
    ...schema,
    properties: { requestId: { type: 'string' }, ...schema.properties },
  });
}

/** A prompt's arguments are all text. */
export function promptArguments(
  { name, arguments: declared = [] }: Prompt,
  typed: Typed,
): Record<string, string> {
  const properties = Object.fromEntries(declared.map((each) => [each.name, {}]));
  const given = Object.entries(readArguments(typed, { properties })).filter(([, value]) => value !== null);
  const missing = declared.filter((each) => each.required && !given.some(([key]) => key === each.name));
  if (missing.length > 0) {
    throw new UsageError(`The prompt "${name}" needs more arguments.`, {
      hint: `Add ${missing.map((each) => `${each.name}=…`).join(' ')}`,
    });
  }
  return Object.fromEntries(
    given.map(([key, value]) => [key, typeof value === 'string' ? value : JSON.stringify(value)]),
  );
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
  const steps = key.split('.');
  return steps.length <= MAX_DEPTH && Object.hasOwn(schema.properties ?? {}, steps[0] ?? '') ? steps : [key];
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
  const json = field.type === 'array' || field.type === 'object' ? parseOrNothing(text) : undefined;
  if (typeof json === 'object') checkJson(json, 1);
  if (field.type !== 'array' || Array.isArray(json)) return text;
  if (text === '') return [];
  const item = plainForm(field.items, root);
  const isFreeText = !item.enum && !['number', 'integer', 'boolean'].includes(String(item.type));
  if (!isFreeText) return text.split(/[,，]/).map((each) => each.trim());
  if (item.type === 'object' || !/[,，]|^\[/.test(text)) return [text];
  throw new UsageError(`"${key}" is a list, and it is unclear what the items of this value are.`, {
    hint: `Repeat the key, as in ${key}=a ${key}=b, or give JSON, as in ${key}='["a","b"]'.`,
  });
}

function parseOrNothing(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function addJson({ json }: Typed, text: string): void {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    const hint = hintForJson(text);
    throw new UsageError(`The arguments are not valid JSON: ${messageOf(cause)}`, { hint, cause });
  }
  if (!isObject(value)) throw new UsageError('JSON arguments are an object, such as {"name": "value"}.');
  checkJson(value, 0);
  for (const [key, member] of Object.entries(value)) put(json, [key], member, key);
}

function hintForJson(text: string): string {
  if (/[“”：，]/.test(text.replace(/"[^"]*"/g, '')))
    return 'Use plain " : and , in place of full-width ones.';
  if (text.includes('"')) return 'Correct it, or write key=value instead.';
  return 'The shell may have removed its double quotes. Write key=value, or pipe the JSON in and pass "-".';
}

function checkJson(value: unknown, depth: number): void {
  if (depth > MAX_DEPTH) throw new UsageError(`The arguments are nested more than ${MAX_DEPTH} levels deep.`);
  // From 1e21 on, a number is written with an exponent, and nobody counts on its last digits.
  if (Number.isInteger(value) && !Number.isSafeInteger(value) && Math.abs(Number(value)) < 1e21) {
    throw new UsageError(`A number in the arguments is too long, and would be rounded to ${value}.`, {
      hint: 'Give it as text, in quotes.',
    });
  }
  if (typeof value === 'object' && value) for (const each of Object.values(value)) checkJson(each, depth + 1);
}

function givenTwice(key: string): UsageError {
  return new UsageError(`"${key}" is given twice, and takes one value.`);
}

function notAPair(word: string, previous: string | undefined): UsageError {
  let hint = 'Put the name of its parameter before a value, and --on before a target.';
  if (word.includes('＝')) hint = 'Use a plain "=" in place of the full-width one.';
  else if (previous?.includes('='))
    hint = `Put a value with spaces in quotes: "${previous} ${word}". ${hint}`;
  return new UsageError(`${JSON.stringify(word)} is not key=value or JSON.`, { hint });
}
