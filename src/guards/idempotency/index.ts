import { setTimeout as sleep } from 'node:timers/promises';
import type { CallToolResult, Tool } from '@modelcontextprotocol/server';
import { aroundTool, type Next, type ToolCall } from '../../core/around.ts';
import { ToolError } from '../../core/errors.ts';
import { digest } from '../../core/json.ts';
import type { Log } from '../../core/log.ts';
import { done } from '../../core/outcomes.ts';
import type { AnyCall, Call, Destination, Method, Middleware, Outcome } from '../../core/service.ts';
import type { Store } from '../../store/store.ts';
import { reviseList } from '../listing.ts';
import type { RulesFor } from '../policies.ts';
import { runAndSettle } from '../start.ts';
import { hasOwnRequestId, publish, readId } from './parameter.ts';
import { type Claim, LEASE_MS, requestRecords } from './records.ts';

const LONGEST_POLL_MS = 250;

type Result = Promise<Outcome<'tools/call'>>;
type Keyed<C> = C & { isIdTaken?: boolean };

/** Runs a call that has a `requestId` at most once, and gives its result again to whoever repeats it. */
export function idempotency(rulesFor: RulesFor, { store, log }: { store: Store; log: Log }): Middleware {
  const claimRequest = requestRecords(store);
  /** Duplicates in this process line up, so that only one of them polls the store. */
  const lastInLine = new Map<string, Result>();

  function takesId(destination: Destination): boolean {
    const { tool } = destination;
    if (!tool || tool.effect === 'read' || !rulesFor(destination).idempotency) return false;
    return !hasOwnRequestId(tool.definition);
  }

  const listed = (definition: Tool, destination: Destination): Tool =>
    destination.tool ? publish(definition, destination.tool, takesId(destination)) : definition;

  async function runClaimed(claim: Claim, call: ToolCall, next: Next<'tools/call'>): Result {
    // The caller must still get the result. A record left behind reads as unknown, which is safe.
    const report = (error: unknown): void => log.error('A requestId could not be recorded', { error });
    const heartbeat = setInterval(() => claim.renew().catch(report), LEASE_MS / 4).unref();
    return runAndSettle(call, next, async (fate, result) => {
      clearInterval(heartbeat);
      const mayRunAgain = fate === 'ended' ? call.tool.idempotent && result?.isError : fate !== 'unknown';
      await (mayRunAgain ? claim.release() : claim.finish(fate === 'ended' ? result : undefined)).catch(
        report,
      );
    });
  }

  async function runOnce(key: string, call: ToolCall, next: Next<'tools/call'>): Result {
    const given = digest(call.params.arguments);
    for (let pause = 5; ; pause = Math.min(pause * 2, LONGEST_POLL_MS)) {
      const record = await claimRequest(key, given);
      if (record.state === 'claimed') return runClaimed(record, call, next);
      if (record.state === 'ended') return done<'tools/call'>(asReplay(record.result));
      if (record.state !== 'running') throw refusal(record.state);
      await sleep(pause, undefined, { signal: call.signal });
    }
  }

  const guard = aroundTool((call, next) => {
    if (!takesId(call)) return next();
    const { requestId: given, ...rest } = call.params.arguments ?? {};
    const requestId = readId(given) ?? offeredId(call);
    const plain: Keyed<ToolCall> = {
      ...call,
      params: { ...call.params, arguments: rest },
      requestId,
      isIdTaken: true,
    };
    if (requestId === undefined) return next(plain);

    const key = digest([call.caller.id, call.server.name, call.params.name, requestId]);
    const run = (): Result => runOnce(key, plain, next);
    const turn = lastInLine.get(key)?.then(run, run) ?? run();
    lastInLine.set(key, turn);
    return turn.finally(() => {
      if (lastInLine.get(key) === turn) lastInLine.delete(key);
    });
  });

  return (inner) => {
    const guarded = guard(inner);
    return {
      ...guarded,
      handle<M extends Method>(call: Call<M>) {
        const { method, params } = call as AnyCall;
        if (method === 'tools/list')
          return reviseList(inner, call as Call<typeof method>, listed) as Promise<Outcome<M>>;
        const hasId =
          method === 'tools/call' &&
          (params.arguments?.requestId !== undefined || offeredId(call) !== undefined);
        return hasId ? guarded.handle(call) : inner.handle(call);
      },
    };
  };
}

/** A caller in this process may set `call.requestId`. One that an outer guard has claimed would never come free. */
function offeredId(call: Keyed<Call<Method>>): string | undefined {
  return call.isIdTaken ? undefined : call.requestId;
}

function asReplay(result: CallToolResult): CallToolResult {
  const text =
    '[Replay: this is the result of an earlier call with the same requestId. The tool was not run again; to run it anew, use a new requestId.]';
  return {
    ...result,
    content: [...result.content, { type: 'text', text }],
    _meta: { ...result._meta, 'mcpwright/replayed': true },
  };
}

function refusal(state: 'unknown' | 'different'): ToolError {
  if (state === 'different') {
    return new ToolError('This requestId was already used with different arguments.', {
      hint: 'Nothing was done. Use a new requestId for a new operation.',
      code: 'request_id_reused',
    });
  }
  return new ToolError(
    'An earlier call with this requestId was cut off, and its result is unknown: it may have taken effect.',
    {
      hint: 'It was not run again. Check what happened, and if it is still needed, use a new requestId.',
      code: 'outcome_unknown',
    },
  );
}
