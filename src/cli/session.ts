import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { type CallOptions, createCall } from '../core/calls.ts';
import { callToEnd } from '../core/rounds.ts';
import type { Method, Params, Result, Service } from '../core/service.ts';
import { type OpenOptions, openToolchain, type Toolchain } from '../toolchain/open.ts';
import type { Plan } from '../toolchain/plan.ts';
import { ownProcess } from '../toolchain/process.ts';
import { createRuntime, guarded, type Runtime, type StackOptions } from '../toolchain/runtime.ts';
import { claimStdout } from '../wire/stdout.ts';
import { EXIT } from './exit.ts';
import { askOnTerminal, terminalAbilities } from './form.ts';
import { note } from './output.ts';
import { createDisplay } from './progress.ts';
import { planOf } from './targets.ts';

/** How long a cancelled call gets to stop, and a server to close. */
const STOP_LIMIT_MS = 2000;
const CLOSE_LIMIT_MS = 5000;

export interface Session {
  plan: Plan;
  runtime: Runtime;
  toolchain: Toolchain;
  /** Behind the guards. */
  service: Service;
  /** For `createCall` and `listAll`. */
  callOptions: CallOptions;
  /** Makes a request, showing its progress and putting its questions to the person. */
  request<M extends Method>(method: M, params: Params<M>): Promise<Result<M>>;
}

interface SessionOptions extends OpenOptions {
  approveAll?: boolean | undefined;
  toolSearch?: StackOptions['toolSearch'];
  /** Asked first on Ctrl-C. True means that it has dealt with it, and the command goes on. */
  onInterrupt?: () => boolean;
}

/** Opens a command's targets for as long as `use` takes. Ctrl-C cancels what is running. */
export async function withSession(
  command: Command,
  { approveAll, toolSearch, onInterrupt, ...openOptions }: SessionOptions,
  use: (session: Session) => Promise<void>,
): Promise<void> {
  claimStdout();
  const plan = await planOf(command);
  const runtime = createRuntime({
    store: plan.store,
    logLevel: process.env.MCPWRIGHT_LOG_LEVEL ? undefined : 'warn',
  });
  const toolchain = await openToolchain(plan, runtime, openOptions);
  const service = guarded(toolchain.service, runtime, {
    ...toolchain.guardOptions,
    approveAll,
    ...(toolSearch && { toolSearch }),
  });

  const interruption = new AbortController();
  const { signal } = interruption;
  ownProcess(runtime.log, (cause?: NodeJS.Signals) => {
    if (signal.aborted) process.exit(EXIT.interrupted);
    if (cause !== 'SIGINT' || !onInterrupt?.()) interruption.abort();
  });
  const client = { name: 'mcpwright', connection: 'cli', can: terminalAbilities() };
  const callOptions: CallOptions = { client, signal };
  const request: Session['request'] = (method, params) =>
    requestOnTerminal(service, method, params, callOptions);

  try {
    await Promise.race([
      use({ plan, runtime, toolchain, service, callOptions, request }),
      once(signal, 'abort').then(() => sleep(STOP_LIMIT_MS)),
    ]);
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    const closing = service.close().catch((error) => runtime.log.error('Shutting down failed', { error }));
    await Promise.race([closing, sleep(CLOSE_LIMIT_MS)]);
    await runtime.close();
  }
  if (!signal.aborted) return;
  note('Cancelled.');
  process.exitCode = EXIT.interrupted;
}

export async function requestOnTerminal<M extends Method>(
  service: Pick<Service, 'handle'>,
  method: M,
  params: Params<M>,
  options: CallOptions,
): Promise<Result<M>> {
  const { progress, log, clear } = createDisplay();
  const call = createCall(method, params, { ...options, progress, log });
  try {
    return await callToEnd(service, call, (question, signal) => {
      clear();
      return askOnTerminal(question, signal);
    });
  } finally {
    clear();
  }
}
