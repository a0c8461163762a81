import type { Command } from 'commander';
import { listAll } from '../../core/calls.ts';
import { parseCommandWords, promptArguments } from '../arguments.ts';
import { printMessages } from '../content.ts';
import { printJson } from '../output.ts';
import { withSession } from '../session.ts';
import { takeTargets } from '../targets.ts';

const EXAMPLES = `
Examples:
  mcpwright prompt daily_review
  mcpwright prompt project-status project=shop --on system`;

export function define(command: Command): void {
  command
    .argument('<name>', 'As "mcpwright list" shows it')
    .argument('[arguments...]', 'key=value pairs, a JSON object, or - for JSON on stdin');
  takeTargets(command, '--on')
    .option('--json', 'Print the whole result as JSON')
    .addHelpText('after', EXAMPLES)
    .action(async (name: string, words: string[], { json }: { json?: boolean }) => {
      const typed = await parseCommandWords(words);
      await withSession(command, {}, async ({ service, callOptions, request }) => {
        const prompt = (await listAll(service, 'prompts/list', callOptions)).find(
          (each) => each.name === name,
        );
        const result = await request('prompts/get', {
          name,
          arguments: prompt && promptArguments(prompt, typed),
        });
        if (json) printJson(result);
        else printMessages(result);
      });
    });
}
