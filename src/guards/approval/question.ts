import { z } from 'zod';
import { compose } from '../../core/around.ts';
import type { Answer, Ask } from '../../core/ask.ts';
import { isObject } from '../../core/json.ts';
import { MIDDLEWARE_PREFIX } from '../../core/round.ts';
import type { Middleware, NeedsInput } from '../../core/service.ts';
import { describeCall, type Subject } from './subject.ts';

const KEY_PREFIX = 'approval-';

const FORM = z.object({
  remember: z.boolean().default(false).meta({
    title: 'Always allow this tool',
    description: 'With any arguments, until its definition changes.',
  }),
});

/** Holds the fingerprint, so that a tool that changes between rounds is asked about again. */
export function keyOf({ fingerprint }: Subject): string {
  return KEY_PREFIX + fingerprint.slice(0, 32);
}

export function askForApproval(ask: Ask, subject: Subject): Promise<Answer<z.infer<typeof FORM>>> {
  return ask(`Allow this call?\n\n${describeCall(subject)}`, FORM, { key: keyOf(subject) });
}

/** Lets approval questions through `masking` as they are: a mask could hide what the person agrees to. */
export function exceptApprovalQuestions(masking: Middleware): Middleware {
  // By `resume`, which masking passes on untouched.
  const questions = new WeakMap<object, NeedsInput>();
  const keep = onQuestion((input) => {
    const isApproval = Object.keys(input.requests).every((key) =>
      key.startsWith(MIDDLEWARE_PREFIX + KEY_PREFIX),
    );
    if (isApproval && isObject(input.resume)) questions.set(input.resume, input);
    return input;
  });
  const restore = onQuestion((input) => (isObject(input.resume) && questions.get(input.resume)) || input);
  return compose(restore, masking, keep);
}

function onQuestion(change: (input: NeedsInput) => NeedsInput): Middleware {
  return (inner) => ({
    ...inner,
    handle: (call) =>
      call.client.can.form
        ? inner.handle(call).then((outcome) => (outcome.kind === 'input' ? change(outcome) : outcome))
        : inner.handle(call),
  });
}
