import { z } from 'zod';
import { milliseconds } from '../core/duration.ts';
import { messageOf } from '../core/errors.ts';
import { type GlobalPolicy, type Policy, parseRate } from '../core/policy.ts';

/** A check that reports whatever `parse` throws. */
function parsedBy<T>(parse: (value: T) => unknown): (value: T, context: z.RefinementCtx) => void {
  return (value, context) => {
    try {
      parse(value);
    } catch (error) {
      context.addIssue({ code: 'custom', message: messageOf(error) });
    }
  };
}

const duration = z
  .union([z.string(), z.number()], 'Expected a duration, such as "30s".')
  .superRefine(parsedBy(milliseconds));

const toolSettings = {
  timeout: duration.describe(
    'How long a call may go without ending or reporting progress. Default: "30s", or "60s" for a third-party server.',
  ),
  maxTimeout: duration.describe('How far progress can extend a call. Default: "10m".'),
  retries: z
    .int()
    .min(0)
    .max(10)
    .describe('Further tries of a read or an idempotent tool after a fault that may pass. Default: 2.'),
  rateLimit: z
    .union([z.string(), z.literal(false)], 'Expected a rate, such as "6000/min", or false.')
    .superRefine(parsedBy((rate) => rate === false || parseRate(rate)))
    .describe('Calls that each caller may make, such as "10/s". Default: "6000/min" over all servers.'),
  approval: z
    .enum(['auto', 'required', 'skip'])
    .describe('Whether a person must agree to a call. Default: "auto", which asks before a tool destroys.'),
  idempotency: z.boolean().describe('Whether tools that are not reads accept a requestId. Default: true.'),
  maskPersonalData: z
    .boolean()
    .describe('Masks phone numbers, id numbers, cards and e-mail addresses in results.'),
  maxOutputTokens: z
    .union([z.int().min(500), z.literal(false)], 'Expected a whole number from 500 up, or false.')
    .describe('A longer result is cut, and the rest can be fetched in pages. Default: 20000.'),
};

const serverSettings = {
  ...toolSettings,
  concurrency: z.int().min(1).describe('How many calls one server runs at once. Default: 64.'),
  queue: z.int().min(0).describe('How many more calls may wait for their turn. Default: 1024.'),
  tools: z
    .record(z.string(), z.strictObject(toolSettings).partial())
    .describe('Settings by tool name, with * for any run of characters.'),
};

/** The `policy` of one server's entry. */
export const serverPolicySchema = z.strictObject(serverSettings).partial() satisfies z.ZodType<Policy>;

/** The `policy` at the top of a config. */
export const policySchema = z
  .strictObject({
    ...serverSettings,
    approvalExpiry: duration.describe(
      'How long a request for approval, and then the approval, stays good. Default: "15m".',
    ),
    auditRetention: duration.describe('How long the audit log keeps a record. Default: "30d".'),
  })
  .partial() satisfies z.ZodType<GlobalPolicy>;

/** What `"trust": true` stands for. The entry's own `policy` goes on top: `{ ...TRUSTED, ...policy }`. */
export const TRUSTED: Policy = { approval: 'skip' };
