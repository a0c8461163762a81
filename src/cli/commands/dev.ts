import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { openToolchain } from '../../toolchain/open.ts';
import { ownProcess } from '../../toolchain/process.ts';
import { createRuntime, guarded } from '../../toolchain/runtime.ts';
import { startServing } from '../../toolchain/serving.ts';
import { localKeyFile } from '../../wire/auth.ts';
import { claimStdout } from '../../wire/stdout.ts';
import type { Inspector } from '../dev/inspector.ts';
import { createReloading } from '../dev/reloading.ts';
import { EXIT } from '../exit.ts';
import { harmless, note } from '../output.ts';
import { planOf, takeTargets } from '../targets.ts';
import { hasTerminal } from '../terminal.ts';
import { readAddress } from './serve.ts';

interface Options {
  http?: string | true;
  inspect?: boolean;
  profile?: string;
}

const CLOSE_LIMIT_MS = 5000;

const EXAMPLES = `
On a terminal this is a prompt for trying tools. Started by a host, it serves on stdio.

Examples:
  mcpwright dev src/server.ts
  mcpwright dev src/server.ts --http 3000   Let hosts connect as well
  mcpwright dev src/server.ts --inspect
  mcpwright dev -- python server.py`;

export function define(command: Command): void {
  takeTargets(command)
    .option('--http [address]', 'Serve on HTTP at [host:]port (default: 127.0.0.1, and PORT or 3000)')
    .option('--inspect', 'Open the official MCP Inspector on the server')
    .addHelpText('after', EXAMPLES)
    .action(() => run(command));
}

async function run(command: Command): Promise<void> {
  const { inspect, profile, http = inspect ? '0' : undefined } = command.opts<Options>();
  const address = http === undefined ? undefined : readAddress(http);
  claimStdout();
  const plan = await planOf(command);
  const names = plan.entries.map(({ name }) => name).join(', ');
  const base = createRuntime({ store: plan.store });
  const repl = hasTerminal() ? new (await import('../dev/repl.ts')).Repl(base) : undefined;
  const runtime = { ...base, log: repl?.log ?? base.log };
  const { log } = runtime;

  const toolchain = await openToolchain(plan, runtime, { watch: true, create: createReloading });
  const stop = new AbortController();
  const stopped = once(stop.signal, 'abort');
  // Ctrl-C during a call is for that call. At the prompt it never becomes a signal.
  ownProcess(log, (signal?: string) => {
    if (stop.signal.aborted) process.exit(EXIT.interrupted);
    if (!(signal === 'SIGINT' && repl?.cancel())) stop.abort();
  });

  // The prompt and the wire each have guards of their own around it, and it is closed once, below.
  const shared = { ...toolchain.service, close: async () => {} };
  const { guardOptions, hasProfile } = toolchain;
  const atPrompt = repl && guarded(shared, runtime, { ...guardOptions, toolSearch: { enabled: false } });
  const serving =
    address || !repl
      ? await startServing(
          shared,
          { ...runtime, close: async () => {} },
          {
            ...guardOptions,
            profile,
            ownProcess: false,
            http: address && { ...toolchain.http, ...address, hasProfile },
          },
        )
      : undefined;
  if (serving?.url) {
    const keyIn = process.env.MCPWRIGHT_API_KEY ? 'MCPWRIGHT_API_KEY' : localKeyFile();
    log.info('Listening', { url: serving.url, keyIn });
  }

  let inspector: Inspector | undefined;
  if (inspect && serving?.url) {
    log.info('Starting the Inspector. The first time, npx has to fetch it.');
    const show = (line: string): void => (repl ? repl.say(line) : note(harmless(line)));
    inspector = (await import('../dev/inspector.ts')).startInspector(names, serving.url, show);
    void inspector.ended.then((problem) => {
      if (stop.signal.aborted) return;
      if (problem) log.error(problem);
      if (repl) return;
      process.exitCode = problem ? EXIT.failed : EXIT.success;
      stop.abort();
    });
  }

  repl?.say(`Running ${names}. Type "list_tools" to begin, or "help".`);
  await Promise.race([stopped, (atPrompt && repl.run(atPrompt, stop.signal)) ?? serving?.closed]);
  stop.abort();
  await Promise.all([inspector?.close(), serving?.close(), atPrompt?.close()]);
  await Promise.race([toolchain.service.close(), sleep(CLOSE_LIMIT_MS)]);
  await runtime.close();
}
