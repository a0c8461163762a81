import type { Host } from '../hosts/hosts.ts';
import type { Scope } from '../hosts/locations.ts';
import type { ServeCommand } from '../hosts/serve-command.ts';
import { workingFolder } from '../hosts/servers.ts';
import { entryOf } from '../toolchain/named-target.ts';
import type { Plan } from '../toolchain/plan.ts';
import type { Runtime } from '../toolchain/runtime.ts';
import { failingBehind } from './behind.ts';
import { examineAll, type Report, type Subject } from './examine.ts';

/** Long enough for npx to fetch a package. */
const START_WAIT_MS = 60_000;

interface Installation {
  name: string;
  host: Host;
  scope: Scope;
  plan: Plan;
  launcher: [node: string, script: string];
  serve: ServeCommand;
}

/** Starts the entry as the host will. It starts even when a server behind it does not, so those are tried too. */
export async function tryOut(
  { name, host, scope, plan, launcher: [node, script], serve }: Installation,
  runtime: Runtime,
): Promise<Report> {
  const source = {
    command: node,
    args: [script, 'serve', ...serve.args],
    env: serve.env,
    cwd: workingFolder(host, scope),
  };
  const own: Subject = { name, entry: entryOf(name, { kind: 'command', ...source }) };
  const setting = { runtime, timeoutMs: START_WAIT_MS };
  const failed = await failingBehind(plan, source, host, setting);
  if (failed.length > 0) return { ok: false, servers: failed, findings: [] };
  const report = await examineAll([own], { ...setting, host });
  return {
    ...report,
    ok: (report.servers[0]?.findings ?? []).every(
      ({ level, layer }) => level !== 'error' || layer === 'tools',
    ),
  };
}
