import { compose } from '../core/around.ts';
import { messageOf, UsageError } from '../core/errors.ts';
import { containFaults } from '../core/faults.ts';
import { createLog, LOG_LEVELS, type Log, type LogOptions } from '../core/log.ts';
import { secretsInEnvironment } from '../core/secrets.ts';
import type { Service } from '../core/service.ts';
import { searchDesk } from '../gateway/search/desk.ts';
import { type ToolSearchOptions, toolSearch } from '../gateway/search/index.ts';
import { createRedactor, type Redactor } from '../guards/redaction/redactor.ts';
import { type GuardOptions, guards } from '../guards/stack.ts';
import { jobLayers } from '../jobs/index.ts';
import { defaultLocation, postgresAddress } from '../store/address.ts';
import { claimFiles } from '../store/own-files.ts';
import { provideState } from '../store/state.ts';
import { createStore, type Store } from '../store/store.ts';
import { reachHeldCalls } from './held-calls.ts';
import { shareChanges } from './shared-changes.ts';

/** What everything in one process shares. */
export interface Runtime {
  store: Store;
  log: Log;
  redactor: Redactor;
  close(): Promise<void>;
}

export interface RuntimeOptions {
  /** A SQLite file, `:memory:` or a `postgres://` URL; by default as for `createStore`. A `Store` is left open. */
  store?: string | Store | undefined;
  /** By default `MCPWRIGHT_LOG_LEVEL`, else `info`. */
  logLevel?: LogOptions['level'];
  /** By default `MCPWRIGHT_LOG_FILE`, else stderr. */
  logFile?: string | undefined;
}

export function createRuntime(options: RuntimeOptions = {}): Runtime {
  const redactor = createRedactor();
  // Before any module loads, since its failure may quote one.
  for (const secret of secretsInEnvironment()) redactor.addSecret(secret);
  const log = openLog(options, redactor);
  if (typeof options.store === 'object') return { store: options.store, log, redactor, async close() {} };
  for (const secret of postgresAddress(options.store ?? defaultLocation())?.secrets ?? [])
    redactor.addSecret(secret);
  const store = createStore({ location: options.store, log });
  return { store, log, redactor, close: () => store.close() };
}

function openLog({ logLevel, logFile }: RuntimeOptions, redactor: Redactor): Log {
  const levels = [...LOG_LEVELS, 'silent'] as const;
  const wanted = logLevel ?? (process.env.MCPWRIGHT_LOG_LEVEL?.toLowerCase() || 'info');
  const level = levels.find((each) => each === wanted);
  if (!level)
    throw new UsageError(`"${wanted}" is not a log level.`, { hint: `Use one of ${levels.join(', ')}.` });
  const file = logFile ?? (process.env.MCPWRIGHT_LOG_FILE || undefined);
  if (file) claimFiles(file);
  try {
    return createLog({ level, file, scrub: (text) => redactor.text(text) });
  } catch (cause) {
    throw new UsageError(`The log file cannot be opened: ${messageOf(cause)}.`, {
      hint: 'Check its folder.',
      cause,
    });
  }
}

export interface StackOptions extends Omit<GuardOptions, keyof Runtime | 'jobs' | 'searchDesk'> {
  /** Above 50 tools, a search stands in for most of the list. A function gives settings that may change. */
  toolSearch?: ToolSearchOptions | (() => ToolSearchOptions | undefined) | undefined;
}

/** The one stack that every interface puts around a service. Only tests leave the guards out. */
export function guarded(service: Service, runtime: Runtime, options: StackOptions | false = {}): Service {
  const { store, log, redactor } = runtime;
  const jobs = jobLayers(store, log);
  const layers = options
    ? [toolSearch(options.toolSearch), guards({ ...options, store, log, redactor, jobs, searchDesk })]
    : [jobs.desk, jobs.gate];
  const sharing = store.engine === 'postgres' ? [shareChanges(store, log), reachHeldCalls(store, log)] : [];
  return compose(jobs.runner, containFaults(log), provideState(store), ...layers, ...sharing)(service);
}
