import { resolve } from 'node:path';
import type { Command } from 'commander';
import { milliseconds } from '../../core/duration.ts';
import { UsageError } from '../../core/errors.ts';
import { MAX_TIMER_MS } from '../../core/limits.ts';
import { failingBehindEntry } from '../../doctor/behind.ts';
import { examineAll, type Report, type Setting, type Subject } from '../../doctor/examine.ts';
import { hasError, mistake, warning } from '../../doctor/finding.ts';
import { checkFile, subjectOf } from '../../doctor/host.ts';
import { unbuilt } from '../../doctor/launch.ts';
import { type LogTail, logTails } from '../../doctor/logs.ts';
import { ConfigFile } from '../../hosts/config-file.ts';
import { findHost, HOSTS, type Host } from '../../hosts/hosts.ts';
import { locationsOf, type Scope } from '../../hosts/locations.ts';
import { withoutSecrets } from '../../hosts/secrets.ts';
import { orMistake, serversIn } from '../../hosts/servers.ts';
import { requireAgreement } from '../../toolchain/agreement.ts';
import { isFile } from '../../toolchain/paths.ts';
import { count, printReport, withScratchRuntime } from '../diagnosis.ts';
import { EXIT } from '../exit.ts';
import { HOST_HELP, notAgreedTo, scopeOption } from '../host-options.ts';
import { harmless, note, paint, print, printJson, tint } from '../output.ts';
import { planOf, takeTargets } from '../targets.ts';

interface Options {
  host?: string;
  scope?: Scope;
  timeout: string;
  strict?: boolean;
  json?: boolean;
  serverCommand?: string[];
}

const EXAMPLES = `
Examples:
  mcpwright doctor --host claude-desktop   Every server of that host, and the end of its log
  mcpwright doctor -- node dist/index.js   One server
  mcpwright doctor stock.ts --host cursor  One server, with that host's environment and limits`;

export function define(command: Command): void {
  takeTargets(command)
    .option('--host <name>', `${HOST_HELP}. Without a target, checks its config`)
    .addOption(scopeOption("Check only the host's user or project config"))
    .option('--timeout <duration>', 'How long to wait for each answer', '30s')
    .option('--strict', 'Exit with 1 on a warning too')
    .option('--json', 'Print the report as JSON')
    .addHelpText('after', EXAMPLES)
    .action((targets: string[], options: Options) =>
      withScratchRuntime(async (runtime) => {
        const host = options.host === undefined ? undefined : findHost(options.host);
        const isOfHost = host && targets.length === 0 && !options.serverCommand;
        if (options.scope && !isOfHost) throw new UsageError('--scope goes with --host, and no target.');
        const setting = { runtime, host, timeoutMs: Math.min(milliseconds(options.timeout), MAX_TIMER_MS) };
        if (process.stderr.isTTY) note(tint('dim', `Starting each server, for up to ${options.timeout}…`));
        const report = isOfHost
          ? await examineHost(host, options.scope, setting)
          : await examineTargets(command, targets, setting);
        const failing = report.servers.filter(({ findings }) => hasError(findings)).map(({ name }) => name);
        show(report, host, host ? await logTails(host, failing, runtime.redactor) : [], options);
      }),
    );
}

async function examineTargets(command: Command, targets: string[], setting: Setting): Promise<Report> {
  const plan = await orMistake(() => planOf(command));
  if (plan instanceof UsageError) {
    const host = targets.find((target) => HOSTS.some(({ name }) => name === target));
    if (host) throw new UsageError(`"${host}" is a host, not a target.`, { hint: `Write --host ${host}` });
    const [notBuilt] = targets.flatMap((target) => (isFile(target) ? [] : (unbuilt(resolve(target)) ?? [])));
    // A mistake in a file, which names its line, is what the user came to learn. Any other is in the command.
    if (!notBuilt && !/^.+:\d+:\d+: /.test(plan.message)) throw plan;
    return examineAll([], setting, [notBuilt ?? mistake(plan)]);
  }
  requireAgreement(plan.found);
  for (const secret of plan.secrets) setting.runtime.redactor.addSecret(secret);
  const subjects = plan.entries.map((entry) => ({ name: entry.name, place: entry.places?.[''], entry }));
  const known = plan.warnings.map((text) => warning('ignored-setting', text, 'Remove it.'));
  return examineAll(subjects, { ...setting, plan }, known);
}

async function examineHost(host: Host, scope: Scope | undefined, setting: Setting): Promise<Report> {
  const locations = locationsOf(host, scope);
  const opened = await Promise.all(locations.map((location) => orMistake(() => new ConfigFile(location))));
  const files = opened.filter((file) => file instanceof ConfigFile);
  // Two lists may be in one file.
  const mistakes = new Map(
    opened.filter((file) => file instanceof UsageError).map((each) => [each.message, each]),
  );
  const known = [...[...mistakes.values()].map(mistake), ...files.flatMap((file) => checkFile(host, file))];

  const all = serversIn(host, files);
  // The log may show the secrets of a server that is not started now.
  for (const { portable } of all)
    withoutSecrets(portable, (_, secret) => String(setting.runtime.redactor.addSecret(secret)));
  const servers = all.filter(({ portable }) => portable.disabled !== true);
  if (servers.length === 0 && known.length === 0) {
    const problem = `${host.title} has no server turned on in ${[...new Set(locations.map(({ file }) => file))].join(' or ')}.`;
    known.push(warning('no-servers', problem, `Add one with "mcpwright install ${host.name}".`));
  }
  const withheld = await notAgreedTo(servers, scope);
  const notStarted = warning(
    'not-started',
    "It comes from this folder's own config, so it was not started unasked.",
    'If you trust that file, add --scope project.',
  );
  const subjects = servers.map((server): Subject | Promise<Subject> =>
    withheld.includes(server)
      ? { name: server.name, place: server.file.placeOf(server.path), known: [notStarted] }
      : subjectOf(host, server),
  );
  const report = await examineAll(await Promise.all(subjects), setting, known);
  for (const subject of subjects)
    report.servers.push(...(await failingBehindEntry(await subject, host, setting)));
  return report;
}

function show(report: Report, host: Host | undefined, logs: LogTail[], { json, strict }: Options): void {
  const findings = [...report.findings, ...report.servers.flatMap((server) => server.findings)];
  const ok = strict ? findings.length === 0 : !hasError(findings);
  if (!ok) process.exitCode = EXIT.failed;
  if (json) {
    printJson({ ...report, ok, ...(host && { logs }) });
    return;
  }

  printReport(report);
  for (const { file, lines } of logs) {
    print(`\n${paint('bold', harmless(`The end of ${file}`))}`);
    for (const line of lines) print(paint('dim', `  | ${harmless(line)}`));
  }
  if (host && logs.length === 0)
    print(`\nNo MCP log of ${host.title} was found. ${host.logHint ?? ''}`.trimEnd());
  const errors = findings.filter(({ level }) => level === 'error').length;
  const verdict =
    findings.length === 0
      ? 'No problems found'
      : `${count(errors, 'error')}, ${count(findings.length - errors, 'warning')}`;
  const tokens = report.servers.reduce((sum, server) => sum + (server.tokens ?? 0), 0);
  print(
    `\n${verdict}.${report.servers.length > 1 && tokens > 0 ? ` The lists cost about ${tokens} tokens together.` : ''}`,
  );
}
