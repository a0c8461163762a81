import { randomUUID } from 'node:crypto';
import { createCall } from '../core/calls.ts';
import { RequestError, ToolError } from '../core/errors.ts';
import { reportFault } from '../core/faults.ts';
import { isObject, type Json } from '../core/json.ts';
import type { Log } from '../core/log.ts';
import type { AnyCall, Call, Method, Middleware, Outcome } from '../core/service.ts';
import { Errands } from '../store/errands.ts';
import type { Store } from '../store/store.ts';

type Round = Pick<
  Call<Method>,
  'method' | 'params' | 'caller' | 'client' | 'answers' | 'resume' | 'requestId'
>;
type Report =
  { progress: Parameters<Call<Method>['progress']>[0] } | { log: Parameters<Call<Method>['log']>[0] };
type Ending =
  | { outcome: Outcome<Method> }
  | ({ message: string; hint: string | undefined } & (
      | { code: string; retryable: boolean }
      | { code: number; data: unknown }
    ));

/**
 * A 2025-era upstream keeps its request open while it asks, on one replica's connection. When the answer comes
 * to another replica, that one applies the guards and hands the round to the holder.
 */
export function reachHeldCalls(store: Store, log: Log): Middleware {
  return (inner) => {
    const self = randomUUID();
    const errands = new Errands<Round, Report, Ending>(store, self, async (round, signal, report) => {
      const call = createCall(round.method, round.params, {
        ...round,
        signal,
        progress: (progress) => report({ progress }),
        log: (entry) => report({ log: entry }),
      });
      try {
        return { outcome: await runHere(call) };
      } catch (error) {
        const known =
          error instanceof ToolError || error instanceof RequestError ? error : reportFault(log, error);
        return { ...known, message: known.message };
      }
    });

    async function runHere(call: Call<Method>): Promise<Outcome<Method>> {
      const outcome = await inner.handle(call);
      // A newer upstream's state is text, which any replica can send back.
      if (outcome.kind === 'done' || !isObject(outcome.resume)) return outcome;
      if (!(await inner.locate(call as AnyCall)).server.thirdParty) return outcome;
      await errands.open();
      return { ...outcome, resume: { heldBy: self, resume: outcome.resume } };
    }

    async function handle(given: Call<Method>): Promise<Outcome<Method>> {
      if (!isObject(given.resume) || typeof given.resume.heldBy !== 'string') return runHere(given);
      const { heldBy } = given.resume;
      const call = { ...given, resume: given.resume.resume as Json };
      // With the holder gone, the connection here says that the call is lost.
      if (heldBy === self || !(await errands.isThere(heldBy))) return runHere(call);
      const { method, params, caller, client, answers, resume, requestId } = call;
      const round = { method, params, caller, client, answers, resume, requestId };
      const ending = await errands.send(heldBy, round, call.signal, (report) =>
        'log' in report ? call.log(report.log) : call.progress(report.progress),
      );
      if (!ending) {
        throw new ToolError('The replica that held this call stopped answering, so its result is unknown.', {
          hint: 'Check whether it took effect before trying again.',
          code: 'outcome_unknown',
        });
      }
      if ('outcome' in ending) return ending.outcome;
      throw 'retryable' in ending
        ? new ToolError(ending.message, ending)
        : new RequestError(ending.message, ending);
    }

    return {
      ...inner,
      handle: <M extends Method>(call: Call<M>) => handle(call) as Promise<Outcome<M>>,
      close() {
        errands.close();
        return inner.close();
      },
    };
  };
}
