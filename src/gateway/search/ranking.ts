import { setImmediate } from 'node:timers/promises';
import type { Tool } from '@modelcontextprotocol/server';
import { isObject } from '../../core/json.ts';
import { synonymsOf } from './thesaurus.ts';
import { termsOf } from './words.ts';

// BM25F with the textbook constants. A name says most about a tool, and its parameters least.
const K1 = 1.2;
const B = 0.75;
const FIELDS: { weight: number; textOf(tool: Tool): string }[] = [
  { weight: 3, textOf: ({ name, title, annotations }) => `${name} ${title ?? annotations?.title ?? ''}` },
  { weight: 2, textOf: ({ description = '' }) => description },
  { weight: 1, textOf: ({ inputSchema }) => describeSchema(inputSchema, 0).join(' ') },
];

/** What a word that is only related to one of the query's counts for. */
const RELATED_SHARE = 0.5;
const MIN_PART_LENGTH = 4;
const MAX_FIELD_LENGTH = 8000;
const MAX_SCHEMA_DEPTH = 4;
const SLICE_MS = 10;

/** The positions of the best tools for a query, best first. */
export type Ranking = (query: string, limit: number) => number[];

/** Indexes in slices, so that thousands of tools do not hold up other calls. */
export async function rank(tools: readonly Tool[]): Promise<Ranking> {
  const documents: string[][][] = [];
  await inSlices(tools, (tool) => {
    documents.push(FIELDS.map(({ textOf }) => termsOf(textOf(tool).slice(0, MAX_FIELD_LENGTH))));
  });
  const averages = FIELDS.map(
    (_, field) => documents.reduce((sum, each) => sum + (each[field]?.length ?? 0), 0) / tools.length,
  );

  /** For each term, a tool's position and then its saturated weight there, and so on. */
  const postings = new Map<string, number[]>();
  await inSlices(documents, (fields, position) => {
    const weights = new Map<string, number>();
    for (const [field, terms] of fields.entries()) {
      const share = (FIELDS[field]?.weight ?? 0) / (1 - B + (B * terms.length) / (averages[field] ?? 1));
      for (const term of terms) weights.set(term, (weights.get(term) ?? 0) + share);
    }
    for (const [term, weight] of weights) {
      const posting = postings.get(term) ?? [];
      posting.push(position, weight / (K1 + weight));
      postings.set(term, posting);
    }
  });
  return searcher(
    postings,
    new Map(tools.map(({ name }, position) => [name.toLowerCase(), position])),
    tools.length,
  );
}

function searcher(postings: Map<string, number[]>, byName: Map<string, number>, count: number): Ranking {
  const vocabulary = [...postings.keys()].filter((term) => term.length >= MIN_PART_LENGTH);

  /** A word that no tool uses may be an abbreviation, a compound, or another form of one that some do. */
  function relatives(term: string): readonly string[] {
    if (postings.has(term) || term.length < MIN_PART_LENGTH) return synonymsOf(term);
    return [
      ...synonymsOf(term),
      ...vocabulary.filter((known) => known.startsWith(term) || term.startsWith(known)),
    ];
  }

  function rarity(term: string): number {
    const holders = (postings.get(term)?.length ?? 0) / 2;
    return Math.log(1 + (count - holders + 0.5) / (holders + 0.5));
  }

  return (query, limit) => {
    const scores = new Float64Array(count);
    for (const word of new Set(termsOf(query))) {
      // A tool scores once for each word of the query: for the word itself, or for its best relative.
      const gains = new Map<number, number>();
      for (const term of new Set([word, ...relatives(word)])) {
        const worth = term === word ? rarity(word) : RELATED_SHARE * Math.min(rarity(word), rarity(term));
        const posting = postings.get(term) ?? [];
        for (let at = 0; at < posting.length; at += 2) {
          const position = posting[at] as number;
          gains.set(position, Math.max(gains.get(position) ?? 0, worth * (posting[at + 1] as number)));
        }
      }
      for (const [position, gain] of gains) scores[position] = (scores[position] as number) + gain;
    }
    const named = byName.get(query.trim().toLowerCase());
    if (named !== undefined) scores[named] = Number.POSITIVE_INFINITY;
    return best(scores, limit);
  };
}

function best(scores: Float64Array, limit: number): number[] {
  const top: { position: number; score: number }[] = [];
  scores.forEach((score, position) => {
    if (score <= (top[limit - 1]?.score ?? 0)) return;
    top.splice(top.findLastIndex((each) => each.score >= score) + 1, 0, { position, score });
    top.length = Math.min(top.length, limit);
  });
  return top.map(({ position }) => position);
}

/** The names, descriptions and choices of a schema's parameters. */
function describeSchema(schema: unknown, depth: number): string[] {
  if (!isObject(schema) || depth > MAX_SCHEMA_DEPTH) return [];
  // The guards give every tool that changes something the same `requestId`.
  const { requestId: _, ...properties } = isObject(schema.properties) ? schema.properties : {};
  const children = [Object.values(properties), schema.items, schema.anyOf, schema.oneOf].flat();
  return [
    ...[schema.description, schema.enum, schema.default, schema.examples]
      .flat()
      .filter((text) => typeof text === 'string'),
    ...Object.keys(properties),
    ...children.flatMap((child) => describeSchema(child, depth + 1)),
  ];
}

async function inSlices<T>(items: readonly T[], work: (item: T, position: number) => void): Promise<void> {
  let since = performance.now();
  for (const [position, item] of items.entries()) {
    work(item, position);
    if (performance.now() - since < SLICE_MS) continue;
    await setImmediate();
    since = performance.now();
  }
}
