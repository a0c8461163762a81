import type { CompleterResult } from 'node:readline';
import { type CallOptions, createCall, listAll } from '../../core/calls.ts';
import type { JsonSchema } from '../../core/schema.ts';
import type { Params } from '../../core/service.ts';
import { harmless } from '../output.ts';
import { plainForm } from '../signature.ts';
import type { Client } from './client.ts';
import { VERBS, verbName } from './verbs.ts';

/** The keyboard waits while a completion is looked up. */
const WAIT_MS = 3000;

/** What the last word of a line may become: a command, a name, a key, or a value that the server suggests. */
export async function complete(line: string, client: Client): Promise<CompleterResult> {
  const before = line.trimStart().split(/\s+/);
  const word = before.pop() ?? '';
  const options = { signal: AbortSignal.timeout(WAIT_MS) };
  const all = await candidates(before, word, client, options).catch(() => []);
  const fitting = all.filter(
    (each) => each.startsWith(word) && harmless(each) === each && !/[\n\t]/.test(each),
  );
  return [[...new Set(fitting)], word];
}

async function candidates(
  before: string[],
  word: string,
  client: Client,
  options: CallOptions,
): Promise<string[]> {
  const [typed, name, ...given] = before;
  if (typed === undefined) return Object.keys(VERBS).map(finished);
  const verb = verbName(typed);
  const [, key, value = ''] = /^([^=]+)=(.*)$/.exec(word) ?? [];
  const keys = (names: string[]): string[] =>
    names.map((each) => `${each}=`).filter((each) => !given.some((pair) => pair.startsWith(each)));
  const pairs = (values: unknown[]): string[] =>
    values.map(String).map((each) => `${key}=${/\s/.test(each) ? `"${each}"` : each} `);

  async function suggested(
    ref: Params<'completion/complete'>['ref'],
    argument: string,
    value: string,
  ): Promise<string[]> {
    const params = { ref, argument: { name: argument, value } };
    const outcome = await client.handle(createCall('completion/complete', params, options));
    return outcome.kind === 'done' ? outcome.result.completion.values : [];
  }

  if (verb === 'trace') return ['on', 'off'];
  if (verb === 'call_tool' || verb === 'describe_tool') {
    const tools = await listAll(client, 'tools/list', options);
    if (name === undefined) return tools.map((tool) => finished(tool.name));
    const schema = (tools.find((tool) => tool.name === name)?.inputSchema ?? {}) as JsonSchema;
    if (key === undefined) return keys(Object.keys(schema.properties ?? {}));
    const field = plainForm(schema.properties?.[key], schema);
    return pairs(
      field.type === 'boolean' ? [true, false] : (field.enum ?? plainForm(field.items, schema).enum ?? []),
    );
  }
  if (verb === 'get_prompt') {
    if (name !== undefined && key !== undefined)
      return pairs(await suggested({ type: 'ref/prompt', name }, key, value));
    const prompts = await listAll(client, 'prompts/list', options);
    if (name === undefined) return prompts.map((prompt) => finished(prompt.name));
    return keys(prompts.find((prompt) => prompt.name === name)?.arguments?.map((each) => each.name) ?? []);
  }
  if (verb !== 'read_resource' || name !== undefined) return [];

  const resources = await listAll(client, 'resources/list', options);
  const templates = await listAll(client, 'resources/templates/list', options);
  const filled = templates.map(async ({ uriTemplate: uri }) => {
    const [, start = uri, variable] = /^([^{]*)\{\+?(\w+)?/.exec(uri) ?? [];
    if (!variable || !word.startsWith(start)) return [start];
    const values = await suggested({ type: 'ref/resource', uri }, variable, word.slice(start.length)).catch(
      () => [],
    );
    return values.map((each) => start + each.replaceAll(' ', '%20'));
  });
  return [...resources.map(({ uri }) => uri), ...(await Promise.all(filled)).flat()];
}

function finished(word: string): string {
  return `${word} `;
}
