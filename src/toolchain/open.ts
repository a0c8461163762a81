import { UsageError } from '../core/errors.ts';
import type { Service } from '../core/service.ts';
import { requireAgreement } from './agreement.ts';
import { exportDotenv } from './environment.ts';
import type { HttpSettings, Plan } from './plan.ts';
import type { Runtime, StackOptions } from './runtime.ts';
import { startEntries } from './start.ts';

export interface Toolchain {
  /** Not yet guarded. Closing it ends every server and stops watching the config. */
  service: Service;
  /** For `guarded(service, runtime, { ...guardOptions, … })`. */
  guardOptions: StackOptions;
  http: HttpSettings;
}

export interface OpenOptions {
  /** Applies changes to the config while running. */
  watch?: boolean;
}

export async function openToolchain(
  plan: Plan,
  runtime: Runtime,
  _options: OpenOptions = {},
): Promise<Toolchain> {
  requireAgreement(plan.found);
  for (const secret of plan.secrets) runtime.redactor.addSecret(secret);
  exportDotenv(plan.dotenv);
  const [only, second] = await startEntries(plan, runtime);
  if (!only || second) throw new UsageError('Only one server can be opened so far.');
  return { service: only.service, guardOptions: { policy: plan.policy }, http: plan.http };
}
