import { type Command, Option } from 'commander';
import { ToolError, UsageError } from '../../core/errors.ts';
import { decideApproval, type PendingApproval, pendingApprovals } from '../../guards/approval/pending.ts';
import { rememberedApprovals, withdrawApprovals } from '../../guards/approval/remembered.ts';
import { describeCall } from '../../guards/approval/subject.ts';
import type { Store } from '../../store/store.ts';
import { EXIT } from '../exit.ts';
import { harmless, note, print, printJson, printTable, tint } from '../output.ts';
import { askLine, hasTerminal, readYesOrNo } from '../terminal.ts';
import { takeStore, withStore } from '../with-store.ts';

interface Options {
  always?: boolean;
  list?: boolean;
  json?: boolean;
  forget?: string;
  caller?: string;
}

export function define(command: Command): void {
  takeStore(command)
    .argument('[id]', 'The id from the refusal; without one, everything that waits')
    .option('--always', 'Also allow all later calls of that tool by that caller')
    .addOption(new Option('--list', 'Show what waits and what is always allowed').conflicts('always'))
    .addOption(new Option('--json', 'Print that list as JSON').implies({ list: true }).conflicts('always'))
    .addOption(new Option('--forget <tool>', 'Stop always allowing a tool').conflicts(['always', 'list']))
    .option('--caller <id>', 'With --forget: only for this caller')
    .action((id: string | undefined, options: Options) => {
      if (options.caller !== undefined && options.forget === undefined) {
        throw new UsageError('--caller goes with --forget.');
      }
      if (options.forget === undefined && !options.list && !hasTerminal()) {
        throw new UsageError('Approving takes a person at a terminal, and there is none here.', {
          hint: 'Nothing was approved. The user must run this command in a terminal of their own.',
        });
      }
      return withStore(command, (store) => {
        if (options.forget !== undefined) return forget(store, options.forget, options.caller);
        return options.list ? list(store, id, options.json) : review(store, id, options.always);
      });
    });
}

async function waiting(store: Store, id: string | undefined): Promise<PendingApproval[]> {
  const all = await pendingApprovals(store);
  if (id === undefined) return all;
  // An id is often copied from a chat together with the punctuation around it.
  const wanted = id.toLowerCase().replace(/^\W+|\W+$/g, '');
  const found = all.filter((each) => each.id === wanted);
  if (found.length > 0) return found;
  throw new ToolError(
    `No call with the id ${JSON.stringify(id)} is waiting: it has expired or was decided.`,
    {
      hint: 'Have the call made again for a new id. If the server has its own MCPWRIGHT_HOME or store, set the same here, or pass --config.',
    },
  );
}

async function review(store: Store, id: string | undefined, always: boolean | undefined): Promise<void> {
  const requests = await waiting(store, id);
  if (requests.length === 0) note('No call is waiting for approval.');
  for (const request of requests) {
    note(tint('bold', `\nRequest ${request.id}, made ${request.createdAt.toLocaleString()}`));
    note(`${describeCall(request)}\n`);
    const question = always
      ? `Allow this and every later call of ${harmless(request.tool)} by this caller, with any arguments?`
      : 'Allow this one call?';
    const typed = await askLine(`${question} [y/n] `);
    const isYes = readYesOrNo(typed ?? '');
    if (id !== undefined && !isYes) process.exitCode = EXIT.failed;
    if (isYes === undefined) note('Not decided; it is still waiting.');
    else if (await decideApproval(store, request.id, isYes ? (always ? 'always' : 'approve') : 'deny')) {
      note(isYes ? 'Approved. Tell the assistant to make the same call again.' : 'Denied.');
    } else {
      note('Too late: it has expired or was decided elsewhere. Have the call made again.');
      process.exitCode = EXIT.failed;
    }
    if (typed === undefined) return;
  }
}

async function list(store: Store, id: string | undefined, asJson: boolean | undefined): Promise<void> {
  const pending = await waiting(store, id);
  const remembered = await rememberedApprovals(store);
  if (asJson) return printJson({ pending, remembered });
  if (pending.length === 0) print('No call is waiting for approval.');
  else {
    printTable(
      ['WAITING', 'TOOL', 'SERVER', 'CALLER', 'EXPIRES'],
      pending.map((each) => [each.id, each.tool, each.server, each.caller, each.expiresAt.toLocaleString()]),
    );
  }
  if (remembered.length === 0) return;
  print();
  printTable(
    ['ALWAYS ALLOWED', 'SERVER', 'CALLER', 'SINCE'],
    remembered.map((each) => [each.tool, each.server, each.caller, each.createdAt.toLocaleString()]),
  );
}

async function forget(store: Store, tool: string, caller: string | undefined): Promise<void> {
  if ((await withdrawApprovals(store, { tool, ...(caller !== undefined && { caller }) })) === 0) {
    throw new ToolError(
      `No approval of ${JSON.stringify(tool)} is remembered${caller ? ' for that caller' : ''}.`,
      {
        hint: 'Run "mcpwright approve --list" to see what is.',
      },
    );
  }
  note(`${harmless(tool)} needs approval again.`);
}
