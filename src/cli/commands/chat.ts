import { type Command, InvalidArgumentError, Option } from 'commander';
import { type ConversationOptions, DEFAULT_LIMITS } from '../../agent/conversation.ts';
import { readName, resolveModel } from '../../agent/model/providers.ts';
import { UsageError } from '../../core/errors.ts';
import { Chat } from '../chat/chat.ts';
import { chatOnTerminal, chatThroughPipe } from '../chat/repl.ts';
import { withSession } from '../session.ts';
import { takeTargets } from '../targets.ts';
import { hasTerminal, readStdin } from '../terminal.ts';

/** The model would answer without a server that is still starting, as on a first `npx`. */
const LIST_WAIT = '30s';

const EXAMPLES = `
Providers, and the variables that hold their keys:
  anthropic  ANTHROPIC_API_KEY     qwen      DASHSCOPE_API_KEY     ollama  none
  openai     OPENAI_API_KEY        deepseek  DEEPSEEK_API_KEY

Examples:
  mcpwright chat "现在北京时间是多少" --model anthropic/MODEL
  mcpwright chat --model qwen/MODEL --on mcp.json
  mcpwright chat "Sum up @todos://stats" --model openai/MODEL --base-url http://localhost:8080/v1`;

interface Options extends Pick<ConversationOptions, keyof typeof DEFAULT_LIMITS | 'instructions'> {
  model?: string;
  baseUrl?: string;
  maxOutputTokens?: number;
  yes?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  const { maxSteps, maxTokens, contextTokens } = DEFAULT_LIMITS;
  command
    .argument('[message...]', 'What to ask, or - to read it from stdin; without one, a chat starts')
    .addOption(new Option('-m, --model <provider/model>', 'The model to use').env('MCPWRIGHT_MODEL'))
    .option('--base-url <url>', "The API's address, in place of the provider's own");
  takeTargets(command, '--on')
    .option('--instructions <text>', 'Add this to the system prompt')
    .option('--max-steps <n>', 'Requests to the model for one message', readCount, maxSteps)
    .option('--max-tokens <n>', 'The token budget of one message, in and out', readCount, maxTokens)
    .option(
      '--context-tokens <n>',
      `Trim the history to keep a request within this (default: ${contextTokens})`,
      readCount,
    )
    .option('--max-output-tokens <n>', "The length of one reply (default: the model's limit)", readCount)
    .option('-y, --yes', 'Approve every call without asking')
    .option('--json', 'Print events as JSON Lines')
    .addHelpText('after', EXAMPLES)
    .action((words: string[], options: Options) => run(command, words, options));
}

async function run(command: Command, words: string[], { model: name, ...options }: Options): Promise<void> {
  if (!name) {
    throw new UsageError('No model is named.', {
      hint: 'Add --model PROVIDER/MODEL, or set MCPWRIGHT_MODEL. Add --help to see the providers.',
    });
  }
  readName(name);
  const typed = words.join(' ');
  const piped = typed === '-' ? await readStdin() : undefined;
  if (words.length > 0 && (piped ?? typed).trim() === '') throw new UsageError('The message is empty.');

  const isInteractive = words.length === 0 && hasTerminal();
  let chat: Chat | undefined;
  const onInterrupt = (): boolean => isInteractive && chat?.cancelTurn() === true;
  await withSession(
    command,
    { approveAll: options.yes, listWait: LIST_WAIT, onInterrupt },
    async (session) => {
      // Only now is the `.env` beside a config in effect.
      const model = resolveModel({ ...options, model: name });
      if (model.apiKey) session.runtime.redactor.addSecret(model.apiKey);
      chat = new Chat(session, model, options);
      // A piped document is data: an @ or a / in it means nothing.
      if (piped !== undefined) process.exitCode = await chat.send(piped);
      else if (typed) process.exitCode = await chat.handle(typed);
      else if (isInteractive) await chatOnTerminal(chat, name, session.callOptions.signal);
      else process.exitCode = await chatThroughPipe(chat, session.callOptions.signal);
    },
  );
}

function readCount(typed: string): number {
  const [, digits, unit = ''] = /^(\d+)([km]?)$/.exec(typed.toLowerCase()) ?? [];
  const count = Number(digits) * ({ k: 1e3, m: 1e6 }[unit] ?? 1);
  if (Number.isSafeInteger(count) && count > 0) return count;
  throw new InvalidArgumentError('Give a whole number from 1, such as 30 or 200k.');
}
