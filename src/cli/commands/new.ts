import { existsSync, lstatSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { Command } from 'commander';
import spawn from 'cross-spawn';
import { ToolError, UsageError } from '../../core/errors.ts';
import { ownFolder } from '../../core/own-package.ts';
import { commandLine } from '../../core/quote.ts';
import { shortPath } from '../../toolchain/paths.ts';
import { EXIT } from '../exit.ts';
import { hasTypeDeclarations } from '../new/dependency.ts';
import { packageNameFrom, problemWithName } from '../new/names.ts';
import { type Answers, scaffold } from '../new/scaffold.ts';
import { harmless, note, noteWarning, paint, print, tint } from '../output.ts';
import { writeFiles } from '../pack/files.ts';
import { askLine, hasTerminal, readYesOrNo } from '../terminal.ts';

interface Options extends Partial<Answers> {
  yes?: boolean;
  install: boolean;
}

type Choices = Answers & { install: boolean };

const EXAMPLES = `
Examples:
  mcpwright new stock
  mcpwright new stock --yes --name @acme/stock-mcp`;

export function define(command: Command): void {
  command
    .argument('<dir>', 'The folder for the project. No file in it is overwritten')
    .option('--name <name>', "The package's name (default: the folder's)")
    .option('--description <text>', 'One line on what the server does')
    .option('-y, --yes', 'Take the defaults without asking')
    .option('--no-install', 'Do not run "npm install"')
    .addHelpText('after', EXAMPLES)
    .action(run);
}

async function run(dir: string, options: Options): Promise<void> {
  const folder = resolve(dir);
  const { name = packageNameFrom(basename(folder)), description = 'An MCP server.', install } = options;
  const problem = problemWithName(name);
  if (problem) throw new UsageError(problem, { hint: `Try --name ${packageNameFrom(name)}` });
  // The likeliest clash is found before any question.
  checkIsFree(folder, ['package.json']);
  const defaults = { name, description, install };
  const choices = options.yes || !hasTerminal() ? defaults : await ask(defaults, options);
  if (!choices) {
    note('Nothing was created.');
    process.exitCode = EXIT.interrupted;
    return;
  }

  const files = await scaffold(choices);
  checkIsFree(folder, [...files.keys()]);
  writeFiles(folder, files);
  print(harmless(`Created ${choices.name} in ${shortPath(folder)}.`));
  if (!hasTypeDeclarations()) {
    noteWarning(
      `This mcpwright has no type declarations, so the project will not type-check. Run "npm run build" in ${ownFolder()}, then create it again.`,
    );
  }
  if (choices.install) installIn(folder);
  const steps = [
    folder !== process.cwd() && commandLine(['cd', shortPath(folder)]),
    !choices.install && 'npm install',
    'npm test',
    'npm run dev',
  ];
  print(`\n${paint('bold', 'Next')}`);
  for (const step of steps) if (step) print(`  ${harmless(step)}`);
}

/** `undefined` when the person gives up. What an option has settled is not asked. */
async function ask(defaults: Choices, given: Options): Promise<Choices | undefined> {
  const yesOrNo = (typed: string): string | undefined =>
    readYesOrNo(typed) === undefined ? 'Type y or n.' : undefined;
  const name = given.name ?? (await askUntilValid('Package name', defaults.name, problemWithName));
  const description =
    name && (given.description ?? (await askUntilValid('Description', defaults.description)));
  if (name === undefined || description === undefined) return undefined;
  const install = given.install ? await askUntilValid('Run "npm install" now?', 'yes', yesOrNo) : 'no';
  return install === undefined ? undefined : { name, description, install: readYesOrNo(install) === true };
}

async function askUntilValid(
  question: string,
  fallback: string,
  problemWith?: (typed: string) => string | undefined,
): Promise<string | undefined> {
  for (;;) {
    const typed = await askLine(`${question} (${fallback}): `);
    if (typed === undefined) return undefined;
    const answer = typed.trim() || fallback;
    const problem = problemWith?.(answer);
    if (!problem) return answer;
    note(`  ${tint('red', harmless(problem))}`);
  }
}

function checkIsFree(folder: string, paths: string[]): void {
  const hint = 'Name a new or empty folder.';
  if (existsSync(folder) && !statSync(folder).isDirectory())
    throw new UsageError(`${shortPath(folder)} is a file.`, { hint });
  const inTheWay = paths.flatMap((path) => {
    const steps = path.split('/');
    // A link counts too, since writing through it would change what it leads to.
    const taken = steps
      .map((_, index) => steps.slice(0, index + 1).join('/'))
      .find((start) => {
        const stats = lstatSync(join(folder, start), { throwIfNoEntry: false });
        return stats && (start === path || !stats.isDirectory());
      });
    return taken ?? [];
  });
  if (inTheWay.length === 0) return;
  throw new UsageError(
    `${shortPath(folder)} already has ${[...new Set(inTheWay)].join(', ')}. Nothing was written.`,
    { hint },
  );
}

function installIn(folder: string): void {
  note('Installing…');
  const args = ['install', '--include=dev', '--no-audit', '--no-fund'];
  const { status, error } = spawn.sync('npm', args, { cwd: folder, stdio: ['ignore', 2, 2] });
  if (status === 0) return;
  throw new ToolError(error ? 'npm could not be started.' : '"npm install" failed.', {
    hint: `The project is there. Run "npm install" in ${shortPath(folder)} once the cause is gone.`,
  });
}
