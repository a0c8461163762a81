import type { Command } from 'commander';
import { UsageError } from '../core/errors.ts';
import { agreementTo } from '../toolchain/agreement.ts';
import type { Plan } from '../toolchain/plan.ts';
import { resolveTargets } from '../toolchain/targets.ts';
import { hasTerminal } from './terminal.ts';

interface TargetOptions {
  on?: string[];
  header?: string[];
  root?: string;
  profile?: string;
  /** The words after `--`. */
  serverCommand?: string[];
}

const TARGETS_HELP = `
A target is one of:
  todo                  a built-in: todo, time, system, workspace, git, weather
  stock.ts              a module whose default export is a server
  mcp.json              a config file, also one from Claude Desktop, Cursor or VS Code
  https://host/mcp      a running server
  -- command args…      a server to start (put it last)
With none: mcpwright.json in this folder, or else the default toolchain.`;

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Declares targets, as the last argument or as `--on`, with the options that go with them. */
export function takeTargets(command: Command, as: 'arguments' | '--on' = 'arguments'): Command {
  if (as === 'arguments') command.argument('[target...]', 'What to run (see below)');
  else command.option('--on <target>', 'Where to look (see below); may be repeated', collect);

  // Commander would mix the words after `--` with the arguments before it.
  const parseOptions = command.parseOptions.bind(command);
  command.parseOptions = (words) => {
    const end = words.indexOf('--');
    if (end === -1) return parseOptions(words);
    command.setOptionValue('serverCommand', words.slice(end + 1));
    // `--on -- command` means the same as `-- command`.
    return parseOptions(words.slice(0, words[end - 1] === '--on' ? end - 1 : end));
  };
  return command
    .option('--profile <name>', "Use only this profile's servers")
    .option('--root <folder>', 'The folder that workspace and git work in (also WORKSPACE)')
    .option('-H, --header <header>', 'Send "Name: value" to a URL target; may be repeated', collect)
    .addHelpText('after', TARGETS_HELP);
}

/** Resolves the targets of a command that was declared with `takeTargets`. Call it in the action. */
export async function planOf(command: Command): Promise<Plan> {
  const { on = [], header = [], root, profile, serverCommand } = command.opts<TargetOptions>();
  const position = command.registeredArguments.findIndex((argument) => argument.name() === 'target');
  const plan = await resolveTargets({
    targets: position === -1 ? on : command.processedArgs[position],
    command: serverCommand,
    root,
    profile,
    headers: Object.fromEntries(header.map(readHeader)),
  });
  if (plan.found && hasTerminal() && agreementTo(plan.found) !== 'given') {
    await (await import('./agree.ts')).askToAgree(plan, plan.found);
  }
  return plan;
}

function readHeader(header: string): [name: string, value: string] {
  const [, name, value] = /^\s*([\w!#$%&'*+.^`|~-]+)\s*[:=]\s*([\t -~]*)$/.exec(header) ?? [];
  if (name && value !== undefined) return [name, value];
  throw new UsageError('A --header is a name, a colon and a value, all in plain ASCII.', {
    hint: 'For example --header "Authorization: Bearer abc123".',
  });
}
