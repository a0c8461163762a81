import type { Command } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { didYouMean } from '../../core/suggest.ts';
import { requireAgreement } from '../../toolchain/agreement.ts';
import { login } from '../../wire/remote/login.ts';
import type { UrlTarget } from '../../wire/remote/target.ts';
import { openInBrowser } from '../browser.ts';
import { harmless, note, print, printJson } from '../output.ts';
import { planOf } from '../targets.ts';
import { askLine, hasTerminal } from '../terminal.ts';

const EXAMPLES = `
Examples:
  mcpwright login docs                    an entry of mcpwright.json in this folder
  mcpwright login docs --on mcp.json      an entry of another config
  mcpwright login https://example.com/mcp`;

export function define(command: Command): void {
  command
    .argument('<server>', "An entry's key, or a URL")
    .option('--on <config>', 'The config that has the entry; by default mcpwright.json here', (file) => [
      file,
    ])
    .option('--no-browser', 'Only print the address of the sign-in page')
    .option('--json', 'Print JSON')
    .addHelpText('after', EXAMPLES);
  command.action(async (server: string, options: { browser: boolean; json?: boolean }) => {
    const isUrl = /^https?:\/\//i.test(server);
    const target = isUrl ? { url: server } : await findEntry(command, server);
    await login(target, isUrl ? undefined : server, async (page, finished) => {
      note(`Sign in on this page:\n\n  ${page.href}\n`);
      if (options.browser) openInBrowser(page);
      if (!hasTerminal()) return undefined;
      return askLine(
        'Waiting. If the browser is on another machine, paste the address that it ends at: ',
        finished,
      );
    });
    const shown = isUrl ? new URL(server).host : server;
    if (options.json) printJson({ server: shown, signedIn: true });
    else print(`Signed in to ${harmless(shown)}. A running gateway uses this from its next attempt.`);
  });
}

async function findEntry(command: Command, key: string): Promise<UrlTarget> {
  const plan = await planOf(command);
  requireAgreement(plan.found);
  const source = plan.entries.find(({ name }) => name === key)?.source;
  if (!source) {
    const keys = plan.entries.filter((entry) => entry.source.kind === 'url').map(({ name }) => name);
    throw new UsageError(`There is no server "${key}".`, {
      hint: didYouMean(key, keys) ?? 'Give a URL, or name the config with --on FILE.',
    });
  }
  if (source.kind === 'unset') throw new UsageError(source.reason);
  if (source.kind !== 'url') {
    throw new UsageError(`"${key}" has no "url", so there is nothing to sign in to.`, {
      hint: 'A server that is started by a command takes its key in "env".',
    });
  }
  if (new Headers(source.headers).has('authorization')) {
    throw new UsageError(`"${key}" sends an Authorization header, which is used in place of a sign-in.`, {
      hint: 'Remove it from "headers" first.',
    });
  }
  return source;
}
