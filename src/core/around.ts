import { type Ask, createAsk } from './ask.ts';
import { LIST_FIELDS } from './calls.ts';
import { failOrThrow } from './outcomes.ts';
import { MIDDLEWARE_PREFIX, Round } from './round.ts';
import type {
  AnyCall,
  Call,
  Destination,
  Method,
  Middleware,
  Outcome,
  Service,
  ToolInfo,
} from './service.ts';

/** The methods that run somebody's handler, as opposed to listing. */
export type Action = 'tools/call' | 'resources/read' | 'prompts/get' | 'completion/complete';

export type ActionCall = AnyCall<Action> & Destination & { ask: Ask };
export type ToolCall = Call<'tools/call'> & Destination & { tool: ToolInfo; ask: Ask };

/** Runs the rest of the chain, with the same call unless another is given. */
export type Next<M extends Method> = (call?: Call<M>) => Promise<Outcome<M>>;

type Around<C, M extends Method> = (call: C, next: Next<M>) => Outcome<M> | Promise<Outcome<M>>;

/** Middleware around each call to a tool that exists. Throw a `ToolError` to refuse the call. */
export function aroundTool(around: Around<ToolCall, 'tools/call'>): Middleware {
  return aroundAction((call, next) =>
    call.tool ? around(call as ToolCall, next as Next<'tools/call'>) : next(),
  );
}

/** Middleware around each tool call, resource read, prompt and completion, known or not. */
export function aroundAction(around: Around<ActionCall, Action>): Middleware {
  return withDestination(async (call, { server, tool }, inner) => {
    const round = new Round(call, MIDDLEWARE_PREFIX);
    const next: Next<Action> = (changed = call) => {
      round.assertRunning();
      return inner.handle(round.inward(changed));
    };
    try {
      // On Node 20 a spread that adds properties costs more than all the rest of this layer.
      const outcome = await around(Object.assign({}, call, { server, tool, ask: createAsk(round) }), next);
      if (!round.isPaused) {
        if (outcome?.kind === 'done' && outcome.result) return outcome;
        if (outcome?.kind === 'input') return round.outward(outcome);
        throw new TypeError("A middleware must return what next() gave, or { kind: 'done', result }.");
      }
    } catch (error) {
      if (!round.isPaused) return failOrThrow(call.method, error);
    }
    return round.questions();
  });
}

/** For a layer that asks no question, and so needs neither a frame of state nor its own copy of the call. */
export function withDestination(
  layer: (call: AnyCall<Action>, destination: Destination, inner: Service) => Promise<Outcome<Action>>,
): Middleware {
  return (inner) => {
    function intercept(call: AnyCall<Action>): Promise<Outcome<Action>> {
      const refuse = async (error: unknown): Promise<Outcome<Action>> => failOrThrow(call.method, error);
      try {
        const found = inner.locate(call);
        if (found instanceof Promise) return found.then((to) => layer(call, to, inner)).catch(refuse);
        return layer(call, found, inner);
      } catch (error) {
        return refuse(error);
      }
    }

    return {
      ...inner,
      handle: <M extends Method>(call: Call<M>) =>
        call.method in LIST_FIELDS
          ? inner.handle(call)
          : (intercept(call as AnyCall<Action>) as Promise<Outcome<M>>),
    };
  };
}

/** One middleware from several. The first is the outermost. */
export function compose(...layers: Middleware[]): Middleware {
  return (inner) => layers.reduceRight((service, layer) => layer(service), inner);
}
