import type { Log, LogLevel } from '../../core/log.ts';
import type { Service } from '../../core/service.ts';
import { createEndpoint } from '../../toolchain/endpoint.ts';
import type { Runtime } from '../../toolchain/runtime.ts';
import { type Traced, upstreamTraffic } from '../../wire/remote/trace.ts';
import { terminalAbilities } from '../form.ts';
import { harmless, note, tint } from '../output.ts';
import { reportError } from '../report.ts';
import { splitWords } from '../words.ts';
import { type Client, clientOf } from './client.ts';
import { complete } from './completion.ts';
import { LineReader } from './line-reader.ts';
import { type Context, findVerb } from './verbs.ts';

const ARROWS = { sent: '→', received: '←' };

/** The prompt at which a person tries a server. */
export class Repl {
  /** The runtime's log, written above the prompt. */
  readonly log: Log;
  readonly #runtime: Runtime;
  readonly #reader: LineReader;
  readonly #settings: Context['settings'] = { trace: false, exit: false };
  #client!: Client;
  #running: AbortController | undefined;

  constructor(runtime: Runtime) {
    const { log, redactor } = runtime;
    this.#runtime = runtime;
    this.#reader = new LineReader(
      (line) => complete(line, this.#client),
      (line) => redactor.text(line) === line,
    );
    const above =
      (level: LogLevel): Log[LogLevel] =>
      (message, fields) =>
        this.#reader.above(() => log[level](harmless(message), fields));
    this.log = { debug: log.debug, info: above('info'), warn: above('warn'), error: above('error') };
  }

  /** Reads and runs commands on a guarded service, until the person leaves or `stop` aborts. */
  async run(service: Service, stop: AbortSignal): Promise<void> {
    const endpoint = createEndpoint(service, { ...this.#runtime, log: this.log });
    this.#client = clientOf(endpoint, (direction, text) => this.#trace({ server: '', direction, text }));
    upstreamTraffic.subscribe((traced) => this.#trace(traced as Traced));
    stop.addEventListener('abort', () => this.cancel());
    while (!this.#settings.exit) {
      const line = await this.#reader.read(stop);
      if (line === undefined) break;
      await this.#perform(line);
    }
  }

  say(line: string): void {
    this.#reader.above(() => note(harmless(line)));
  }

  /** Cancels the command that is running, and says whether there was one. */
  cancel(): boolean {
    this.#running?.abort();
    return this.#running !== undefined;
  }

  async #perform(line: string): Promise<void> {
    this.#running = new AbortController();
    const { signal } = this.#running;
    const options = { signal, client: { connection: 'cli', can: terminalAbilities() } };
    // Only the server's time counts, not that of the person who answers its questions.
    let spentMs: number | undefined;
    const client: Client = {
      handle: async (call) => {
        const start = performance.now();
        const outcome = await this.#client.handle(call);
        if (!call.method.endsWith('/list')) spentMs = (spentMs ?? 0) + performance.now() - start;
        return outcome;
      },
    };
    try {
      const [name, ...words] = splitWords(line);
      if (name !== undefined) await findVerb(name).run(words, { client, options, settings: this.#settings });
      if (spentMs !== undefined) note(tint('dim', `(${spentMs.toFixed(spentMs < 10 ? 1 : 0)} ms)`));
    } catch (error) {
      if (signal.aborted) note('Cancelled.');
      else reportError(error);
    } finally {
      this.#running = undefined;
    }
  }

  #trace({ server, direction, text }: Traced): void {
    // At the prompt there is only the traffic of tab completion and of other clients.
    if (!this.#settings.trace || !this.#running) return;
    const line = `${server && `  ${server} `}${ARROWS[direction]} ${this.#runtime.redactor.text(text)}`;
    note(tint('dim', harmless(line)));
  }
}
