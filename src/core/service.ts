import type {
  CallToolResult,
  CompleteRequestParams,
  CompleteResult,
  GetPromptResult,
  InputRequest,
  ListPromptsResult,
  ListResourcesResult,
  ListResourceTemplatesResult,
  ListToolsResult,
  LoggingLevel,
  ReadResourceResult,
  Tool,
} from '@modelcontextprotocol/server';
import type { Background, Jobs } from './jobs.ts';
import type { Json } from './json.ts';
import type { Policy } from './policy.ts';
import type { StateStore } from './state.ts';

/** A server you wrote, a remote server and a gateway of many are all this. Members do not use `this`. */
export interface Service {
  readonly info: ServerInfo;
  /** A tool's failure is a result with `isError`. Any other request fails with a `RequestError`. */
  handle<M extends Method>(call: Call<M>): Promise<Outcome<M>>;
  /** Says where a call would go, without making it. */
  locate(call: AnyCall): Destination | Promise<Destination>;
  /** Reports changes from the moment of this call until `signal` aborts. */
  watch(filter: Filter, signal: AbortSignal): AsyncIterable<Change>;
  close(): Promise<void>;
  /** The `kind` of each of its background tools. It is asked on every call, so it must start nothing. */
  backgroundTools?(): readonly string[];
  /** Set once it stands behind the layers that run jobs. */
  readonly jobs?: Jobs;
}

export type Middleware = (inner: Service) => Service;

export interface ServerInfo {
  /** Behind a gateway, the key of the server's entry. */
  name: string;
  version: string;
  title?: string;
  instructions?: string;
  thirdParty?: boolean;
  /** The server's own defaults. The operator's policy overrides them. */
  policy?: Policy;
}

/** `tool` is set for a call to a tool that exists. */
export interface Destination {
  server: ServerInfo;
  tool?: ToolInfo | undefined;
}

export type Effect = 'read' | 'write' | 'destroy';

export interface ToolInfo {
  /** The tool as it is listed. */
  definition: Tool;
  /** Behind a gateway, the name that its own server gives it. */
  ownName?: string | undefined;
  effect: Effect;
  idempotent: boolean;
  /** The tool's own defaults. The operator's policy for this tool overrides them. */
  policy?: Policy | undefined;
  background?: Background | undefined;
  /** Decides in place of `effect` whether one call needs approval. A string is the reason to show. */
  needsApproval?: ((call: Call<'tools/call'>) => Promise<boolean | string>) | undefined;
}

type Meta = { _meta?: Record<string, unknown> | undefined };
type Paged = Meta & { cursor?: string | undefined };

interface Methods {
  'tools/list': [Paged, ListToolsResult];
  'tools/call': [Meta & { name: string; arguments?: Record<string, unknown> | undefined }, CallToolResult];
  'resources/list': [Paged, ListResourcesResult];
  'resources/templates/list': [Paged, ListResourceTemplatesResult];
  'resources/read': [Meta & { uri: string }, ReadResourceResult];
  'prompts/list': [Paged, ListPromptsResult];
  'prompts/get': [Meta & { name: string; arguments?: Record<string, string> | undefined }, GetPromptResult];
  'completion/complete': [CompleteRequestParams, CompleteResult];
}

export type Method = keyof Methods;
export type Params<M extends Method> = Methods[M][0];
export type Result<M extends Method> = Methods[M][1];

export interface Call<M extends Method> {
  method: M;
  params: Params<M>;
  caller: Caller;
  client: ClientInfo;
  /** Aborts when the client cancels or disconnects, or a guard stops the call. */
  signal: AbortSignal;
  progress(update: Progress): void;
  log(entry: LogEntry): void;
  /** What the client answered to the requests of the previous round, by key. Not yet validated. */
  answers?: Record<string, unknown> | undefined;
  /** The `resume` that this service returned in the previous round. The client cannot read or alter it. */
  resume?: Json | undefined;
  /** The caller's idempotency key, once the guard has taken it out of the arguments. */
  requestId?: string | undefined;
  /** Backs `ctx.state`. */
  state?: StateStore | undefined;
  /** Tells outer guards that the call has passed all the guards, and its work begins. Throws if it was stopped. */
  onStart?: (() => void) | undefined;
  /** Set on the call that runs an accepted job, with what the tool's `beforeJob` gave. */
  job?: { prepared: Json | undefined } | undefined;
  /** Set by a layer outside the guards that answers the call itself, once audit and the rate limit have seen it. */
  atDesk?: { tool: ToolInfo | undefined; answer(): Promise<Outcome<'tools/call'>> } | undefined;
}

/** A call of any method, which narrows on `method`. */
export type AnyCall<M extends Method = Method> = { [Each in M]: Call<Each> }[M];

export type Outcome<M extends Method> = { kind: 'done'; result: Result<M> } | NeedsInput;

/** The call is made again with `answers` and `resume`. */
export interface NeedsInput {
  kind: 'input';
  requests: Record<string, InputRequest>;
  resume?: Json | undefined;
}

/** Who is calling, as verified by the wire. */
export interface Caller {
  id: string;
  /** Absent when the caller may use everything. */
  access?: Access | undefined;
}

export interface Access {
  /** Patterns of tool names, with `*` for any run of characters. */
  tools?: string[] | undefined;
  /** Further patterns, of which only the reads may be used. */
  readTools?: string[] | undefined;
  readOnly?: boolean | undefined;
  profile?: string | undefined;
}

/** What the client says about itself. Not verified. */
export interface ClientInfo {
  name?: string | undefined;
  version?: string | undefined;
  /** A label for the audit log, such as `stdio` or `cli`. */
  connection: string;
  can: Abilities;
  /** How it follows a job. A client that does not, such as the command line, waits for a background tool. */
  jobs?: 'tasks' | 'tools' | undefined;
}

/** What a client can be asked for. */
export interface Abilities {
  form: boolean;
  url: boolean;
  model: boolean;
  modelTools: boolean;
  roots: boolean;
}

export interface Progress {
  progress: number;
  total?: number | undefined;
  message?: string | undefined;
}

export interface LogEntry {
  level: LoggingLevel;
  data: unknown;
  logger?: string | undefined;
}

export type ListKind = 'tools' | 'prompts' | 'resources';

export interface Filter {
  caller: Caller;
  lists: readonly ListKind[];
  uris: readonly string[];
}

export type Change = { list: ListKind } | { uri: string };
