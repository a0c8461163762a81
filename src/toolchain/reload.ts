import { stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../core/errors.ts';
import { digest } from '../core/json.ts';
import type { Log } from '../core/log.ts';
import { agreementFile } from './agreement.ts';
import type { Plan } from './plan.ts';
import { resolveTargets } from './targets.ts';

// Polling sees an editor's save-by-rename, a symbolic link and a mounted volume alike.
const POLL_MS = 400;

/** Hands each new state of a plan's configs to `apply` until `signal` aborts. A broken one is only logged. */
export async function followConfigs(
  first: Plan,
  apply: (plan: Plan) => Promise<void>,
  log: Log,
  signal: AbortSignal,
): Promise<void> {
  let running = first;
  // Nothing is taken as seen at first, since the file may have changed while the servers started.
  let seen = '';
  while (await sleep(POLL_MS, true, { signal, ref: false }).catch(() => false)) {
    const stamp = await stampOf(running);
    if (stamp === seen) continue;
    seen = stamp;
    try {
      const next = await resolveTargets(first.request);
      if (next.configFiles[0] !== first.configFiles[0]) throw new Error(`${first.configFiles[0]} is gone.`);
      if (effectOf(next) === effectOf(running)) continue;
      await apply(next);
      running = next;
      log.info('The config has been applied', { servers: next.entries.map(({ name }) => name).join(', ') });
      for (const key of ['store', 'http'] as const) {
        if (digest(next[key]) !== digest(first[key])) log.warn(`The change to "${key}" needs a restart.`);
      }
    } catch (error) {
      log.error(`The config was not applied, and the running one stays. ${messageOf(error)}`);
    }
  }
}

/** Leaves out what changes with a mere comment. */
function effectOf(plan: Plan): string {
  const entries = plan.entries.map((entry) => ({ ...entry, places: undefined }));
  return digest({ ...plan, entries, found: undefined, warnings: undefined });
}

async function stampOf({ configFiles, found }: Plan): Promise<string> {
  const files = found ? [...configFiles, agreementFile(found)] : configFiles;
  const stats = await Promise.all(files.map((file) => stat(file).catch(() => undefined)));
  return stats.map((each) => `${each?.ino} ${each?.size} ${each?.ctimeMs}`).join();
}
