import { type Ask, createAsk } from '../core/ask.ts';
import { ToolError } from '../core/errors.ts';
import type { Background } from '../core/jobs.ts';
import { toJson } from '../core/json.ts';
import { LOG_LEVELS, type LogLevel } from '../core/log.ts';
import { done, fail } from '../core/outcomes.ts';
import { hidePaths } from '../core/paths.ts';
import { Round } from '../core/round.ts';
import type { Abilities, Call, Caller, Method, Outcome, Result } from '../core/service.ts';
import type { State } from '../core/state.ts';

/** What a handler gets besides its arguments. */
export interface Context {
  /** Aborts when the call is cancelled or times out. Pass it on to whatever the handler waits for. */
  readonly signal: AbortSignal;
  readonly caller: Caller;
  /** What this client can be asked for. */
  readonly can: Abilities;
  readonly ask: Ask;
  /** This caller's own values on this server, kept across restarts. */
  readonly state: State;
  /** Messages for the client's log. */
  readonly log: Record<LogLevel, (data: unknown) => void>;
  /** The caller's key for this one operation, to pass on to a service that takes idempotency keys. */
  readonly requestId: string | undefined;
  progress(done: number, total?: number, message?: string): void;
}

// Members are made on first use, since most handlers touch none of them.
export class CallContext implements Context {
  readonly caller: Caller;
  readonly can: Abilities;
  readonly #call: Call<Method>;
  readonly #server: string;
  readonly #round: Round;

  constructor(call: Call<Method>, server: string, round = new Round(call, '')) {
    this.caller = call.caller;
    this.can = call.client.can;
    this.#call = call;
    this.#server = server;
    this.#round = round;
  }

  get signal(): AbortSignal {
    return this.#call.signal;
  }

  get ask(): Ask {
    return createAsk(this.#round);
  }

  get state(): State {
    if (!this.#call.state) {
      throw new ToolError('ctx.state has no store.', { hint: 'Run this server with serve() or connect().' });
    }
    return this.#call.state(this.#server, this.caller.id, () => this.#round.assertRunning());
  }

  get log(): Context['log'] {
    const writer = (level: LogLevel) => (data: unknown) =>
      this.#call.log({
        level: level === 'warn' ? 'warning' : level,
        data: toJson(data) ?? null,
        logger: this.#server,
      });
    return Object.fromEntries(LOG_LEVELS.map((level) => [level, writer(level)])) as Context['log'];
  }

  get requestId(): string | undefined {
    return this.#call.requestId;
  }

  get progress(): Context['progress'] {
    return (progress, total, message) => this.#call.progress({ progress, total, message });
  }
}

/** Runs an author's handler for one round: it ends with a result, a failure or questions. */
export async function runHandler<M extends Method>(
  call: Call<M>,
  server: string,
  handler: (context: Context) => Promise<Result<M>>,
): Promise<Outcome<M>> {
  const round = new Round(call, '');
  try {
    const result = await handler(new CallContext(call, server, round));
    if (!round.isPaused) return done(result);
  } catch (error) {
    if (!round.isPaused) {
      if (!(error instanceof ToolError)) throw error;
      return fail(call.method, withoutPaths(error));
    }
  }
  if (call.method === 'tools/call' || call.method === 'prompts/get' || call.method === 'resources/read') {
    return round.questions();
  }
  return fail(call.method, new ToolError(`A handler cannot ask for input during ${call.method}.`));
}

/** Runs what comes before a job is accepted, for one round. */
export async function admitJob(
  call: Call<'tools/call'>,
  server: string,
  prepare: (context: Context) => Promise<unknown>,
): ReturnType<Background['admit']> {
  const round = new Round(call, '');
  try {
    const prepared = toJson(await prepare(new CallContext(call, server, round)));
    if (!round.isPaused) return { kind: 'ready', prepared };
  } catch (error) {
    if (!round.isPaused) throw error instanceof ToolError ? withoutPaths(error) : error;
  }
  return round.questions();
}

function withoutPaths({ explanation, code, retryable }: ToolError): ToolError {
  return new ToolError(hidePaths(explanation), { code, retryable });
}
