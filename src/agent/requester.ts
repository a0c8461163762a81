import type { ElicitRequestParams, ElicitResult } from '@modelcontextprotocol/server';
import { type CallOptions, createCall } from '../core/calls.ts';
import { callToEnd } from '../core/rounds.ts';
import type { Method, Params, Result, Service } from '../core/service.ts';

export type OnQuestion = (
  question: ElicitRequestParams,
  context: { signal: AbortSignal },
) => ElicitResult | Promise<ElicitResult>;

/** Makes the requests of one turn, with its caller and its signal. */
export interface Requester {
  service: Service;
  options: CallOptions & { signal: AbortSignal };
  /** `onWait` hears how long each of its questions took to answer. */
  request<M extends Method>(
    method: M,
    params: Params<M>,
    more?: CallOptions & { onWait?(ms: number): void },
  ): Promise<Result<M>>;
}

export function createRequester(service: Service, options: Requester['options'], ask: OnQuestion): Requester {
  return {
    service,
    options,
    request: (method, params, { onWait, ...more } = {}) =>
      callToEnd(service, createCall(method, params, { ...options, ...more }), async (question, signal) => {
        const asked = performance.now();
        const answer = await ask(question.params as ElicitRequestParams, { signal });
        onWait?.(performance.now() - asked);
        return answer;
      }),
  };
}
