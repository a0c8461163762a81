import type { Duration } from '../core/duration.ts';
import { UsageError } from '../core/errors.ts';
import type { Service } from '../core/service.ts';
import { isSupervised } from '../core/supervised.ts';
import type { EntryStatus, GatewayEntries, Profiles } from '../gateway/index.ts';
import type { PolicyOptions } from '../guards/policies.ts';
import { requireAgreement } from './agreement.ts';
import { exportDotenv } from './environment.ts';
import type { HttpSettings, Plan } from './plan.ts';
import type { Runtime, StackOptions } from './runtime.ts';
import { type createService, type Started, startEntries } from './start.ts';

export interface Toolchain {
  /** Not yet guarded. Closing it ends every server and stops watching the config. */
  service: Service;
  /** For `guarded(service, runtime, { ...guardOptions, … })`. They follow the config as it changes. */
  guardOptions: StackOptions;
  http: HttpSettings;
  hasProfile(name: string): boolean;
  status(): EntryStatus[];
}

export interface OpenOptions {
  /** Applies changes to the config while running. */
  watch?: boolean;
  /** How long a list waits for a third-party server once the others are ready. */
  listWait?: Duration;
  /** Makes each entry's service, in place of the usual way. */
  create?: typeof createService;
}

/** A plan that is in effect. */
interface Running {
  plan: Plan;
  started: Started[];
  policies: PolicyOptions;
}

/** Builds the one service that a plan describes. */
export async function openToolchain(
  plan: Plan,
  runtime: Runtime,
  options: OpenOptions = {},
): Promise<Toolchain> {
  const running = await start(plan, runtime, options.create);
  const [only] = running.started;
  const isLone = only && plan.entries.length === 1 && plan.configFiles.length === 0;
  if (!isLone) return openGateway(running, runtime, options);
  const { service, entry } = only;
  return {
    service,
    guardOptions: {},
    http: plan.http,
    hasProfile: () => false,
    status: () => [
      { name: entry.name, ...(isSupervised(service) ? service.status() : { state: 'running' }) },
    ],
  };
}

async function openGateway(
  first: Running,
  runtime: Runtime,
  { watch, listWait, create }: OpenOptions,
): Promise<Toolchain> {
  const { log } = runtime;
  const { gateway } = await import('../gateway/gateway.ts');
  const joined = gateway(entriesOf(first), { profiles: profilesOf(first), log, listWait });
  if (canCheckAtStart(first)) {
    await joined.check().catch(async (error: unknown) => {
      await joined.close();
      throw error;
    });
  }

  let running = first;
  async function apply(plan: Plan): Promise<void> {
    try {
      const next = await start(plan, runtime, create, running.started);
      await joined.replace(entriesOf(next), profilesOf(next));
      running = next;
    } finally {
      exportDotenv(running.plan.dotenv);
    }
  }
  const stop = new AbortController();
  const following =
    watch && first.plan.configFiles.length > 0
      ? import('./reload.ts').then(({ followConfigs }) => followConfigs(first.plan, apply, log, stop.signal))
      : undefined;

  async function close(): Promise<void> {
    stop.abort();
    await following;
    await joined.close();
  }
  return {
    service: { ...joined, close },
    guardOptions: { currentPolicy: () => running.policies, toolSearch: () => running.plan.toolSearch },
    http: first.plan.http,
    hasProfile: (name) => Object.hasOwn(running.plan.profiles, name),
    status: joined.status,
  };
}

async function start(
  plan: Plan,
  runtime: Runtime,
  create: OpenOptions['create'],
  earlier?: Started[],
): Promise<Running> {
  requireAgreement(plan.found);
  const unset = plan.entries.flatMap(({ source }) => (source.kind === 'unset' ? [source.reason] : []));
  if (unset.length > 0 && unset.length === plan.entries.length) throw new UsageError(unset.join('\n'));
  for (const secret of plan.secrets) runtime.redactor.addSecret(secret);
  for (const warning of [...plan.warnings, ...unset]) runtime.log.warn(warning);
  exportDotenv(plan.dotenv);
  const serverPolicies = Object.fromEntries(plan.entries.map(({ name, policy = {} }) => [name, policy]));
  const policies = { policy: plan.policy, serverPolicies };
  return { plan, policies, started: await startEntries(plan, runtime, earlier, create) };
}

function entriesOf({ started }: Running): GatewayEntries {
  return Object.fromEntries(
    started.map(({ service, entry: { name, prefix, include, exclude, tools } }) => [
      name,
      { service, prefix, include, exclude, overrides: tools },
    ]),
  );
}

/** `--profile` has left the other profiles' servers out. */
function profilesOf({ plan, started }: Running): Profiles {
  const isStarted = (name: string): boolean => started.some(({ entry }) => entry.name === name);
  return Object.fromEntries(
    Object.entries(plan.profiles).map(([name, keys]) => [name, keys.filter(isStarted)]),
  );
}

/** Looking for clashes lists every server. That is worth starting a third party's only if its prefix is shared. */
function canCheckAtStart({ started }: Running): boolean {
  const thirdParty = started.filter(({ service }) => service.info.thirdParty);
  const sharesPrefix = (one: Started): boolean =>
    started.some((other) => other !== one && other.entry.prefix === one.entry.prefix);
  return thirdParty.length === 0 ? started.some(sharesPrefix) : thirdParty.some(sharesPrefix);
}
