import type { CallToolResult, Tool } from '@modelcontextprotocol/server';
import { type CallOptions, listAll } from '../../core/calls.ts';
import { UsageError } from '../../core/errors.ts';
import { failureOf } from '../../core/outcomes.ts';
import type { JsonSchema } from '../../core/schema.ts';
import { didYouMean } from '../../core/suggest.ts';
import { parseWords, readArguments, type Typed } from '../arguments.ts';
import { type Catalog, printCatalog } from '../catalog.ts';
import { schemaOf } from '../commands/call.ts';
import { argumentsFor, printMessages } from '../commands/prompt.ts';
import { textOfPart } from '../content.ts';
import { harmless, note, paint, print, printJson, printText } from '../output.ts';
import { requestOnTerminal } from '../session.ts';
import { parametersOf } from '../signature.ts';
import type { Client } from './client.ts';

export interface Context {
  client: Client;
  /** Its signal aborts on Ctrl-C. */
  options: CallOptions;
  settings: { trace: boolean; exit: boolean };
}

interface Verb {
  takes?: string;
  summary: string;
  run(words: string[], context: Context): void | Promise<void>;
}

export const VERBS: Record<string, Verb> = {
  list_tools: {
    summary: 'Show the tools',
    run: async (_, { client, options }) =>
      show('tools', { tools: await listAll(client, 'tools/list', options) }),
  },
  describe_tool: {
    takes: 'NAME',
    summary: "Show a tool's whole definition",
    run: async ([name], context) => printJson(await findTool(name, context)),
  },
  call_tool: {
    takes: 'NAME [key=value… | {json}]',
    summary: 'Call a tool',
    async run([name, ...words], context) {
      const tool = await findTool(name, context);
      const params = { name: tool.name, arguments: readArguments(await readTyped(words), schemaOf(tool)) };
      printResult(await requestOnTerminal(context.client, 'tools/call', params, context.options), tool);
    },
  },
  list_resources: {
    summary: 'Show the resources and their templates',
    async run(_, { client, options }) {
      const resources = await listAll(client, 'resources/list', options);
      show('resources', {
        resources,
        resourceTemplates: await listAll(client, 'resources/templates/list', options),
      });
    },
  },
  read_resource: {
    takes: 'URI',
    summary: 'Read a resource',
    async run([uri, ...rest], { client, options }) {
      if (!uri || rest.length > 0)
        throw new UsageError('Give one URI.', { hint: 'list_resources shows them.' });
      const { contents } = await requestOnTerminal(client, 'resources/read', { uri }, options);
      for (const part of contents) printText(textOfPart(part));
    },
  },
  list_prompts: {
    summary: 'Show the prompts',
    run: async (_, { client, options }) =>
      show('prompts', { prompts: await listAll(client, 'prompts/list', options) }),
  },
  get_prompt: {
    takes: 'NAME [key=value… | {json}]',
    summary: 'Fill in a prompt',
    async run([name, ...words], { client, options }) {
      const prompt = named('prompt', name, await listAll(client, 'prompts/list', options));
      const params = { name: prompt.name, arguments: argumentsFor(prompt, await readTyped(words)) };
      printMessages(await requestOnTerminal(client, 'prompts/get', params, options));
    },
  },
  trace: {
    takes: '[on | off]',
    summary: 'Show the raw JSON-RPC',
    run([word], { settings }) {
      if (word && word !== 'on' && word !== 'off') throw new UsageError('Write "trace on" or "trace off".');
      settings.trace = word ? word === 'on' : !settings.trace;
      note(`Tracing is ${settings.trace ? 'on' : 'off'}.`);
    },
  },
  help: {
    summary: 'Show this list',
    run() {
      const rows = Object.entries(VERBS).map(([name, { takes = '', summary }]) => ({
        usage: `${name} ${takes}`,
        summary,
      }));
      const width = Math.max(...rows.map(({ usage }) => usage.length));
      for (const { usage, summary } of rows) print(`  ${paint('cyan', usage.padEnd(width))}  ${summary}`);
      print('Tab completes, ↑ recalls a line, and Ctrl-C cancels a call.');
    },
  },
  exit: {
    summary: 'Leave (also Ctrl-D)',
    run(_, { settings }) {
      settings.exit = true;
    },
  },
};

/** The names of the same things on the command line, and other habits. */
const ALIASES = new Map(
  Object.entries({
    list: 'list_tools',
    call: 'call_tool',
    read: 'read_resource',
    prompt: 'get_prompt',
    quit: 'exit',
    '?': 'help',
  }),
);

export function verbName(typed: string): string {
  return ALIASES.get(typed) ?? typed;
}

export function findVerb(typed: string): Verb {
  const verb = Object.hasOwn(VERBS, verbName(typed)) ? VERBS[verbName(typed)] : undefined;
  if (verb) return verb;
  throw new UsageError(`There is no command ${JSON.stringify(typed)}.`, {
    hint: didYouMean(typed, Object.keys(VERBS)) ?? 'Type "help" to see the commands.',
  });
}

async function findTool(name: string | undefined, { client, options }: Context): Promise<Tool> {
  return named('tool', name, await listAll(client, 'tools/list', options));
}

function named<Item extends { name: string }>(kind: string, name: string | undefined, items: Item[]): Item {
  const found = items.find((item) => item.name === name);
  if (found) return found;
  const names = items.map((item) => item.name);
  throw new UsageError(name ? `There is no ${kind} ${JSON.stringify(name)}.` : `Name a ${kind}.`, {
    hint: (name && didYouMean(name, names)) || `list_${kind}s shows them.`,
  });
}

/** The command line's hints speak of shells, pipes and targets, and there are none here. */
async function readTyped(words: string[]): Promise<Typed> {
  const hint = 'Write key=value, key="two words" or {"key": "value"}.';
  if (words.includes('-')) throw new UsageError('"-" is not key=value or JSON.', { hint });
  return parseWords(words).catch((cause: Error) => {
    throw new UsageError(cause.message, { hint, cause });
  });
}

function show(kind: string, part: Partial<Catalog>): void {
  if (Object.values(part).flat().length === 0) print(`There are no ${kind}.`);
  printCatalog({ tools: [], resources: [], resourceTemplates: [], prompts: [], ...part });
}

function printResult(result: CallToolResult, { name, inputSchema }: Tool): void {
  const text =
    result.content.map(textOfPart).join('\n') || JSON.stringify(result.structuredContent ?? {}, null, 2);
  if (result.isError) note(`${paint('red', 'error:', process.stderr)} ${harmless(text)}`);
  else printText(text);
  if (failureOf(result)?.code !== 'invalid_arguments') return;
  note(harmless(`  ${name}(${parametersOf(inputSchema as JsonSchema).join(', ')})`));
}
