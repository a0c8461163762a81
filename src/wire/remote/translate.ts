import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ClientCapabilities,
  type InputRequest,
  LOG_LEVEL_META_KEY,
  SERVER_INFO_META_KEY,
} from '@modelcontextprotocol/client';
import type { Action } from '../../core/around.ts';
import { isObject, setOwn } from '../../core/json.ts';
import { done, withText } from '../../core/outcomes.ts';
import type { Abilities, Call, Outcome, Result } from '../../core/service.ts';
import { TASKS_CAPABILITY } from '../tasks/negotiation.ts';
import type { Trail } from './trail.ts';

/** Metadata that means something on one hop only. */
const HOP_BY_HOP = /^(io\.modelcontextprotocol\/|mcpwright\/|progressToken$)/;

/** A call's params for the next hop. A 2026 server is also told who asks, and what they can do. */
export function toUpstream(
  call: Call<Action>,
  isModern: boolean,
  { trail, withTasks = false }: { trail?: Trail; withTasks?: boolean } = {},
): Record<string, unknown> {
  // The SDK puts in a token of its own.
  const meta: Record<string, unknown> = { progressToken: 0 };
  const params: Record<string, unknown> = { _meta: meta };
  copy(call.params, params, (key) => key !== '_meta' && key !== 'task');
  copy(call.params._meta, meta, (key) => !HOP_BY_HOP.test(key));
  if (!isModern) return params;
  if (trail) meta[CLIENT_INFO_META_KEY] = trail.identityFor(call.client);
  meta[CLIENT_CAPABILITIES_META_KEY] = capabilitiesOf(call.client.can, withTasks);
  meta[LOG_LEVEL_META_KEY] = 'debug';
  if (call.answers) params.inputResponses = call.answers;
  if (typeof call.resume === 'string') params.requestState = call.resume;
  return params;
}

/** An upstream's result, without what our own wire must say for itself. */
export function fromUpstream(received: unknown): Outcome<Action> {
  const given = received as Record<string, unknown>;
  if (given.resultType === 'input_required') {
    const requests = given.inputRequests as Record<string, InputRequest>;
    if (!Object.values(requests).every(isQuestion))
      throw new Error('it asked for input in a form that is not valid');
    return { kind: 'input', requests, resume: given.requestState as string | undefined };
  }
  // What is public among the server's callers is not so among ours, who all share one of its credentials.
  const result = copy(given, {}, (key) => key !== '_meta' && key !== 'cacheScope');
  const meta = given._meta && copy(given._meta, {}, (key) => key !== SERVER_INFO_META_KEY);
  if (meta && Object.keys(meta).length > 0) result._meta = meta;
  const isOfTool = Array.isArray(result.content);
  return done<Action>(isOfTool ? withText(result as Result<'tools/call'>) : (result as Result<Action>));
}

function copy(
  from: unknown,
  to: Record<string, unknown>,
  isKept: (key: string) => boolean,
): Record<string, unknown> {
  if (isObject(from)) for (const key of Object.keys(from)) if (isKept(key)) setOwn(to, key, from[key]);
  return to;
}

function isQuestion(request: unknown): boolean {
  if (!isObject(request)) return false;
  const needsParams = request.method === 'elicitation/create' || request.method === 'sampling/createMessage';
  return needsParams ? isObject(request.params) : request.method === 'roots/list';
}

function capabilitiesOf(
  { form, url, model, modelTools, roots }: Abilities,
  withTasks: boolean,
): ClientCapabilities {
  return {
    ...((form || url) && { elicitation: { ...(form && { form: {} }), ...(url && { url: {} }) } }),
    ...(model && { sampling: modelTools ? { tools: {} } : {} }),
    ...(roots && { roots: {} }),
    ...(withTasks && TASKS_CAPABILITY),
  };
}
