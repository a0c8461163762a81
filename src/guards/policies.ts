import { milliseconds } from '../core/duration.ts';
import { UsageError } from '../core/errors.ts';
import { nameMatcher } from '../core/names.ts';
import { type GlobalPolicy, type Policy, parseRate, type Rate, type ToolPolicy } from '../core/policy.ts';
import { describeIssues } from '../core/schema.ts';
import type { Destination, ServerInfo, ToolInfo } from '../core/service.ts';
import { policySchema, serverPolicySchema } from './policy-schema.ts';

/** What the operator has set. */
export interface PolicyOptions {
  policy?: GlobalPolicy | undefined;
  /** By the name of the server; behind a gateway, the key of its entry. */
  serverPolicies?: Record<string, Policy> | undefined;
}

export interface Limit {
  /** Names the counter, and says what it covers: such as `the tool "search"`. */
  scope: string;
  rate: Rate;
  calls: number;
  period: number;
}

/** The policy as it applies to one tool, or to a server's resources and prompts. Times are milliseconds. */
export interface Rules {
  timeout: number;
  maxTimeout: number;
  retries: number;
  limits: Limit[];
  approval: NonNullable<ToolPolicy['approval']>;
  approvalExpiry: number;
  idempotency: boolean;
  maskPersonalData: boolean;
  maxOutputTokens: number | false;
  concurrency: number;
  queue: number;
}

export type RulesFor = (destination: Destination) => Rules;

/** Follows settings that may be replaced: the rules are worked out anew when `current` gives another object. */
export function followPolicy(current: () => PolicyOptions): RulesFor {
  let options = current();
  let rulesFor = createRules(options);
  return (destination) => {
    const latest = current();
    if (latest !== options) {
      rulesFor = createRules(latest);
      options = latest;
    }
    return rulesFor(destination);
  };
}

/** Checks the operator's settings, and works out the rules once for each tool. */
function createRules(options: PolicyOptions): RulesFor {
  const global = checked(policySchema, options.policy, 'The policy');
  const servers = new Map(
    Object.entries(options.serverPolicies ?? {}).map(([name, policy]) => [
      name,
      checked(serverPolicySchema, policy, `The policy for "${name}"`),
    ]),
  );
  const known = new WeakMap<ServerInfo | ToolInfo, { server: string; rules: Rules }>();
  return ({ server, tool }) => {
    const entry = known.get(tool ?? server);
    if (entry?.server === server.name) return entry.rules;
    const rules = resolve(global, servers.get(server.name) ?? {}, { server, tool });
    known.set(tool ?? server, { server: server.name, rules });
    return rules;
  };
}

function checked(
  schema: typeof policySchema | typeof serverPolicySchema,
  policy: GlobalPolicy | undefined,
  label: string,
): GlobalPolicy {
  if (!policy || Object.keys(policy).length === 0) return {};
  const { data, error } = schema.safeParse(policy);
  if (error) throw new UsageError(`${label} is not valid. ${describeIssues(error.issues).join(' ')}`);
  return data;
}

function resolve(global: GlobalPolicy, entry: Policy, { server, tool }: Destination): Rules {
  const own = checked(serverPolicySchema, server.policy, `The policy of the server "${server.name}"`);
  const name = tool?.definition.name ?? '';
  // A server's own settings may name its tools without the prefix that a gateway gave them.
  const stem = `${server.name}_`;
  const names = [name, tool?.ownName ?? (name.startsWith(stem) ? name.slice(stem.length) : name)];
  const forTool = tool
    ? [tool.policy ?? {}, ...matching(own, names), ...matching(global, [name]), ...matching(entry, names)]
    : [];
  const layers: Policy[] = [own, global, entry, ...forTool];
  const setting = <K extends keyof Policy>(key: K, from: Policy[] = layers): Policy[K] =>
    from.findLast((layer) => layer[key] !== undefined)?.[key];

  const timeout = milliseconds(setting('timeout') ?? (server.thirdParty ? '60s' : '30s'));
  const rates: [scope: string, rate: Rate | false | undefined][] = [
    ['all calls', global.rateLimit ?? '6000/min'],
    [`the server "${server.name}"`, setting('rateLimit', [own, entry])],
    [`the tool "${name}"`, setting('rateLimit', forTool)],
  ];
  return {
    timeout,
    maxTimeout: Math.max(timeout, milliseconds(setting('maxTimeout') ?? '10m')),
    retries: setting('retries') ?? 2,
    limits: rates.flatMap(([scope, rate]) => (rate ? { scope, rate, ...parseRate(rate) } : [])),
    approval: setting('approval') ?? 'auto',
    approvalExpiry: milliseconds(global.approvalExpiry ?? '15m'),
    idempotency: setting('idempotency') ?? true,
    maskPersonalData: setting('maskPersonalData') ?? false,
    maxOutputTokens: setting('maxOutputTokens') ?? 20_000,
    concurrency: setting('concurrency') ?? 64,
    queue: setting('queue') ?? 1024,
  };
}

/** The settings whose pattern fits one of the names, the most specific last. */
function matching({ tools = {} }: Policy, names: string[]): ToolPolicy[] {
  const specificity = (pattern: string): number =>
    pattern.includes('*') ? pattern.replaceAll('*', '').length : Number.MAX_SAFE_INTEGER;
  return Object.entries(tools)
    .filter(([pattern]) => names.some(nameMatcher([pattern])))
    .sort(([a], [b]) => specificity(a) - specificity(b))
    .map(([, policy]) => policy);
}
