import { delimiter } from 'node:path';
import type { Tool } from '@modelcontextprotocol/server';
import which from 'which';
import { EFFECTS, effectOf } from '../core/effects.ts';
import { ownScript } from '../core/own-package.ts';
import { commandLine } from '../core/quote.ts';
import type { JsonSchema } from '../core/schema.ts';
import { shortPath } from '../toolchain/paths.ts';
import type { PlanRequest } from '../toolchain/plan.ts';
import { exampleOfFormat } from './form-field.ts';
import { plainForm } from './signature.ts';

const MAX_NESTING = 4;
const PLACEHOLDER = 'example';

/** How the user's shell starts this copy. Never through npx, which may fetch another package of that name. */
function ownCommand(): string[] {
  // npm puts these folders on the PATH for the one command that it runs.
  const folders = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((each) => !/node_modules[\\/]\.bin/.test(each));
  const isInstalled = which.sync('mcpwright', { path: folders.join(delimiter) || delimiter, nothrow: true });
  return isInstalled ? ['mcpwright'] : ['node', shortPath(ownScript())];
}

/** A command that runs `words` on the same targets. Header values stay out, as they are often keys. */
export function commandOn(
  { targets, command, root, profile, headers = {} }: PlanRequest,
  words: string[],
): string {
  return commandLine([
    ...ownCommand(),
    ...words,
    ...targets.flatMap((target) => (words[0] === 'list' ? [target] : ['--on', target])),
    ...(root === undefined ? [] : ['--root', root]),
    ...(profile === undefined ? [] : ['--profile', profile]),
    ...Object.keys(headers).flatMap((name) => ['--header', `${name}: …`]),
    ...(command ? ['--', ...command] : []),
  ]);
}

/** The safest tool to try, and among those the one whose example needs the least guessing. */
export function toolToTry(tools: Tool[]): Tool | undefined {
  const rank = (tool: Tool): number => {
    const words = exampleCall(tool).slice(2);
    const guesses = words.filter((word) => word.includes(PLACEHOLDER)).length;
    return EFFECTS.indexOf(effectOf(tool.annotations)) * 1000 + guesses * 2 + Number(words.length === 0);
  };
  return tools.map((tool) => ({ tool, rank: rank(tool) })).sort((a, b) => a.rank - b.rank)[0]?.tool;
}

/** `call NAME k=v…`, with a fitting value for each required parameter. */
export function exampleCall({ name, inputSchema }: Tool): string[] {
  const root = inputSchema as JsonSchema;
  const pairs = Object.entries(requiredFields(root, root, 0)).map(([key, value]) => {
    const plain =
      Array.isArray(value) && value.length === 1 && typeof value[0] !== 'object' ? value[0] : value;
    return `${key}=${typeof plain === 'string' ? plain : JSON.stringify(plain)}`;
  });
  return ['call', name, ...pairs];
}

function requiredFields({ required = [], properties }: JsonSchema, root: JsonSchema, depth: number): object {
  return Object.fromEntries(required.map((name) => [name, sample(properties?.[name], root, depth + 1)]));
}

function sample(given: unknown, root: JsonSchema, depth: number): unknown {
  const schema = plainForm(given, root);
  const stated =
    Reflect.get(Object(schema.examples), 0) ?? schema.default ?? schema.const ?? schema.enum?.[0];
  if (stated !== undefined || depth > MAX_NESTING) return stated ?? null;
  if (schema.anyOf) return sample(schema.anyOf[0], root, depth + 1);
  if (schema.type === 'boolean') return true;
  if (schema.type === 'array') return [sample(schema.items, root, depth + 1)];
  if (schema.type === 'object') return requiredFields(schema, root, depth);
  if (schema.type === 'number' || schema.type === 'integer') {
    const least = Math.max(Number(schema.minimum ?? 1), Number(schema.exclusiveMinimum ?? 0) + 1, 1);
    return Math.min(least, Number(schema.maximum ?? least));
  }
  const suggested = /(?:such as|e\.g\.|for example|like|例如|如)[,:：]? ?["'“]([^"'”]+)["'”]/i.exec(
    schema.description ?? '',
  );
  return suggested?.[1] ?? exampleOfFormat(schema.format) ?? PLACEHOLDER;
}
