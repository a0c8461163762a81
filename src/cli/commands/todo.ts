import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { type Command, Option } from 'commander';
import { LOCAL_CALLER } from '../../core/calls.ts';
import { messageOf, ToolError, UsageError } from '../../core/errors.ts';
import { MiB } from '../../core/limits.ts';
import { findZone } from '../../servers/time/zones.ts';
import {
  exportTodos,
  type Format,
  type ImportReport,
  importTodos,
} from '../../servers/todo/files/interchange.ts';
import { TodoList } from '../../servers/todo/list.ts';
import { harmless, note, print, printJson, printText } from '../output.ts';
import { takeStore, withStore } from '../with-store.ts';

interface Options {
  format?: Format;
  caller: string;
  timezone?: string;
  json?: boolean;
}

const MAX_FILE_BYTES = 128 * MiB;
const MAX_NAMED = 10;

const EXAMPLES = `
Examples:
  mcpwright todo import todo.txt
  mcpwright todo import todos.json --caller key:alice
  mcpwright todo export backup.json
  mcpwright todo export --format txt`;

export function define(command: Command): void {
  command.addHelpText('after', EXAMPLES);
  const subcommand = (usage: string, description: string): Command =>
    takeStore(command.command(usage))
      .description(description)
      .addOption(new Option('--format <format>', "By default from the file's name").choices(['json', 'txt']))
      .option('--caller <id>', 'Whose list; that of an API key is key:NAME', LOCAL_CALLER.id)
      .option('--timezone <zone>', "The zone of dates in the file; by default this machine's")
      .option('--json', 'Print JSON');

  subcommand(
    'import <file>',
    'Add the todos of a todo.txt or todos.json file, all or none ("-" reads stdin)',
  ).action(async (file: string, options: Options, self: Command) => {
    const named = options.format ?? formatOf(file);
    const text = await readText(file);
    // A todo.txt line may well start with "[urgent]".
    const format = options.format ?? (/^\s*(\[\s*(\{|\]\s*$)|\{\s*")/.test(text) ? 'json' : (named ?? 'txt'));
    await withList(self, async (list) => {
      const report = await importTodos(list, text, format);
      if (options.json) printJson(report);
      else printReport(report);
    });
  });

  subcommand('export [file]', 'Write the todos as JSON or todo.txt, to a new file or to stdout').action(
    (file: string = '-', options: Options, self: Command) =>
      withList(self, async (list) => {
        const format = options.json ? 'json' : (options.format ?? formatOf(file) ?? 'json');
        const text = await exportTodos(list, format);
        if (file !== '-') await writeNew(file, text);
        else if (text) printText(text);
      }),
  );
}

function withList(command: Command, use: (list: TodoList) => Promise<void>): Promise<void> {
  const { caller, timezone } = command.opts<Options>();
  return withStore(command, async (store) => use(await TodoList.open(store, caller, findZone(timezone))));
}

function formatOf(file: string): Format | undefined {
  const extension = extname(file).slice(1).toLowerCase();
  if (extension === 'json' || extension === 'txt') return extension;
  if (extension === '') return undefined;
  throw new UsageError(`The format of ${file} cannot be told from its name.`, {
    hint: 'If it is JSON or todo.txt, add --format json or --format txt.',
  });
}

async function readText(file: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of file === '-' ? process.stdin : createReadStream(file)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_FILE_BYTES) throw new Error(`it is larger than ${MAX_FILE_BYTES / MiB} MiB`);
    }
  } catch (cause) {
    throw new UsageError(`${file} cannot be read: ${messageOf(cause)}.`, { cause });
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch (cause) {
    throw new ToolError(`${file} is not UTF-8 text.`, {
      hint: 'Save it as UTF-8 and import it again.',
      cause,
    });
  }
}

async function writeNew(file: string, text: string): Promise<void> {
  try {
    await writeFile(file, text, { flag: 'wx', mode: 0o600 });
  } catch (cause) {
    throw new UsageError(`${file} cannot be written: ${messageOf(cause)}.`, {
      hint: 'Name a new file in a folder that exists; an export never overwrites.',
      cause,
    });
  }
  note(harmless(`Wrote ${file}.`));
}

function printReport({ added, completed, alreadyPresent, deleted, differing }: ImportReport): void {
  const some = (names: string[]): string =>
    names.slice(0, MAX_NAMED).join(', ') +
    (names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : '');
  print(`Imported ${added} ${added === 1 ? 'todo' : 'todos'}.`);
  if (completed > 0) print(`Marked as done: ${completed}.`);
  if (alreadyPresent > 0) print(`Already in the list: ${alreadyPresent}.`);
  if (deleted.length > 0)
    print(`Deleted here, and left so (restore_todo brings one back): ${some(deleted)}.`);
  if (differing.length > 0) {
    const places = differing.map(({ line, id }) => `line ${line} (todo ${id})`);
    print(`Different in the file, and left as they are in the list: ${some(places)}.`);
  }
}
