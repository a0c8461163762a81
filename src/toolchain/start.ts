import { UsageError } from '../core/errors.ts';
import { digest } from '../core/json.ts';
import type { Service } from '../core/service.ts';
import { createBuiltin } from './builtin.ts';
import { environmentWith } from './environment.ts';
import type { Entry, Plan } from './plan.ts';
import type { Runtime } from './runtime.ts';
import { unavailable } from './unavailable.ts';

/** An entry with its service. */
export interface Started {
  entry: Entry;
  service: Service;
  /** Changes with whatever the service was made from. */
  origin: string;
}

/** Makes a service for each entry, keeping those of `earlier` that have not changed. All or nothing. */
export async function startEntries(
  plan: Plan,
  runtime: Runtime,
  earlier: Started[] = [],
  create = createService,
): Promise<Started[]> {
  const outcomes = await Promise.allSettled(
    plan.entries.map(async (entry): Promise<Started[]> => {
      const origin = originOf(entry, plan);
      const kept = earlier.find((each) => each.origin === origin);
      try {
        return [{ entry, origin, service: kept?.service ?? (await create(entry, plan, runtime)) }];
      } catch (error) {
        // A root that the user chose is no optional matter.
        if (!(entry.optional && error instanceof UsageError) || (plan.root && entry.name === 'workspace'))
          throw error;
        runtime.log.warn(`Starting without ${entry.name}. ${error.explanation}`);
        return [];
      }
    }),
  );
  const started = outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []));
  const failure = outcomes.find((outcome) => outcome.status === 'rejected');
  if (!failure) return started;
  const added = started.filter(({ service }) => !earlier.some((each) => each.service === service));
  await Promise.allSettled(added.map(({ service }) => service.close()));
  const { reason } = failure;
  if (!(reason instanceof UsageError)) throw reason;
  // What a module throws may quote a secret, and hosts keep our stderr in their logs.
  const { text } = runtime.redactor;
  throw new UsageError(text(reason.message), { hint: reason.hint && text(reason.hint), cause: reason });
}

function originOf({ name, source, folder }: Entry, { root, dotenv, configFiles, moduleFiles }: Plan): string {
  return digest([
    name,
    source,
    source.kind === 'builtin' && [folder, root, dotenv, configFiles, moduleFiles],
  ]);
}

/** The unguarded service of one entry, under its own names. A third-party server starts on first use. */
export async function createService(entry: Entry, plan: Plan, runtime: Runtime): Promise<Service> {
  const { source, folder } = entry;
  if (source.kind === 'module') return (await import('./module.ts')).loadModule(source.file);
  if (source.kind === 'builtin') {
    const { root, configFiles, moduleFiles } = plan;
    const env = environmentWith(plan.dotenv);
    const {
      store,
      log,
      redactor: { addSecret },
    } = runtime;
    return createBuiltin(source, entry, {
      store,
      log,
      env,
      folder,
      root,
      configFiles,
      moduleFiles,
      addSecret,
    });
  }
  if (source.kind === 'unset') return unavailable(entry.name, source.reason);
  return (await import('./third-party.ts')).createRemote(source, entry, runtime);
}
