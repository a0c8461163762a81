import type {
  CreateMessageRequestParams,
  CreateMessageResultWithTools,
  InputRequest,
  Root,
} from '@modelcontextprotocol/server';
import { toForm } from './form.ts';
import { isObject } from './json.ts';
import type { Round } from './round.ts';
import { describeIssues, type OutputOf, type Schema } from './schema.ts';
import type { Abilities } from './service.ts';

export interface AskOptions {
  /** Names the question on the wire. By default it is known by its content. */
  key?: string;
}

export type Refusal = { action: 'decline' | 'cancel'; content?: undefined };
export type Answer<T> = { action: 'accept'; content: T } | Refusal;
export type ModelReply = CreateMessageResultWithTools & { text: string };

/**
 * Asks the client for input. The handler stops here and is run again from its start with the answer, so
 * ask before any side effect. Questions put side by side, as with `Promise.all`, travel together.
 */
export interface Ask {
  /** Asks the user to agree. */
  (message: string, schema?: undefined, options?: AskOptions): Promise<Answer<undefined>>;
  /** Asks the user to fill in a flat form. An answer that does not fit the schema is asked for again. */
  <S extends Schema>(message: string, schema: S, options?: AskOptions): Promise<Answer<OutputOf<S>>>;
  /** Sends the user to a web page, for what must not pass through the client, such as a password. */
  url(message: string, url: string, options?: AskOptions): Promise<Answer<undefined>>;
  /** Asks the client's model (sampling). */
  model(prompt: string | CreateMessageRequestParams, options?: AskOptions): Promise<ModelReply>;
  /** Asks for the folders that the client works in. */
  roots(options?: AskOptions): Promise<Root[]>;
  /** Makes a JSON value once, and gives the same value in every later round of this call. */
  once<T>(name: string, make: () => T | Promise<T>): Promise<T>;
}

const DEFAULT_MAX_TOKENS = 1024;

export function createAsk(round: Round): Ask {
  const ask = (message: string, schema?: Schema, options?: AskOptions) =>
    askForm(round, message, schema, options);
  ask.url = (message: string, url: string, options?: AskOptions) =>
    put(round, toUrlRequest(message, url), options, readAction);
  ask.model = (prompt: string | CreateMessageRequestParams, options?: AskOptions) =>
    put(round, { method: 'sampling/createMessage', params: toSampling(prompt) }, options, readModelReply);
  ask.roots = (options?: AskOptions) => put(round, { method: 'roots/list', params: {} }, options, readRoots);
  ask.once = <T>(name: string, make: () => T | Promise<T>) => round.once(name, make);
  return ask as Ask;
}

/** Which of a client's abilities a request needs. */
export function abilityFor(request: InputRequest): keyof Abilities {
  if (request.method === 'roots/list') return 'roots';
  if (request.method === 'elicitation/create') return request.params.mode === 'url' ? 'url' : 'form';
  return request.params.tools || request.params.toolChoice ? 'modelTools' : 'model';
}

type Reader<T> = (answer: Record<string, unknown>) => T | undefined;

async function put<T>(round: Round, request: InputRequest, options: AskOptions | undefined, read: Reader<T>) {
  const key = round.keyFor(request, options?.key);
  const answer = round.answerTo(key);
  const value = isObject(answer) ? read(answer) : undefined;
  if (value === undefined) return round.pause(key, request);
  round.accept(key, answer);
  return value;
}

async function askForm(
  round: Round,
  message: string,
  schema?: Schema,
  options?: AskOptions,
): Promise<Answer<unknown>> {
  const requestedSchema = toForm(schema);
  const request = (text: string): InputRequest => ({
    method: 'elicitation/create',
    params: { mode: 'form', message: text, requestedSchema },
  });
  const key = round.keyFor(request(message), options?.key);
  const given = round.answerTo(key);
  if (!isObject(given)) return round.pause(key, request(message));
  let answer: Answer<unknown> | undefined = readAction(given);
  if (!answer) return round.pause(key, request(message));
  if (schema && answer.action === 'accept') {
    const checked = await schema['~standard'].validate(given.content ?? {});
    if (checked.issues)
      return round.pause(key, request([message, ...describeIssues(checked.issues)].join('\n')));
    answer = { action: 'accept', content: checked.value };
  }
  round.accept(key, given);
  return answer;
}

function readAction({ action }: Record<string, unknown>): Answer<undefined> | undefined {
  if (action === 'accept') return { action, content: undefined };
  return action === 'decline' || action === 'cancel' ? { action } : undefined;
}

/** The `elicitationId` of the 2025 revisions is added on the wire. */
function toUrlRequest(message: string, url: string): InputRequest {
  return { method: 'elicitation/create', params: { mode: 'url', message, url } } as InputRequest;
}

function toSampling(prompt: string | CreateMessageRequestParams): CreateMessageRequestParams {
  if (typeof prompt !== 'string') return prompt;
  return {
    messages: [{ role: 'user', content: { type: 'text', text: prompt } }],
    maxTokens: DEFAULT_MAX_TOKENS,
  };
}

function readModelReply(answer: Record<string, unknown>): ModelReply | undefined {
  const blocks = [answer.content].flat();
  if (!blocks.every(isObject)) return undefined;
  const text = blocks.map((block) => (block.type === 'text' ? String(block.text) : '')).join('');
  return { ...(answer as CreateMessageResultWithTools), text };
}

function readRoots({ roots }: Record<string, unknown>): Root[] | undefined {
  const isValid =
    Array.isArray(roots) && roots.every((root) => isObject(root) && typeof root.uri === 'string');
  return isValid ? roots : undefined;
}
