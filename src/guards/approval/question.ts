import { z } from 'zod';
import type { Answer, Ask } from '../../core/ask.ts';
import { MIDDLEWARE_PREFIX } from '../../core/round.ts';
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

/** Such a question must reach the person as it is: a mask could hide what they are agreeing to. */
export function isApprovalQuestion(key: string): boolean {
  return key.startsWith(MIDDLEWARE_PREFIX + KEY_PREFIX);
}
