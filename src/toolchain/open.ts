import { pathToFileURL } from 'node:url';
import { UsageError } from '../core/errors.ts';
import type { Log } from '../core/log.ts';
import type { Policy } from '../core/policy.ts';
import type { Service } from '../core/service.ts';
import type { Store } from '../store/store.ts';
import type { HttpSettings, Plan } from './plan.ts';

export interface Toolchain {
  /** Not yet guarded. Closing it ends every server and stops watching the config. */
  service: Service;
  /** For `guarded(service, runtime, { ...guardOptions, … })`. */
  guardOptions: { policy?: Policy | undefined; serverPolicies: Record<string, Policy> };
  http: HttpSettings;
}

export interface OpenOptions {
  /** Applies changes to the config while running. */
  watch?: boolean;
}

export async function openToolchain(
  plan: Plan,
  _runtime: { store: Store; log: Log },
  _options: OpenOptions = {},
): Promise<Toolchain> {
  const [entry] = plan.entries;
  if (!entry?.name.endsWith('.mjs')) throw new UsageError('Only one .mjs module can be opened so far.');
  const service: Service = (await import(pathToFileURL(entry.name).href)).default;
  return { service, guardOptions: { policy: plan.policy, serverPolicies: {} }, http: plan.http };
}
