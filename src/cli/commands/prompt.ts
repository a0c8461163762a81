import type { GetPromptResult, Prompt } from '@modelcontextprotocol/server';
import type { Command } from 'commander';
import { listAll } from '../../core/calls.ts';
import { UsageError } from '../../core/errors.ts';
import { parseWords, readArguments, type Typed } from '../arguments.ts';
import { printContent, textOfPart } from '../content.ts';
import { harmless, paint, print, printJson, printText } from '../output.ts';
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
      const typed = await parseWords(words);
      await withSession(command, {}, async ({ service, callOptions, request }) => {
        const prompt = (await listAll(service, 'prompts/list', callOptions)).find(
          (each) => each.name === name,
        );
        const result = await request('prompts/get', {
          name,
          arguments: prompt && argumentsFor(prompt, typed),
        });
        if (json) printJson(result);
        else printMessages(result);
      });
    });
}

/** A prompt's arguments are all text. */
export function argumentsFor(
  { name, arguments: declared = [] }: Prompt,
  typed: Typed,
): Record<string, string> {
  const properties = Object.fromEntries(declared.map((each) => [each.name, {}]));
  const given = Object.entries(readArguments(typed, { properties })).filter(([, value]) => value !== null);
  const missing = declared.filter((each) => each.required && !given.some(([key]) => key === each.name));
  if (missing.length > 0) {
    throw new UsageError(`The prompt "${name}" needs more arguments.`, {
      hint: `Add ${missing.map((each) => `${each.name}=…`).join(' ')}`,
    });
  }
  return Object.fromEntries(
    given.map(([key, value]) => [key, typeof value === 'string' ? value : JSON.stringify(value)]),
  );
}

/** A prompt that is only the user's words comes out bare, ready to pipe into a model. */
export function printMessages({ messages }: GetPromptResult): void {
  const isConversation = messages.some(({ role }) => role !== 'user');
  for (const [index, { role, content }] of messages.entries()) {
    if (index > 0) print();
    if (isConversation) print(paint('bold', `${harmless(role)}:`));
    if (messages.length === 1) printContent([content]);
    else printText(textOfPart(content));
  }
}
