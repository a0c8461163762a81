import { compose } from '../core/around.ts';
import type { Log } from '../core/log.ts';
import type { Middleware } from '../core/service.ts';
import type { Store } from '../store/store.ts';
import { approval } from './approval/index.ts';
import { concurrency } from './concurrency.ts';
import { idempotency } from './idempotency/index.ts';
import { permissions } from './permissions.ts';
import { followPolicy, type PolicyOptions } from './policies.ts';
import { rateLimit } from './rate-limit.ts';
import { retry } from './retry.ts';
import { timeout } from './timeout.ts';

export interface GuardOptions extends PolicyOptions {
  store: Store;
  log: Log;
  redactor: { text(text: string): string };
  /**
   * In place of `policy` and `serverPolicies`, for settings that change while running. It is asked on each
   * call: return the same object until they change. Counters and slots carry over.
   */
  currentPolicy?: (() => PolicyOptions) | undefined;
  /** Hides and refuses every tool that is not a read, for all callers. */
  readOnly?: boolean | undefined;
  /** The person has agreed beforehand to every call, as with `--yes`. */
  approveAll?: boolean | undefined;
}

/** All the guards as one middleware. */
export function guards(options: GuardOptions): Middleware {
  const rulesFor = followPolicy(options.currentPolicy ?? (() => options));
  return compose(
    rateLimit(rulesFor),
    permissions(options.readOnly === true),
    idempotency(rulesFor, options),
    ...(options.approveAll ? [] : [approval(rulesFor, options)]),
    timeout(rulesFor),
    retry(rulesFor),
    concurrency(rulesFor),
  );
}
