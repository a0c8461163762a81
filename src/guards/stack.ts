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
  return compose(...Object.values(layersOf(options)));
}

/** The guards by name, the outermost first. docs/guards.md explains the order. */
export function layersOf(options: GuardOptions): Record<string, Middleware> {
  const rulesFor = followPolicy(options.currentPolicy ?? (() => options));
  return {
    'rate limit': rateLimit(rulesFor),
    permissions: permissions(options.readOnly === true),
    idempotency: idempotency(rulesFor, options),
    ...(!options.approveAll && { approval: approval(rulesFor, options) }),
    timeout: timeout(rulesFor),
    retry: retry(rulesFor),
    concurrency: concurrency(rulesFor),
  };
}
