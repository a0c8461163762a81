import {
  type Client,
  type InputRequest,
  ProtocolError,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  specTypeSchemas,
} from '@modelcontextprotocol/client';
import type { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import type { Action } from '../../core/around.ts';
import type { ListItems } from '../../core/calls.ts';
import { ExplainedError, messageOf, RequestError } from '../../core/errors.ts';
import { done } from '../../core/outcomes.ts';
import type { Call, Change, Outcome, ToolInfo } from '../../core/service.ts';
import { METHOD_NOT_FOUND } from '../messages.ts';
import type { Dialect, Greeting, ListMethod } from './catalog.ts';
import { Flights } from './flights.ts';
import { SessionEnded } from './http.ts';
import { isLostReply, type Link, NotSent } from './link.ts';
import { readList, UNCHECKED } from './lists.ts';
import { Subscriptions } from './subscriptions.ts';
import { followTask, taskOf, wantsTasks } from './tasks.ts';
import { fromUpstream, toUpstream } from './translate.ts';
import type { Upstream } from './upstream.ts';

const QUESTIONS = ['elicitation/create', 'sampling/createMessage', 'roots/list'] as const;
const PROBE_MS = 5000;

/** Left to find these itself, the SDK runs a failing validation for each request. */
const RESULTS = {
  'tools/call': specTypeSchemas.CallToolResult,
  'resources/read': specTypeSchemas.ReadResourceResult,
  'prompts/get': specTypeSchemas.GetPromptResult,
  'completion/complete': specTypeSchemas.CompleteResult,
};

/** One life of a child, or one session with a server. */
export class Connection {
  onChange: (change: Change) => void = () => {};
  onClose: () => void = () => {};
  greeting!: Greeting;
  readonly subscriptions: Subscriptions;
  readonly #upstream: Upstream;
  readonly #client: Client;
  readonly #tasks: TasksClientExtension;
  /** The tools that run only as tasks. The others are not offered that, since a plain call needs no polling. */
  readonly #taskTools = new Set<string>();
  readonly #link: Link;
  readonly #flights: Flights;
  #verdict: string | undefined;

  /** Made before the handshake, since a server may ask or notify the moment that it ends. */
  constructor(upstream: Upstream, client: Client, tasks: TasksClientExtension, link: Link) {
    this.#upstream = upstream;
    this.#client = client;
    this.#tasks = tasks;
    this.#link = link;
    this.#flights = new Flights(upstream, link);
    this.subscriptions = new Subscriptions(upstream, client, (change) => this.onChange(change));
    for (const method of QUESTIONS) {
      client.setRequestHandler(
        method,
        (request, { mcpReq }) => this.#flights.ask(request as InputRequest, mcpReq.signal) as Promise<never>,
      );
    }
    client.setNotificationHandler('notifications/message', ({ params }) => this.#flights.log(params));
    client.onclose = () => this.onClose();
  }

  begin(dialect: Dialect): this {
    const client = this.#client;
    const { version = '0.0.0', title } = client.getServerVersion() ?? {};
    const protocol = client.getNegotiatedProtocolVersion() as string;
    this.greeting = { dialect, protocol, version, title, instructions: client.getInstructions() };
    if (dialect === 'modern') return this;
    this.#flights.awaitOpeningQuestions(() => this.#probe());
    // Each client's own level is applied on our side.
    if (client.getServerCapabilities()?.logging) client.setLoggingLevel('debug').catch(() => {});
    return this;
  }

  /** Why it can take no more calls. */
  get closeReason(): string | undefined {
    return this.#verdict ?? this.#link.closeReason;
  }

  get isBusy(): boolean {
    return this.#flights.isBusy;
  }

  async list<M extends ListMethod>(method: M, earlier?: readonly ListItems[M][]): Promise<ListItems[M][]> {
    try {
      return await readList(this.#client, method, this.#upstream, earlier);
    } catch (error) {
      throw this.#explain(error, true);
    }
  }

  /** `undefined` if the session had ended: the call did not run, and can go to a new connection. */
  async call(call: Call<Action>, tool: ToolInfo | undefined): Promise<Outcome<Action> | undefined> {
    try {
      return await this.#flights.run(call, (options) =>
        this.greeting.dialect === 'modern'
          ? this.#sendModern(call, tool, options)
          : this.#sendLegacy(call, options),
      );
    } catch (error) {
      if (error instanceof SessionEnded) return undefined;
      if (call.signal.aborted) throw call.signal.reason;
      const cannotComplete = error instanceof ProtocolError && error.code === METHOD_NOT_FOUND;
      if (cannotComplete && call.method === 'completion/complete')
        return done<Action>({ completion: { values: [] } });
      throw this.#explain(error, !tool || tool.effect === 'read');
    }
  }

  /** Ends a server that answers nothing, once no call that is still awaited may be what keeps it busy. */
  async endIfFrozen(): Promise<void> {
    do {
      if (await this.#probe()) return;
    } while (this.#flights.isAwaited);
    this.#verdict = 'it stopped answering';
    await this.close();
  }

  async close(): Promise<void> {
    this.subscriptions.stop();
    await this.#link.close();
  }

  /** False if nothing at all comes back. Not `ping` where there is a choice: small servers often ignore it. */
  async #probe(): Promise<boolean> {
    const hasTools = this.#client.getServerCapabilities()?.tools;
    const method = this.greeting.dialect === 'modern' ? 'server/discover' : hasTools ? 'tools/list' : 'ping';
    return this.#client.request({ method }, UNCHECKED, { timeout: PROBE_MS }).then(
      () => true,
      (error) => !(error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout),
    );
  }

  #sendLegacy(call: Call<Action>, options: RequestOptions): Promise<Outcome<Action>> {
    return this.#client
      .request(requestFor(call, toUpstream(call, false)), RESULTS[call.method], options)
      .then(fromUpstream);
  }

  async #sendModern(
    call: Call<Action>,
    tool: ToolInfo | undefined,
    options: RequestOptions,
  ): Promise<Outcome<Action>> {
    const waiting = taskOf(call);
    if (waiting) return followTask(this.#tasks, waiting, call);
    const withTasks = tool !== undefined && this.#taskTools.has(tool.definition.name);
    const params = toUpstream(call, true, { trail: this.#upstream.trail, withTasks });
    try {
      // A result is checked as it is decoded.
      if (!tool || !(withTasks || this.#link.hasPerRequestStream))
        return fromUpstream(await this.#client.request(requestFor(call, params), UNCHECKED, options));
      // The definition has arguments mirrored into headers. The result is the host's to check against its schema.
      const mirroring = { ...options, toolDefinition: { ...tool.definition, outputSchema: undefined } };
      const named = params as { name: string };
      if (!withTasks) return fromUpstream(await this.#client.callTool(named, mirroring));
      const reply = await this.#tasks.callTool(named, mirroring);
      return reply.kind === 'task'
        ? followTask(this.#tasks, reply.task.taskId, call)
        : fromUpstream(reply.result);
    } catch (error) {
      if (!tool || withTasks || !wantsTasks(error)) throw error;
      this.#taskTools.add(tool.definition.name);
      return this.#sendModern(call, tool, options);
    }
  }

  #explain(error: unknown, isRead: boolean): Error {
    const upstream = this.#upstream;
    if (error instanceof ExplainedError) return error;
    if (error instanceof NotSent) {
      return upstream.unreachable(error.message, error.hint ?? 'Nothing was done. Try again.', !error.hint);
    }
    if (error instanceof ProtocolError && !isLostReply(error.data)) {
      const { code, data } = error;
      const hidden = data === undefined ? data : JSON.parse(upstream.secrets.hide(JSON.stringify(data)));
      return new RequestError(upstream.secrets.hide(error.message), { code, data: hidden });
    }
    if (error instanceof SdkHttpError) {
      const { status } = error.data;
      if (status >= 500) return upstream.lost(`it answered HTTP ${status}`, isRead);
      const hint = status === 401 || status === 403 ? 'Check the key in "headers".' : 'Nothing was done.';
      return upstream.unreachable(`it refused the request (HTTP ${status})`, hint, status === 429);
    }
    return upstream.lost((!(error instanceof ProtocolError) && this.closeReason) || messageOf(error), isRead);
  }
}

/** The SDK sets `jsonrpc` and `id`. On Node 20, a copy that adds keys is many times slower than one that does not. */
function requestFor({ method }: Call<Action>, params: Record<string, unknown>) {
  return { method, params, jsonrpc: '2.0', id: 0 };
}
