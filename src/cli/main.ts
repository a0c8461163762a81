#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { UsageError } from '../core/errors.ts';
import { didYouMean } from '../core/suggest.ts';
import { VERSION } from '../core/version.ts';
import { EXIT, exitWhenFlushed, ignoreClosedPipes } from './exit.ts';

/** Each has a file in `commands/`, and only the chosen one is loaded. */
const COMMANDS: Record<string, string> = {
  serve: 'Serve tools to a host, on stdio or HTTP',
  list: 'Show tools, resources and prompts',
  call: 'Call one tool',
  read: 'Read one resource',
  prompt: 'Fill in one prompt',
  chat: 'Let a model use the tools',
  new: 'Start a server project',
  dev: 'Serve with reload on save, and try tools by hand',
  docs: "Write a server's reference into its README",
  pack: 'Bundle a server for npm and for Claude Desktop',
  doctor: 'Start each server and name what is wrong',
  install: "Add a server to a host's config",
  uninstall: "Remove a server from a host's config",
  import: "Copy a host's servers into mcpwright.json",
  approve: 'Review calls that wait for approval',
  audit: 'Show what was called, by whom, and how it went',
  keys: 'Create, list and revoke API keys',
  login: 'Sign in to a server that uses OAuth',
  store: 'Move a store to PostgreSQL',
  console: 'Open the web page for approvals and activity',
  todo: 'Import and export todos',
};

const EXAMPLES = `
Examples:
  mcpwright list                         What the default toolchain offers
  mcpwright call get_current_time timezone=Asia/Shanghai
  mcpwright serve stock.ts               Serve a server that you wrote
  mcpwright serve mcp.json --http 3000   Serve all the servers of a config
  mcpwright list -- npx -y some-server   Look into somebody else's server

Run "mcpwright <command> --help" for a command's options.`;

async function run(argv: string[]): Promise<void> {
  const program = new Command('mcpwright')
    .description('Write MCP servers, join them behind one endpoint, and guard every call.')
    .version(VERSION, '-v, --version', 'Show the version')
    .helpOption('-h, --help', 'Show this help')
    .helpCommand('help [command]', "Show a command's help")
    .addHelpText('after', EXAMPLES)
    .showHelpAfterError('Add --help to see how the command is used.')
    .enablePositionalOptions()
    .exitOverride();

  const chosen = argv[0] === 'help' ? argv[1] : argv[0];
  if (chosen !== undefined && !chosen.startsWith('-') && !Object.hasOwn(COMMANDS, chosen)) {
    throw new UsageError(`There is no command ${JSON.stringify(chosen)}.`, {
      hint: didYouMean(chosen, Object.keys(COMMANDS)) ?? 'Run "mcpwright --help" to see the commands.',
    });
  }
  for (const [name, summary] of Object.entries(COMMANDS)) {
    // All of them are needed only for the help.
    if (name !== chosen && Object.hasOwn(COMMANDS, chosen ?? '')) continue;
    const command = program.command(name).summary(summary).description(`${summary}.`);
    if (name === chosen) (await import(`./commands/${name}.ts`)).define(command);
  }
  await program.parseAsync(argv.length > 0 ? argv : ['--help'], { from: 'user' });
}

ignoreClosedPipes();
try {
  await run(process.argv.slice(2));
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.success : EXIT.usage;
  else process.exitCode = (await import('./report.ts')).reportError(error);
}
// A command is over when its action returns, whatever timers a user's module has left running.
await exitWhenFlushed();
