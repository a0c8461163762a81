import type { Tool } from '@modelcontextprotocol/server';
import { type CallOptions, listAll } from '../../core/calls.ts';
import { UsageError } from '../../core/errors.ts';
import { didYouMean } from '../../core/suggest.ts';
import { parsePromptWords, promptArguments, toolArguments } from '../arguments.ts';
import { printCatalog, readCatalog } from '../catalog.ts';
import { noteFailure, printMessages, textOfPart, textOfResult } from '../content.ts';
import { note, paint, print, printJson, printText } from '../output.ts';
import { requestOnTerminal } from '../session.ts';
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

const listing = (kind: 'tools' | 'resources' | 'prompts'): Verb => ({
  summary: `Show the ${kind}`,
  run: async (_, { client, options }) => printCatalog(await readCatalog(client, options, kind), kind),
});

export const VERBS: Record<string, Verb> = {
  list_tools: listing('tools'),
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
      const params = { name: tool.name, arguments: toolArguments(tool, parsePromptWords(words)) };
      const result = await requestOnTerminal(context.client, 'tools/call', params, context.options);
      if (result.isError) noteFailure(result, tool);
      else printText(textOfResult(result));
    },
  },
  list_resources: listing('resources'),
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
  list_prompts: listing('prompts'),
  get_prompt: {
    takes: 'NAME [key=value… | {json}]',
    summary: 'Fill in a prompt',
    async run([name, ...words], { client, options }) {
      const prompt = named('prompt', name, await listAll(client, 'prompts/list', options));
      const params = { name: prompt.name, arguments: promptArguments(prompt, parsePromptWords(words)) };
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
