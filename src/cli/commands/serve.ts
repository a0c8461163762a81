import type { RequestListener } from 'node:http';
import { type Command, Option } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { LOG_LEVELS, type LogLevel } from '../../core/log.ts';
import { openToolchain } from '../../toolchain/open.ts';
import { createRuntime, type Runtime } from '../../toolchain/runtime.ts';
import { startServing } from '../../toolchain/serving.ts';
import { claimStdout } from '../../wire/stdout.ts';
import { planOf, takeTargets } from '../targets.ts';

interface Options {
  http?: string | true;
  auth: boolean;
  console: boolean;
  allowOrigin?: string[];
  allowHost?: string[];
  toolSearch: boolean;
  readOnly?: boolean;
  profile?: string;
  logLevel?: LogLevel | 'silent';
  logFile?: string;
}

const EXAMPLES = `
Examples:
  mcpwright serve                        The default toolchain, on stdio
  mcpwright serve stock.ts --http 3000   Your server, at http://127.0.0.1:3000/mcp
  mcpwright serve mcp.json --profile ops --read-only`;

export function define(command: Command): void {
  takeTargets(command)
    .option('--http [address]', 'Serve on HTTP at [host:]port (default: 127.0.0.1, and PORT or 3000)')
    .option('--no-auth', 'Take HTTP requests without a key (on loopback only)')
    .option('--no-console', "Leave out the operator's page at /console")
    .option('--allow-origin <origin...>', 'Web origins that may call the server')
    .option('--allow-host <name...>', "Further names for the Host header, such as a proxy's")
    .option('--no-tool-search', 'List every tool, even past 50')
    .option('--read-only', 'Offer only the tools that change nothing')
    .addOption(
      new Option('--log-level <level>', 'How much to log (default: info)').choices([...LOG_LEVELS, 'silent']),
    )
    .option('--log-file <file>', 'Append the log here in place of stderr')
    .addHelpText('after', EXAMPLES)
    .action(() => run(command));
}

async function run(command: Command): Promise<void> {
  const options = command.opts<Options>();
  const { auth, allowOrigin = [], allowHost = [], readOnly, profile, logLevel, logFile } = options;
  const address = options.http === undefined ? undefined : readAddress(options.http);
  if (!address && (!auth || allowOrigin.length + allowHost.length > 0)) {
    throw new UsageError('--no-auth, --allow-origin and --allow-host are for HTTP.', { hint: 'Add --http.' });
  }
  if (!address) claimStdout();

  const plan = await planOf(command);
  const runtime = createRuntime({ store: plan.store, logLevel, logFile });
  const toolchain = await openToolchain(plan, runtime, { watch: true });
  const http = address && {
    ...toolchain.http,
    ...address,
    ...(!auth && { authenticate: false as const }),
    allowedOrigins: [...(toolchain.http.allowedOrigins ?? []), ...allowOrigin],
    allowedHosts: [...(toolchain.http.allowedHosts ?? []), ...allowHost],
    hasProfile: toolchain.hasProfile,
    console: options.console ? lazyConsole(runtime) : undefined,
  };
  const serving = await startServing(toolchain.service, runtime, {
    ...toolchain.guardOptions,
    ...(!options.toolSearch && { toolSearch: { enabled: false } }),
    readOnly,
    profile,
    http,
  });

  if (serving.url || process.stdin.isTTY) {
    const { announce } = await import('../announce.ts');
    announce({ url: serving.url, needsKey: auth, hasConsole: options.console, plan, log: runtime.log });
  }
  await serving.closed;
}

function lazyConsole(runtime: Runtime): RequestListener {
  let loading: Promise<RequestListener> | undefined;
  return async (request, response) => {
    loading ??= import('../../console/handler.ts').then(({ consoleHandler }) => consoleHandler(runtime));
    (await loading)(request, response);
  };
}

export function readAddress(given: string | true): { host: string | undefined; port: number | undefined } {
  const text = given === true ? '' : given;
  const isBareHost = /^(localhost|[\d.]+\.\d+|\[[\da-f:]+\])$/i.test(text);
  const split = isBareHost ? text.length : text.lastIndexOf(':');
  const host = text.slice(0, Math.max(split, 0)).replace(/^\[|\]$/g, '') || undefined;
  const typedPort = text.slice(split + 1);
  const port = typedPort || process.env.PORT;
  if (!port) return { host, port: undefined };
  if (/^\d{1,5}$/.test(port) && Number(port) <= 65_535) return { host, port: Number(port) };
  throw new UsageError(
    `${typedPort ? `"${text}" is not an address` : `PORT is "${port}", which is not a port`}.`,
    {
      hint: 'Write --http 3000 or --http 0.0.0.0:3000, and put targets before --http.',
    },
  );
}
