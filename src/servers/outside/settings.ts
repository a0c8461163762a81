import { z } from '../../author/index.ts';
import { type Duration, milliseconds } from '../../core/duration.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import { createLog } from '../../core/log.ts';
import { describeIssues } from '../../core/schema.ts';
import type { BuiltinHost } from '../builtin.ts';

/** What a server that calls an outside service takes from its host. */
export type Surroundings = Pick<BuiltinHost, 'env' | 'folder' | 'log' | 'addSecret'>;

/** For library use, where there is no config file. */
export function processSurroundings(): Surroundings {
  return { env: process.env, folder: process.cwd(), log: createLog(), addSecret() {} };
}

export const concurrencySetting = z
  .int()
  .min(1)
  .max(1000)
  .default(5)
  .describe('How many outside calls run at once.');

export function timeoutSetting(fallback: string): z.ZodPrefault<z.ZodType<number, Duration>> {
  return z
    .union([z.string(), z.number()])
    .describe('How long one outside call may take.')
    .transform((duration, context) => {
      try {
        return milliseconds(duration);
      } catch (error) {
        context.addIssue(messageOf(error));
        return z.NEVER;
      }
    })
    .prefault(fallback);
}

export const httpAddress = z
  .string()
  .refine((text) => /^https?:\/\/[^@/?#]+(\/[^?#]*)?$/i.test(text) && URL.canParse(text), {
    error: 'Write an address that starts with http:// or https://, with no password or query',
  });

/** Checks a library user's options as a config entry is checked. */
export function readOptions<S extends z.ZodType>(server: string, schema: S, options: unknown): z.output<S> {
  const checked = schema.safeParse(options);
  if (checked.success) return checked.data;
  throw new UsageError(`Invalid options for ${server}. ${describeIssues(checked.error.issues).join(' ')}`);
}
