import {
  type BaseContext,
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ClientCapabilities,
  type ContentBlock,
  type Implementation,
  type JSONRPCMessage,
  type jsonSchemaValidator,
  ProtocolError,
  Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { abilityFor } from '../core/ask.ts';
import { ExplainedError, INTERNAL_ERROR, RequestError, ToolError } from '../core/errors.ts';
import { reportFault } from '../core/faults.ts';
import type { Log } from '../core/log.ts';
import { fail } from '../core/outcomes.ts';
import type {
  AnyCall,
  Call,
  ClientInfo,
  Method,
  NeedsInput,
  Params,
  Result,
  Service,
} from '../core/service.ts';
import { ABILITIES, abilitiesOf } from './abilities.ts';
import { Dispatcher, type Exchange } from './dispatcher.ts';
import { HEADER_MISMATCH, LEGACY_REVISIONS, MISSING_CAPABILITY, MODERN_REVISION } from './messages.ts';
import { argumentHeaderProblem } from './mirrored-headers.ts';
import { contentFor, HAS_ALL_BLOCKS } from './older-content.ts';
import { ANSWER_TIME_MS, seal, unseal } from './sealed-state.ts';
import { hasTasks } from './tasks/negotiation.ts';

/** What every connection of one endpoint shares. */
export interface Backend {
  service: Service;
  log: Log;
  /** The 32-byte key for state that passes through clients. */
  stateKey(): Promise<Buffer>;
}

const METHODS_BESIDES_CALL = [
  'tools/list',
  'resources/list',
  'resources/templates/list',
  'resources/read',
  'prompts/list',
  'prompts/get',
  'completion/complete',
] as const;

const CAPABILITIES = {
  tools: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  prompts: { listChanged: true },
  completions: {},
  logging: {},
};

const MAX_ROUNDS = 32;

// The SDK checks a tools/call before it reaches the handler; given no schema, it would check it twice.
export const ALREADY_CHECKED = {
  '~standard': { version: 1, vendor: 'mcpwright', validate: (value: unknown) => ({ value }) },
} as const;

// Answers are checked by whoever asked. The SDK's default would be built anew for each connection.
const UNUSED_VALIDATOR: jsonSchemaValidator = {
  getValidator() {
    throw new Error('The wire validates no JSON Schema.');
  },
};

/** The SDK's server in front of a Service: it turns requests into calls, and outcomes into results. */
export abstract class ProtocolServer extends Server {
  readonly dispatcher: Dispatcher;
  protected readonly backend: Backend;

  /** A 2025-era server's `revision` holds until its client negotiates one. */
  constructor(backend: Backend, revision: string, sendUnrelated?: (message: JSONRPCMessage) => void) {
    const { name, version, title, instructions } = backend.service.info;
    super(
      { name, version, ...(title && { title }) },
      {
        capabilities: CAPABILITIES,
        instructions,
        supportedProtocolVersions: revision === MODERN_REVISION ? [revision] : LEGACY_REVISIONS,
        inputRequired: { maxRounds: MAX_ROUNDS, roundTimeoutMs: ANSWER_TIME_MS },
        jsonSchemaValidator: UNUSED_VALIDATOR,
      },
    );
    this._negotiatedProtocolVersion = revision;
    this.backend = backend;
    this.onerror = (error) => backend.log.debug('Protocol error', { error: error.message });

    const serve = (method: Method, params: unknown, context: ServerContext): Promise<never> =>
      this.#serve(method, (params ?? {}) as Params<Method>, context) as Promise<never>;
    this.setRequestHandler('tools/call', { params: ALREADY_CHECKED }, (params, context) =>
      serve('tools/call', params, context),
    );
    for (const method of METHODS_BESIDES_CALL) {
      this.setRequestHandler(method, ({ params }, context) => serve(method, params, context));
    }

    this.dispatcher = new Dispatcher(sendUnrelated);
    // With no extension to wait for, this attaches before it returns.
    void this.connect(this.dispatcher);
  }

  /** The SDK copies the context of each request to add its helpers. Only a call that logs needs one. */
  protected override buildContext(context: BaseContext): ServerContext {
    return context as ServerContext;
  }

  protected exchangeOf(context: ServerContext): Exchange {
    const exchange = this.dispatcher.exchange(context.mcpReq.id);
    if (!exchange) throw new RequestError('The request was cancelled.');
    return exchange;
  }

  /** The reply for a tool's result whose `_meta` may say that a job was accepted or refused. */
  protected abstract replyAboutJob(
    call: Call<'tools/call'>,
    result: Result<'tools/call'>,
    context: ServerContext,
  ): unknown;

  get #revision(): string {
    return this._negotiatedProtocolVersion ?? MODERN_REVISION;
  }

  async #serve(method: Method, params: Params<Method>, context: ServerContext): Promise<unknown> {
    const { service, stateKey } = this.backend;
    try {
      const { origin } = this.exchangeOf(context);
      const call = this.#toCall(method, params, context, origin) as AnyCall;
      const sealed = context.mcpReq.requestState<string>();
      if (sealed !== undefined) call.resume = unseal(await stateKey(), call, sealed);
      if (origin.headers && call.method === 'tools/call') {
        const { tool } = await service.locate(call);
        const problem = tool && argumentHeaderProblem(tool.definition, call.params.arguments, origin.headers);
        if (problem) throw new RequestError(problem, { code: HEADER_MISMATCH });
      }
      const outcome = await service.handle<Method>(call);
      if (outcome.kind === 'input') return await this.#toQuestions(call, outcome);
      const recast = this.#withOlderContent(call.method, outcome.result);
      if (call.method !== 'tools/call') return recast;
      let result = recast as Result<'tools/call'>;
      if (this.#revision !== MODERN_REVISION && result.structuredContent !== undefined) {
        const { tool } = await service.locate(call);
        result = this.projectCallToolResult(
          { ...result, content: result.content ?? [] },
          tool?.definition.outputSchema,
        );
      }
      return result._meta ? await this.replyAboutJob(call, result, context) : result;
    } catch (error) {
      throw this.toProtocolError(error);
    }
  }

  #toCall(
    method: Method,
    params: Params<Method>,
    context: ServerContext,
    origin: Exchange['origin'],
  ): Call<Method> {
    const request = context.mcpReq;
    const progressToken = request._meta?.progressToken;
    const unsent = (error: Error): void => this.onerror?.(error);
    let reported = Number.NEGATIVE_INFINITY;
    return {
      method,
      params: progressToken === undefined ? params : withoutProgressToken(params),
      caller: origin.caller,
      client: this.#clientOf(context, origin.connection),
      signal: request.signal,
      progress(update) {
        // The protocol wants each report to be further along than the last.
        if (progressToken === undefined || !(update.progress > reported)) return;
        reported = update.progress;
        request
          .notify({ method: 'notifications/progress', params: { ...update, progressToken } })
          .catch(unsent);
      },
      log: ({ level, data, logger }) =>
        void super.buildContext(context).mcpReq.log(level, data, logger).catch(unsent),
      answers: request.inputResponses,
      // Present from the start, so that every call has one shape and is cheap to copy.
      resume: undefined,
      requestId: undefined,
      state: undefined,
      onStart: undefined,
    };
  }

  #clientOf(context: ServerContext, connection: string): ClientInfo {
    const isModern = this.#revision === MODERN_REVISION;
    const envelope: Record<string, unknown> = context.mcpReq.envelope ?? {};
    const info = (isModern ? envelope[CLIENT_INFO_META_KEY] : this.getClientVersion()) as
      | Implementation
      | undefined;
    const declared = isModern ? envelope[CLIENT_CAPABILITIES_META_KEY] : this.getClientCapabilities();
    return {
      name: info?.name,
      version: info?.version,
      connection,
      can: abilitiesOf(declared as ClientCapabilities),
      jobs: isModern && hasTasks(declared as ClientCapabilities) ? 'tasks' : 'tools',
    };
  }

  /** For a 2025-era client, the SDK puts the questions itself and then calls the handler again. */
  async #toQuestions(call: AnyCall, { requests, resume }: NeedsInput): Promise<unknown> {
    const lacking = Object.values(requests)
      .map(abilityFor)
      .find((ability) => !call.client.can[ability]);
    if (lacking) {
      const { capability, need } = ABILITIES[lacking];
      const message = `This request needs to ${need}, which this client does not support.`;
      const hint = 'Tell the user; it works from a client that does.';
      if (this.#revision === MODERN_REVISION) {
        throw new RequestError(message, {
          hint,
          code: MISSING_CAPABILITY,
          data: { requiredCapabilities: capability },
        });
      }
      return Reflect.get(fail(call.method, new ToolError(message, { hint, code: 'cannot_ask' })), 'result');
    }
    const state = resume === undefined ? undefined : seal(await this.backend.stateKey(), call, resume);
    return { resultType: 'input_required', inputRequests: requests, ...(state && { requestState: state }) };
  }

  /** Recasts the blocks that an early revision lacks. */
  #withOlderContent(method: Method, result: Result<Method>): Result<Method> {
    const revision = this.#revision;
    if (revision >= HAS_ALL_BLOCKS) return result;
    const recast = (block: ContentBlock): ContentBlock => contentFor(revision, block);
    if (method === 'tools/call')
      return { ...result, content: ((result as Result<typeof method>).content ?? []).map(recast) };
    if (method !== 'prompts/get') return result;
    const { messages } = result as Result<typeof method>;
    return { ...result, messages: messages.map((each) => ({ ...each, content: recast(each.content) })) };
  }

  protected toProtocolError(error: unknown): ProtocolError {
    if (error instanceof RequestError) return new ProtocolError(error.code, error.explanation, error.data);
    if (error instanceof ExplainedError) return new ProtocolError(INTERNAL_ERROR, error.explanation);
    return new ProtocolError(INTERNAL_ERROR, reportFault(this.backend.log, error).explanation);
  }
}

/** A progress token means something on one hop only. */
function withoutProgressToken(params: Params<Method>): Params<Method> {
  const { progressToken: _, ...meta } = params._meta ?? {};
  return { ...params, _meta: Object.keys(meta).length > 0 ? meta : undefined };
}
