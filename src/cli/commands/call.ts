import type { CallToolResult, Tool } from '@modelcontextprotocol/server';
import type { Command } from 'commander';
import { createCall, listAll } from '../../core/calls.ts';
import { UsageError } from '../../core/errors.ts';
import { failureOf } from '../../core/outcomes.ts';
import { didYouMean } from '../../core/suggest.ts';
import { isDefaultToolchain } from '../../toolchain/targets.ts';
import { parseCommandWords, toolArguments } from '../arguments.ts';
import { noteFailure, printContent } from '../content.ts';
import { commandOn, exampleCall } from '../example.ts';
import { exitCodeOf } from '../exit.ts';
import { followJob } from '../follow-job.ts';
import { harmless, note, printJson } from '../output.ts';
import { type Session, withSession } from '../session.ts';
import { takeTargets } from '../targets.ts';

const EXAMPLES = `
Examples:
  mcpwright call create_todo title="Buy tea" tags=home tags=errand
  mcpwright call check_stock '{"product": "tea"}' --on stock.ts --json
  mcpwright call echo message=hi -- npx -y some-server`;

export function define(command: Command): void {
  command
    .argument('<tool>', 'Its name, as "mcpwright list" shows it')
    .argument('[arguments...]', 'key=value pairs, a JSON object, or - for JSON on stdin');
  takeTargets(command, '--on')
    .option('-y, --yes', 'Approve the call without asking')
    .option('--json', 'Print the whole result as JSON')
    .addHelpText('after', EXAMPLES)
    .action(async (name: string, words: string[], { yes, json }: { yes?: boolean; json?: boolean }) => {
      const typed = await parseCommandWords(words);
      await withSession(command, { approveAll: yes }, async (session) => {
        const tool = await findTool(name, session);
        const args = toolArguments(tool, typed);
        const reply = await session.request('tools/call', { name, arguments: args });
        const result = await followJob(name, reply, session);
        process.exitCode = exitCodeOf(failureOf(result));
        if (json) printJson(result);
        else if (result.isError) printFailure(result, tool, session);
        else if (result.content.length === 0 && result.structuredContent) printJson(result.structuredContent);
        else printContent(result.content);
      });
    });
}

async function findTool(name: string, { service, toolchain, callOptions, plan }: Session): Promise<Tool> {
  const { tool } = await service.locate(createCall('tools/call', { name }, callOptions));
  if (tool) return tool.definition;
  // Tool search would hide most of the names.
  const tools = await listAll(toolchain.service, 'tools/list', callOptions);
  const names = tools.map((each) => each.name);
  const hint = didYouMean(name, names) ?? `See what there is with: ${commandOn(plan.request, ['list'])}`;
  throw new UsageError(`There is no tool ${JSON.stringify(name)}.`, {
    hint: isDefaultToolchain(plan)
      ? `${hint}\nThose are the built-ins. Name another server with --on.`
      : hint,
  });
}

function printFailure(result: CallToolResult, tool: Tool, { plan }: Session): void {
  if (noteFailure(result, tool)) note(harmless(`  ${commandOn(plan.request, exampleCall(tool))}`));
  if (failureOf(result)?.code === 'approval_required') note('In a script, add --yes to approve the call.');
}
