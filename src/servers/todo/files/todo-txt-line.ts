import { decodeUriPart } from '../../../core/uri-template.ts';

/** One line of todo.txt, with its dates still as text. */
interface Line {
  done: boolean;
  letter?: string | undefined;
  completed?: string | undefined;
  created?: string | undefined;
  title: string;
  tags: string[];
  due?: string | undefined;
  dueTime?: string | undefined;
  description?: string | undefined;
}

const DATE = /^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})$/;
const TAG = /^[+@]./;
const PAIR = /^[^:]+:[^:]+$/;
/** todo.txt has no escapes, so a line says when its title and tags are percent-encoded. */
const ESCAPED = 'esc:url';

/** The pairs that become fields. Any other pair, like a URL, stays in the title. */
const FIELDS = [
  ['due', /^due:(.+)/i],
  ['dueTime', /^due-time:(\d{6}[\d.]*[+-]\d{4})$/],
  ['letter', /^pri:([A-Z])$/],
  ['created', /^created:(\d{4}-\d\d-\d\d)$/],
  ['description', /^desc:(.+)/],
] as const;

export function parseLine(text: string): Line {
  const words = text.trim().split(/\s+/);
  const take = (pattern: RegExp): string | undefined =>
    pattern.test(words[0] ?? '') ? words.shift() : undefined;
  const done = take(/^x$/) !== undefined;
  const letter = take(/^\([A-Z]\)$/)?.[1];
  const completed = done ? take(DATE) : undefined;
  const line: Line = { done, letter, completed, created: take(DATE), title: '', tags: [] };

  const rest = words.filter((word) => word !== ESCAPED && !takeField(line, word));
  const decode = words.includes(ESCAPED) ? decodeUriPart : (word: string) => word;
  // A project within the sentence is part of it; those that trail it are only tags.
  const sentenceEnd = Math.max(
    0,
    rest.findLastIndex((word) => !TAG.test(word) && !PAIR.test(word)),
  );
  line.title = decode(rest.filter((word, index) => index <= sentenceEnd || !TAG.test(word)).join(' '));
  line.tags = [
    ...new Set(rest.filter((word) => TAG.test(word)).map((word) => decode(word.replace(/^\+/, '')))),
  ];
  line.description &&= decodeUriPart(line.description);
  return line;
}

function takeField(line: Line, word: string): boolean {
  for (const [field, pattern] of FIELDS) {
    const value = line[field] === undefined ? pattern.exec(word)?.[1] : undefined;
    if (value === undefined) continue;
    line[field] = value;
    return true;
  }
  return false;
}

/** Plain where that reads back as the same todo, and escaped where the title or a tag would turn into syntax. */
export function formatLine(line: Line): string {
  const inTitle = line.title.split(' ');
  const plain = join(line, [line.title, ...line.tags.map(tagWord).filter((word) => !inTitle.includes(word))]);
  if (meaningOf(parseLine(plain)) === meaningOf(line) && !/\p{Cc}/u.test(plain)) return plain;
  const title = encode(line.title, /^[x(\d]|[%:\p{Cc}]|[^\S ]|(?<= ) |(?<=^| )[+@]/gu);
  return join(line, [title, ...line.tags.map((tag) => encode(tagWord(tag))), ESCAPED]);
}

function join(line: Line, words: string[]): string {
  const { done, letter, completed, created, due, dueTime, description } = line;
  // After a lone "x", a date would be read as the day of completion.
  const isCreatedPair = done && !completed;
  return [
    done ? 'x' : letter && `(${letter})`,
    completed,
    !isCreatedPair && created,
    ...words,
    due && `due:${due}`,
    dueTime && `due-time:${dueTime}`,
    done && letter && `pri:${letter}`,
    isCreatedPair && created && `created:${created}`,
    description && `desc:${encode(description)}`,
  ]
    .filter(Boolean)
    .join(' ');
}

function meaningOf(line: Line): string {
  return JSON.stringify([
    line.done,
    line.completed,
    line.title,
    line.tags.toSorted(),
    FIELDS.map(([field]) => line[field]),
  ]);
}

function tagWord(tag: string): string {
  return /^@./s.test(tag) ? tag : `+${tag}`;
}

function encode(text: string, special = /[%:\s\p{Cc}]/gu): string {
  return text.replace(special, (character) =>
    Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
}
