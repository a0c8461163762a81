import { compose } from '../core/around.ts';
import type { Log } from '../core/log.ts';
import type { Middleware } from '../core/service.ts';
import type { Store } from '../store/store.ts';
import { approval } from './approval/index.ts';
import { exceptApprovalQuestions } from './approval/question.ts';
import { audit } from './audit/index.ts';
import { concurrency } from './concurrency.ts';
import { idempotency } from './idempotency/index.ts';
import { outputCap } from './output-cap/index.ts';
import { permissions } from './permissions.ts';
import { followPolicy, type PolicyOptions } from './policies.ts';
import { rateLimit } from './rate-limit/index.ts';
import { redaction } from './redaction/index.ts';
import type { Redactor } from './redaction/redactor.ts';
import { retry } from './retry.ts';
import { telemetry } from './telemetry.ts';
import { timeout } from './timeout.ts';

export interface GuardOptions extends PolicyOptions {
  store: Store;
  log: Log;
  redactor: Redactor;
  /**
   * In place of `policy` and `serverPolicies`, for settings that change while running. It is asked on each
   * call: return the same object until they change. Counters and slots carry over.
   */
  currentPolicy?: (() => PolicyOptions) | undefined;
  /** Hides and refuses every tool that is not a read, for all callers. */
  readOnly?: boolean | undefined;
  /** The person has agreed beforehand to every call, as with `--yes`. */
  approveAll?: boolean | undefined;
  /** Answers tool search's own calls, behind audit and the rate limit. */
  searchDesk?: Middleware | undefined;
  /** The two layers of background jobs that stand among the guards. */
  jobs?: { desk: Middleware; gate: Middleware } | undefined;
}

/** All the guards as one middleware. Close the service before the store, so that the audit log is whole. */
export function guards(options: GuardOptions): Middleware {
  return compose(...Object.values(layersOf(options)));
}

/**
 * The guards by name, the outermost first. docs/guards.md gives the reasons for the order.
 * @public to bench/suites/guards.mjs, which times each.
 */
export function layersOf(options: GuardOptions): Record<string, Middleware> {
  const { store, log, redactor, jobs, searchDesk, currentPolicy = () => options } = options;
  const rulesFor = followPolicy(currentPolicy);
  const retention = () => currentPolicy().policy?.auditRetention;
  // Guards that did not see a job being accepted must treat its run as any other call.
  const oncePerJob = jobs ? unlessJob : (guard: Middleware): Middleware => guard;
  return {
    telemetry: telemetry({ redactor }),
    audit: audit({ store, log, redactor, retention }),
    'rate limit': oncePerJob(rateLimit(rulesFor, store)),
    ...(searchDesk && { 'tool search': searchDesk }),
    ...(jobs && { 'job tools': jobs.desk }),
    'output cap': outputCap({ store, log, maxTokens: (to) => rulesFor(to).maxOutputTokens }),
    permissions: permissions(options.readOnly === true),
    idempotency: oncePerJob(idempotency(rulesFor, { store, log })),
    redaction: exceptApprovalQuestions(
      redaction({ redactor, maskPersonalData: (to) => rulesFor(to).maskPersonalData }),
    ),
    ...(!options.approveAll && { approval: oncePerJob(approval(rulesFor, { store, redactor })) }),
    timeout: timeout(rulesFor),
    ...(jobs && { 'hand-over': jobs.gate }),
    retry: retry(rulesFor),
    concurrency: concurrency(rulesFor),
    'upstream telemetry': telemetry({ redactor, side: 'client' }),
  };
}

/** For a guard that had its say when the job was accepted: the job's own run passes it by. */
function unlessJob(guard: Middleware): Middleware {
  return (inner) => {
    const guarded = guard(inner);
    return { ...guarded, handle: (call) => (call.job ? inner : guarded).handle(call) };
  };
}
