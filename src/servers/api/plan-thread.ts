// Parsing a large document cannot be done a little at a time, so it gets a thread, of which this module is the
// entry. It is only ever imported dynamically, so the bundle gives it a file of its own.
import { once } from 'node:events';
import { parentPort, Worker, workerData } from 'node:worker_threads';
import { UsageError } from '../../core/errors.ts';
import { type Source, unusable } from './document.ts';
import { makePlan, type Plan } from './plan.ts';
import type { Settings } from './settings.ts';

type Reply = { plan: Plan } | { message: string; hint: string | undefined };

export async function planInThread(source: Source, settings: Settings): Promise<Plan> {
  // Run from source, the entry is TypeScript, which a thread cannot load.
  if (import.meta.url.endsWith('.ts')) return makePlan(source, settings);
  const options = { workerData: { mcpwrightPlan: [source, settings] }, execArgv: [] };
  const worker = new Worker(new URL(import.meta.url), options);
  const [reply] = (await once(worker, 'message').catch((cause) =>
    Promise.reject(unusable(settings, cause)),
  )) as [Reply];
  if ('plan' in reply) return reply.plan;
  throw new UsageError(reply.message, reply);
}

if (workerData?.mcpwrightPlan) {
  const [source, settings]: [Source, Settings] = workerData.mcpwrightPlan;
  makePlan(source, settings).then(
    (plan) => parentPort?.postMessage({ plan } satisfies Reply),
    ({ message, hint }: UsageError) => parentPort?.postMessage({ message, hint } satisfies Reply),
  );
}
