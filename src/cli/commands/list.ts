import type { Command } from 'commander';
import { printCatalog, readCatalog } from '../catalog.ts';
import { commandOn, exampleCall, toolToTry } from '../example.ts';
import { harmless, paint, print, printJson } from '../output.ts';
import { withSession } from '../session.ts';
import { takeTargets } from '../targets.ts';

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
      withSession(command, {}, async ({ service, callOptions, plan }) => {
        const catalog = await readCatalog(service, callOptions);
        if (json) return printJson(catalog);
        printCatalog(catalog);
        const tool = toolToTry(catalog.tools);
        if (tool) print(`${paint('bold', 'Try')}\n  ${harmless(commandOn(plan.request, exampleCall(tool)))}`);
      }),
    );
}
