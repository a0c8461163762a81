import { once } from 'node:events';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { listenForConsole, USUAL_PORT } from '../../console/listen.ts';
import { CODE_MINUTES, issueCode, signOut } from '../../console/sessions.ts';
import { UsageError } from '../../core/errors.ts';
import type { Store } from '../../store/store.ts';
import { createRuntime } from '../../toolchain/runtime.ts';
import { openInBrowser } from '../browser.ts';
import { note, tint } from '../output.ts';
import { askLine, hasTerminal } from '../terminal.ts';
import { takeStore, withStore } from '../with-store.ts';

interface Options {
  port?: number;
  browser: boolean;
  code?: boolean;
  signOut?: boolean;
}

const EXAMPLES = `
Examples:
  mcpwright console                       Open the page, signed in
  mcpwright console --code                Sign in to /console of "serve --http"
  mcpwright console --config team.json    For the store that this config names`;

export function define(command: Command): void {
  takeStore(command)
    .option(
      '--port <port>',
      `Listen on this port of 127.0.0.1 (default: ${USUAL_PORT}, or a free one)`,
      readPort,
    )
    .option('--no-browser', 'Only print the address')
    .addOption(new Option('--code', 'Only print a code to sign in with').conflicts(['port', 'signOut']))
    .addOption(new Option('--sign-out', 'Sign every browser out').conflicts('port'))
    .addHelpText('after', EXAMPLES)
    .action((options: Options) => {
      if (options.code && !hasTerminal()) {
        throw new UsageError(
          'A sign-in code is shown only to a person at a terminal, and there is none here.',
          {
            hint: 'The user must run this command in a terminal of their own; in a container, with "docker exec -it".',
          },
        );
      }
      return withStore(command, async (store) => {
        if (options.signOut) await signOut(store).then(() => note('Every browser is signed out.'));
        else if (options.code) show('Enter this code on the page', await issueCode(store));
        else await serve(store, options);
      });
    });
}

function readPort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('Give a number from 0 to 65535.');
}

function show(purpose: string, secret: string): void {
  note(`${purpose}. It works once, within ${CODE_MINUTES} minutes:\n`);
  note(`  ${tint('bold', secret)}\n`);
}

async function serve(store: Store, { port, browser }: Options): Promise<void> {
  const listener = await listenForConsole(createRuntime({ store }), port);
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => stop.abort());
  try {
    if (hasTerminal()) {
      do {
        // A fragment is never sent to a server, so it stays out of every log.
        const link = new URL(`#code=${await issueCode(store)}`, listener.url);
        show('This link opens the console, signed in', link.href);
        if (browser) openInBrowser(link);
      } while ((await askLine('Press Enter for a new link, or Ctrl-C to stop. ', stop.signal)) !== undefined);
    } else {
      note(`The console is at ${listener.url}`);
      note('To sign in, a person runs "mcpwright console --code" in a terminal of their own.');
      await once(stop.signal, 'abort');
    }
  } finally {
    await listener.close();
  }
}
