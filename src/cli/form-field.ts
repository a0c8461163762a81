import { isObject } from '../core/json.ts';
import type { JsonSchema } from '../core/schema.ts';
import { didYouMean } from '../core/suggest.ts';
import { readYesOrNo } from './terminal.ts';

export type FieldValue = string | number | boolean | string[];
type Reading = { value: FieldValue } | { problem: string };

interface Choice {
  value: string;
  title: string;
}

const FORMATS: Record<string, [fits: (text: string) => boolean, example: string]> = {
  email: [(text) => /^[^\s@]+@[^\s@]+$/.test(text), 'name@example.com'],
  uri: [(text) => URL.canParse(text), 'https://example.com'],
  date: [isDate, '2030-01-31'],
  'date-time': [
    (text) => isDate(text.slice(0, 10)) && /T.+(Z|[+-]\d\d:\d\d)$/.test(text),
    '2030-01-31T09:00:00Z',
  ],
};

function isDate(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text) === true;
}

export function exampleOfFormat(format: unknown): string | undefined {
  return FORMATS[String(format)]?.[1];
}

export function choicesOf(field: JsonSchema): Choice[] | undefined {
  const { enum: values, enumNames, oneOf, anyOf } = isObject(field.items) ? field.items : field;
  const titles = Array.isArray(enumNames) ? enumNames : [];
  return (
    values?.map((value, index) => ({ value: String(value), title: String(titles[index] ?? value) })) ??
    (oneOf ?? anyOf)?.map((each) => ({ value: String(each.const), title: String(each.title ?? each.const) }))
  );
}

/** Choices are numbered, unless a number could also be one of the choices. */
export function areNumbered(choices: Choice[]): boolean {
  return !choices.some(({ value, title }) => /^\d+$/.test(value) || /^\d+$/.test(title));
}

/** Reads what was typed into one field of a form. */
export function readField(field: JsonSchema, typed: string): Reading {
  const choices = choicesOf(field);
  if (choices && field.type === 'array') return readChoices(field, choices, typed);
  if (choices) return readChoice(choices, typed);
  if (field.type === 'boolean') {
    const value = readYesOrNo(typed);
    return value === undefined ? { problem: 'Type y or n.' } : { value };
  }
  if (field.type === 'number' || field.type === 'integer') return readNumber(field, typed);
  const [fits, example] = FORMATS[String(field.format)] ?? [];
  if (fits && !fits(typed)) return { problem: `Write it like ${example}.` };
  return outOfRange([...typed].length, field.minLength, field.maxLength, ' characters') ?? { value: typed };
}

function readNumber(field: JsonSchema, typed: string): Reading {
  const text = typed.normalize('NFKC').trim();
  const isWhole = field.type === 'integer';
  const value = Number(text);
  if (!(isWhole ? /^[+-]?\d+$/.test(text) && Number.isSafeInteger(value) : /^[+-]?\d*\.?\d+$/.test(text))) {
    return { problem: isWhole ? 'Type a whole number.' : 'Type a number, such as 2.5.' };
  }
  return outOfRange(value, field.minimum, field.maximum, '') ?? { value };
}

function readChoice(choices: Choice[], typed: string): Reading {
  const fold = (text: string): string => text.normalize('NFKC').trim().toLowerCase();
  const chosen =
    choices.find(({ value }) => value === typed) ??
    choices.find(({ value, title }) => [fold(value), fold(title)].includes(fold(typed))) ??
    (areNumbered(choices) ? choices[Number(fold(typed)) - 1] : undefined);
  if (chosen) return { value: chosen.value };
  const titles = choices.map(({ title }) => title);
  return { problem: didYouMean(typed, titles) ?? 'Type one of the choices.' };
}

function readChoices(field: JsonSchema, choices: Choice[], typed: string): Reading {
  const values = new Set<string>();
  for (const word of typed.split(/[,，、]/).filter((each) => each.trim())) {
    const reading = readChoice(choices, word);
    if ('problem' in reading) return reading;
    values.add(String(reading.value));
  }
  return outOfRange(values.size, field.minItems, field.maxItems, ' choices') ?? { value: [...values] };
}

function outOfRange(amount: number, least: unknown, most: unknown, unit: string): Reading | undefined {
  if (typeof least === 'number' && amount < least) return { problem: `At least ${least}${unit}.` };
  return typeof most === 'number' && amount > most ? { problem: `At most ${most}${unit}.` } : undefined;
}
