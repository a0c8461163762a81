import type { Command } from 'commander';
import { printContent } from '../content.ts';
import { printJson } from '../output.ts';
import { withSession } from '../session.ts';
import { takeTargets } from '../targets.ts';

const EXAMPLES = `
Examples:
  mcpwright read todos://stats
  mcpwright read shop://logo --on stock.ts > logo.png`;

export function define(command: Command): void {
  command.argument('<uri>', 'As "mcpwright list" shows it, with any {variable} filled in');
  takeTargets(command, '--on')
    .option('--json', 'Print the whole result as JSON')
    .addHelpText('after', EXAMPLES)
    .action((uri: string, { json }: { json?: boolean }) =>
      withSession(command, {}, async ({ request }) => {
        const result = await request('resources/read', { uri });
        if (json) printJson(result);
        else printContent(result.contents);
      }),
    );
}
