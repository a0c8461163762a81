import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type InputRequest,
  LOG_LEVEL_META_KEY,
  SERVER_INFO_META_KEY,
} from '@modelcontextprotocol/client';
import type { Action } from '../../core/around.ts';
import { isObject } from '../../core/json.ts';
import type { Abilities, Call, Outcome, Result } from '../../core/service.ts';

/** Metadata that means something on one hop only. */
const HOP_BY_HOP = /^(io\.modelcontextprotocol\/|mcpwright\/|progressToken$)/;

/** A call's params for the next hop. */
export function toUpstream(call: Call<Action>, isModern: boolean): Record<string, unknown> {
  const { _meta: given, task: _, ...params } = call.params as Record<string, unknown>;
  const meta = isObject(given)
    ? Object.fromEntries(Object.entries(given).filter(([key]) => !HOP_BY_HOP.test(key)))
    : {};
  params._meta = meta;
  if (!isModern) return params;
  meta[CLIENT_CAPABILITIES_META_KEY] = capabilitiesOf(call.client.can);
  meta[LOG_LEVEL_META_KEY] = 'debug';
  if (call.answers) params.inputResponses = call.answers;
  if (typeof call.resume === 'string') params.requestState = call.resume;
  return params;
}

/** An upstream's result, without what our own wire must say for itself. */
export function fromUpstream(given: Result<Action>): Outcome<Action> {
  // What is public among the server's callers is not so among ours, who all share one of its credentials.
  const { _meta, resultType, cacheScope: _, ...result } = given as Record<string, unknown>;
  if (resultType === 'input_required') {
    const requests = result.inputRequests as Record<string, InputRequest>;
    if (!Object.values(requests).every(isQuestion))
      throw new Error('it asked for input in a form that is not valid');
    return { kind: 'input', requests, resume: result.requestState as string | undefined };
  }
  if (isObject(_meta)) {
    const { [SERVER_INFO_META_KEY]: _server, ...meta } = _meta;
    if (Object.keys(meta).length > 0) result._meta = meta;
  }
  return { kind: 'done', result: result as Result<Action> };
}

function isQuestion(request: unknown): boolean {
  if (!isObject(request)) return false;
  const needsParams = request.method === 'elicitation/create' || request.method === 'sampling/createMessage';
  return needsParams ? isObject(request.params) : request.method === 'roots/list';
}

function capabilitiesOf({ form, url, model, modelTools, roots }: Abilities): ClientCapabilities {
  return {
    ...((form || url) && { elicitation: { ...(form && { form: {} }), ...(url && { url: {} }) } }),
    ...(model && { sampling: modelTools ? { tools: {} } : {} }),
    ...(roots && { roots: {} }),
  };
}
