import { setImmediate } from 'node:timers/promises';
import type { Tool } from '@modelcontextprotocol/server';
import { isObject } from '../../core/json.ts';
import { termsOf } from './words.ts';

// BM25F with the textbook constants. A name says most about a tool, and its parameters least.
const K1 = 1.2;
const B = 0.75;
const FIELDS: { weight: number; textOf(tool: Tool): string }[] = [
  { weight: 3, textOf: ({ name, title, annotations }) => `${name} ${title ?? annotations?.title ?? ''}` },
  { weight: 2, textOf: ({ description = '' }) => description },
  { weight: 1, textOf: ({ inputSchema }) => describeSchema(inputSchema, 0).join(' ') },
];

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
  return (query, limit) => {
    const scores = new Float64Array(count);
    for (const term of new Set(termsOf(query))) {
      const posting = postings.get(term) ?? [];
      const holders = posting.length / 2;
      const rarity = Math.log(1 + (count - holders + 0.5) / (holders + 0.5));
      for (let at = 0; at < posting.length; at += 2) {
        (scores[posting[at] as number] as number) += rarity * (posting[at + 1] as number);
      }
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
  const properties = isObject(schema.properties) ? schema.properties : {};
  const children = [Object.values(properties), schema.items, schema.anyOf, schema.oneOf].flat();
  return [
    ...[schema.description, schema.enum].flat().filter((text) => typeof text === 'string'),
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
