import { failOrThrow } from '../../core/outcomes.ts';
import type { Call, Method, Middleware, Outcome, Service } from '../../core/service.ts';
import { OWN_TOOLS } from './definitions.ts';

/** Has a call that tool search answers itself pass audit and the rate limit first, as any other does. */
export function answerAtDesk(
  guarded: Service,
  call: Call<'tools/call'>,
  work: () => Promise<Outcome<'tools/call'>>,
): Promise<Outcome<'tools/call'>> {
  const answer = () => work().catch((error: unknown) => failOrThrow(call.method, error));
  return guarded.handle({ ...call, atDesk: { tool: OWN_TOOLS.get(call.params.name), answer } });
}

/** Stands among the guards, in front of permissions: every caller may search what it may use. */
export const searchDesk: Middleware = (inner) => ({
  ...inner,
  handle: <M extends Method>(call: Call<M>) =>
    call.atDesk ? (call.atDesk.answer() as Promise<Outcome<M>>) : inner.handle(call),
  locate: (call) => (call.atDesk ? { server: inner.info, tool: call.atDesk.tool } : inner.locate(call)),
});
