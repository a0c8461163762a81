import { Command } from 'commander';
import { wordsOf } from './pages.ts';

/** The real definition of a command, which parses its arguments and then does nothing. */
export async function definitionOf(name: string) {
  const program = new Command('mcpwright')
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ writeErr() {} });
  const command = program.command(name);
  (await import(`../../src/cli/commands/${name}.ts`)).define(command);
  const all = [command, ...command.commands];
  for (const each of all) each.action(() => {});
  return { program, flags: all.flatMap(({ options }) => options.map(({ long }) => long)) };
}

/** Throws if the line runs mcpwright with a command, an option or arguments that it does not take. */
export async function checkOptions(line: string) {
  const words = wordsOf(line);
  const start = words.findIndex(
    (word, index) =>
      word.endsWith('dist/cli.js') || (word === 'mcpwright' && /^(npx)?$/.test(words[index - 1] ?? '')),
  );
  if (start < 0) return;
  // A process manager's own options come first, up to "--".
  const args = words.slice(words[0] === 'pm2' ? words.indexOf('--') + 1 : start + 1);
  const { program } = await definitionOf(args[0]);
  await program.parseAsync(args, { from: 'user' });
}
