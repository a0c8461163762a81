import { delimiter, dirname, resolve } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { environmentIn } from '../hosts/environment.ts';
import type { Host } from '../hosts/hosts.ts';
import { servedBy } from '../hosts/launcher.ts';
import { orMistake } from '../hosts/servers.ts';
import type { CommandSource, Plan } from '../toolchain/plan.ts';
import { resolveTargets } from '../toolchain/targets.ts';
import { examineAll, type ServerReport, type Setting, type Subject } from './examine.ts';

type Gateway = Pick<CommandSource, 'command' | 'env'>;

/**
 * The third-party servers of a plan that cannot be listed. A gateway answers without them, so they are
 * started by themselves. It puts up with noise, odd names and either era, so those do not count.
 */
export async function failingBehind(
  plan: Plan,
  gateway: Gateway,
  host: Host,
  { runtime, timeoutMs }: Setting,
): Promise<ServerReport[]> {
  for (const secret of plan.secrets) runtime.redactor.addSecret(secret);
  // A bare command in a config is looked for on the gateway's PATH, and beside its node.
  const PATH = [gateway.env.PATH ?? environmentIn(host).PATH, dirname(gateway.command)].join(delimiter);
  const subjects = plan.entries.flatMap((entry): Subject[] => {
    const { name, source, places } = entry;
    if (source.kind === 'builtin' || source.kind === 'module') return [];
    const env = source.kind === 'command' && { env: { ...(places ? { PATH } : gateway.env), ...source.env } };
    return [{ name, place: places?.[''], entry: { ...entry, source: { ...source, ...env } } }];
  });
  const { servers } = await examineAll(subjects, { runtime, timeoutMs });
  return servers.filter(({ tools }) => tools === undefined);
}

/** The same for a host's entry, if it is one that has mcpwright serve a config. */
export async function failingBehindEntry(
  { name, entry }: Subject,
  host: Host,
  setting: Setting,
): Promise<ServerReport[]> {
  if (entry?.source.kind !== 'command') return [];
  const { source } = entry;
  const words = servedBy({ ...source }) ?? [];
  const own = words.slice(0, words.includes('--') ? words.indexOf('--') : undefined);
  const targets = own.filter((word) => /\.jsonc?$/i.test(word)).map((word) => resolve(source.cwd, word));
  if (targets.length === 0) return [];
  const profile = own.includes('--profile') ? own[own.indexOf('--profile') + 1] : undefined;
  const shell = process.env;
  // The config's variables come from the entry and the host, and not from this shell.
  process.env = { HOME: shell.HOME, USERPROFILE: shell.USERPROFILE, ...environmentIn(host), ...source.env };
  const plan = await orMistake(() => resolveTargets({ targets, profile })).finally(() => {
    process.env = shell;
  });
  // A broken config has stopped the gateway, whose own report says so.
  if (plan instanceof UsageError) return [];
  const failing = await failingBehind(plan, source, host, setting);
  return failing.map((server) => ({ ...server, name: `${name}/${server.name}` }));
}
