import type { Command } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { commandLine } from '../../core/quote.ts';
import { checkFile } from '../../doctor/host.ts';
import { tryOut } from '../../doctor/try-out.ts';
import { ConfigFile, formatOf } from '../../hosts/config-file.ts';
import { findHost, type Host } from '../../hosts/hosts.ts';
import { addEntry, entryFor, nameFor } from '../../hosts/install.ts';
import { lastingLauncher } from '../../hosts/launcher.ts';
import { noteUse } from '../../hosts/leftovers.ts';
import { locationOf, type Scope } from '../../hosts/locations.ts';
import { serveCommandOf } from '../../hosts/serve-command.ts';
import type { Runtime } from '../../toolchain/runtime.ts';
import { count, printFinding, printReport, withScratchRuntime } from '../diagnosis.ts';
import { EXIT } from '../exit.ts';
import { HOST_HELP, scopeOption } from '../host-options.ts';
import { harmless, note, printJson, printLines, printText } from '../output.ts';
import { planOf, takeTargets } from '../targets.ts';

interface Options {
  scope: Scope;
  name?: string;
  env?: string[];
  readOnly?: boolean;
  print?: boolean;
  force?: boolean;
  check: boolean;
  json?: boolean;
}

const EXAMPLES = `
Examples:
  mcpwright install claude-desktop                  The default toolchain, for this folder
  mcpwright install cursor src/server.ts --scope project --env API_KEY
  mcpwright install codex --name files -- npx -y some-server`;

export function define(command: Command): void {
  takeTargets(command.argument('<host>', HOST_HELP))
    .addOption(scopeOption('For all your projects, or for this folder').default('user'))
    .option('--name <name>', "The entry's name (default: a lone target's own, or mcpwright)")
    .option(
      '-e, --env <NAME[=value]>',
      'A variable for the server; may be repeated',
      (pair, pairs: string[] = []) => [...pairs, pair],
    )
    .option('--read-only', 'Offer only the tools that change nothing')
    .option('--print', 'Print the entry to paste, and leave the file alone')
    .option('--force', 'Replace another entry of the same name')
    .option('--no-check', 'Do not start the server first')
    .option('--json', 'Print JSON')
    .addHelpText('after', EXAMPLES)
    .action((host: string, _targets: string[], options: Options) =>
      withScratchRuntime((runtime) => install(command, findHost(host), options, runtime)),
    );
}

async function install(command: Command, host: Host, options: Options, runtime: Runtime): Promise<void> {
  const { scope, force } = options;
  const location = locationOf(host, scope);
  const given = Object.fromEntries((options.env ?? []).map(readVariable));
  Object.assign(process.env, given); // A config may refer to them.
  const plan = await planOf(command);
  for (const secret of plan.secrets) runtime.redactor.addSecret(secret);
  const name = nameFor(host, plan, options.name);
  const serve = await serveCommandOf(plan, given, runtime);
  serve.fromShell.push(...(options.env ?? []).filter((pair) => !pair.includes('=')));
  if (options.readOnly) serve.args.unshift('--read-only');
  const launcher = lastingLauncher();
  const { entry, notes } = entryFor(host, scope, launcher, serve);
  // A file that cannot take the entry is found out before the wait.
  if (options.check && !options.print) addEntry(new ConfigFile(location), name, entry, force);

  const report = options.check
    ? await tryOut({ name, host, scope, plan, launcher, serve }, runtime)
    : undefined;
  if (report && !report.ok) {
    process.exitCode = EXIT.failed;
    if (options.json) return printJson({ result: 'failed', ...report });
    printReport(report, note);
    return note(
      '\nThe server does not work, so nothing was installed. Add --no-check to install it all the same.',
    );
  }
  const named = [...launcher, ...serve.args];
  if (options.print) {
    noteUse(named);
    if (options.json) printJson({ [host.key]: { [name]: entry } });
    else printText(formatOf(location.file).set('', [host.key, name], entry));
    for (const line of [`Merge this into ${location.file}`, ...notes, host.restart]) note(harmless(line));
    return;
  }

  // The host may have written to its file meanwhile.
  const file = new ConfigFile(location);
  const result = addEntry(file, name, entry, force);
  const backup = file.save();
  noteUse(named, location.file);
  for (const finding of checkFile(host, file)) printFinding(finding, '', note);
  if (options.json)
    return printJson({ result, name, file: location.file, backup, notes, restart: host.restart });
  const tools = report?.servers[0]?.tools;
  const verbs = { added: 'Added', updated: 'Updated', replaced: 'Replaced', unchanged: 'Already installed:' };
  printLines(
    `${verbs[result]} "${name}" in ${location.file}`,
    `  It runs: ${runtime.redactor.text(commandLine(['mcpwright', 'serve', ...serve.args]))}`,
    tools !== undefined && `  It starts, and offers ${count(tools, 'tool')}.`,
    backup && `  Backup: ${backup}`,
    ...notes,
    result !== 'unchanged' && host.restart,
  );
}

function readVariable(pair: string): [name: string, value: string] {
  const [, name, written] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(pair) ?? [];
  if (!name) throw new UsageError('--env takes NAME=value, or the NAME of a variable that is set here.');
  const value = written ?? process.env[name];
  if (value !== undefined) return [name, value];
  throw new UsageError(`${name} is not set here.`, { hint: `Set it, or write --env ${name}=value.` });
}
