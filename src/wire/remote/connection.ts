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
  readonly #link: Link;
  readonly #flights: Flights;
  #verdict: string | undefined;

  /** Made before the handshake, since a server may ask or notify the moment that it ends. */
  constructor(upstream: Upstream, client: Client, link: Link) {
    this.#upstream = upstream;
    this.#client = client;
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

  async list<M extends ListMethod>(method: M): Promise<ListItems[M][]> {
    try {
      return await readList(this.#client, method, this.#upstream);
    } catch (error) {
      throw this.#explain(error, true);
    }
  }

  /** `undefined` if the session had ended: the call did not run, and can go to a new connection. */
  async call(call: Call<Action>, tool: ToolInfo | undefined): Promise<Outcome<Action> | undefined> {
    try {
      return await this.#flights.run(call, (options) => this.#send(call, tool, options));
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

  async #send(
    call: Call<Action>,
    tool: ToolInfo | undefined,
    options: RequestOptions,
  ): Promise<Outcome<Action>> {
    const isModern = this.greeting.dialect === 'modern';
    const params = toUpstream(call, isModern);
    if (isModern && tool && this.#link.hasPerRequestStream) {
      // Mirrors arguments into headers. The result is the host's to check against its schema.
      const toolDefinition = { ...tool.definition, outputSchema: undefined };
      return fromUpstream(
        await this.#client.callTool(params as { name: string }, { ...options, toolDefinition }),
      );
    }
    // The SDK sets `jsonrpc` and `id`. On Node 20, a copy that adds keys is many times slower than one that does not.
    const request = { method: call.method, params, jsonrpc: '2.0', id: 0 };
    // A 2026 result is checked as it is decoded.
    return fromUpstream(
      await this.#client.request(request, isModern ? UNCHECKED : RESULTS[call.method], options),
    );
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
