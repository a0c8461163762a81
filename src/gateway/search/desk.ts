import { ToolError } from '../../core/errors.ts';
import { fail } from '../../core/outcomes.ts';
import type { Call, Method, Middleware, Outcome, Service } from '../../core/service.ts';
import { OWN_TOOLS } from './definitions.ts';

type Answer = () => Promise<Outcome<'tools/call'>>;

/** By the call's params, which the guards in front of the desk pass on as they are. */
const answers = new WeakMap<object, Answer>();

/** Has a call that tool search answers itself pass audit and the rate limit first, as any other does. */
export function answerAtDesk(
  guarded: Service,
  call: Call<'tools/call'>,
  answer: Answer,
): Promise<Outcome<'tools/call'>> {
  const params = { ...call.params };
  answers.set(params, () =>
    answer().catch((error: unknown) => {
      if (error instanceof ToolError) return fail(call.method, error);
      throw error;
    }),
  );
  return guarded.handle({ ...call, params });
}

/** Stands among the guards, in front of permissions: every caller may search what it may use. */
export const searchDesk: Middleware = (inner) => ({
  ...inner,
  handle: <M extends Method>(call: Call<M>) =>
    (answers.get(call.params)?.() as Promise<Outcome<M>> | undefined) ?? inner.handle(call),
  locate: (call) =>
    call.method === 'tools/call' && answers.has(call.params)
      ? { server: inner.info, tool: OWN_TOOLS.get(call.params.name) }
      : inner.locate(call),
});
