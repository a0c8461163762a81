import type { Command } from 'commander';
import type { EntryStatus } from '../../gateway/index.ts';
import { printCatalog, readCatalog } from '../catalog.ts';
import { commandOn, exampleCall, toolToTry } from '../example.ts';
import { EXIT } from '../exit.ts';
import { harmless, paint, print, printJson, printTable } from '../output.ts';
import { type Session, withSession } from '../session.ts';
import { takeTargets } from '../targets.ts';

/** Longer than a host is kept waiting, since this list cannot be corrected afterwards. */
const LIST_WAIT = '8s';

const EXAMPLES = `
Examples:
  mcpwright list stock.ts
  mcpwright list https://mcp.example.com/mcp --header "Authorization: Bearer abc123"
  mcpwright list --json -- npx -y some-server`;

export function define(command: Command): void {
  takeTargets(command)
    .option('--json', 'Print the whole definitions as JSON')
    .addHelpText('after', EXAMPLES)
    .action((_targets: string[], { json }: { json?: boolean }) =>
      // A search stands in for a long list only for a model's sake.
      withSession(command, { listWait: LIST_WAIT, toolSearch: { enabled: false } }, (session) =>
        list(session, json),
      ),
    );
}

async function list(
  { service, callOptions, plan, toolchain, runtime }: Session,
  json = false,
): Promise<void> {
  const catalog = await readCatalog(service, callOptions);
  const servers = runtime.redactor.json(toolchain.status());
  if (servers.length > 0 && servers.every(({ state }) => state === 'failed'))
    process.exitCode = EXIT.unreachable;
  if (json) return printJson({ ...catalog, servers });

  printCatalog(catalog);
  if (servers.length > 1 || servers[0]?.protocol || servers[0]?.error) printServers(servers);
  const tool = toolToTry(catalog.tools);
  if (tool) print(`${paint('bold', 'Try')}\n  ${harmless(commandOn(plan.request, exampleCall(tool)))}`);
  else print('There are no tools.');
}

function printServers(servers: EntryStatus[]): void {
  const states = {
    idle: 'idle (starts on first use)',
    starting: 'still starting',
    running: 'running',
    failed: 'failed',
  };
  const rows = servers.map(({ name, state, protocol = '-' }) => [name, states[state], protocol]);
  printTable(['Server', 'State', 'Protocol'], rows);
  for (const { name, error } of servers) {
    if (error) print(`\n${paint('red', harmless(`${name}:`))} ${harmless(error).replaceAll('\n', '\n  ')}`);
  }
  print();
}
