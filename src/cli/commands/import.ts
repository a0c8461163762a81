import { resolve } from 'node:path';
import type { Command } from 'commander';
import pLimit from 'p-limit';
import { effectOf } from '../../core/effects.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import { SIDE_BY_SIDE, toolFilter, toolsOf } from '../../doctor/examine.ts';
import { ConfigFile } from '../../hosts/config-file.ts';
import { findHost, type Host } from '../../hosts/hosts.ts';
import { importServers, openOurConfig } from '../../hosts/import.ts';
import { locationsOf, type Scope } from '../../hosts/locations.ts';
import { serversIn } from '../../hosts/servers.ts';
import type { Entry, Plan } from '../../toolchain/plan.ts';
import type { Runtime } from '../../toolchain/runtime.ts';
import { createService } from '../../toolchain/start.ts';
import { resolveTargets } from '../../toolchain/targets.ts';
import { count, withScratchRuntime } from '../diagnosis.ts';
import { HOST_HELP, notAgreedTo, scopeOption } from '../host-options.ts';
import { harmless, oneLine, paint, print, printJson, printLines } from '../output.ts';
import { confirm, hasTerminal } from '../terminal.ts';

interface Options {
  scope?: Scope;
  trust?: string[];
  check: boolean;
  json?: boolean;
}

interface Listed {
  name: string;
  tools?: number;
  needApproval?: string[];
  /** Why its tools are not known. */
  problem?: string;
  trusted?: boolean;
}

const CONFIG = 'mcpwright.json';

export function define(command: Command): void {
  command
    .argument('<host>', HOST_HELP)
    .addOption(scopeOption('Copy only from the user or the project config'))
    .option('--trust <server...>', "Let these servers' tools run without approval")
    .option('--no-check', 'Do not start the servers to look at their tools')
    .option('--json', 'Print JSON')
    .action((host: string, options: Options) =>
      withScratchRuntime((runtime) => run(findHost(host), options, runtime)),
    );
}

async function run(host: Host, { scope, trust = [], check, json }: Options, runtime: Runtime): Promise<void> {
  const locations = locationsOf(host, scope);
  const servers = serversIn(
    host,
    locations.map((location) => new ConfigFile(location)),
  );
  const names = servers.map(({ name }) => name);
  if (names.length === 0)
    throw new UsageError(
      `${host.title} has no servers in ${[...new Set(locations.map(({ file }) => file))].join(' or ')}.`,
    );
  const stray = trust.find((name) => !names.includes(name));
  if (stray !== undefined)
    throw new UsageError(`${host.title} has no server "${stray}" to trust.`, {
      hint: `It has ${names.join(', ')}.`,
    });

  const file = resolve(CONFIG);
  const { added, present, ...imported } = await importServers(host, servers, file);
  const withheld = check ? await notAgreedTo(added, scope) : added;
  const plan = added.length > 0 ? await resolveTargets({ targets: [file] }) : undefined;
  for (const secret of plan?.secrets ?? []) runtime.redactor.addSecret(secret);
  const limit = pLimit(SIDE_BY_SIDE);
  const listed = await Promise.all(
    added.map((server): Listed | Promise<Listed> => {
      const entry = plan?.entries.find(({ name }) => name === server.name);
      if (plan && entry && !withheld.includes(server)) return limit(list, entry, plan, runtime);
      return { name: server.name, problem: entry ? 'It was not started.' : 'It is turned off.' };
    }),
  );

  for (const server of listed) {
    if (!json) printServer(server);
    const mayAsk = !json && hasTerminal() && Boolean(server.needApproval?.length);
    server.trusted =
      trust.includes(server.name) ||
      (mayAsk && (await confirm(`  Trust "${oneLine(server.name)}", and run these without asking?`)));
  }
  const trusted = [
    ...listed.filter((each) => each.trusted).map(({ name }) => name),
    ...present.filter((name) => trust.includes(name)),
  ];
  const config = openOurConfig(file);
  for (const name of trusted) if (name in config.servers) config.set([name, 'trust'], true);
  config.save();
  if (json) return printJson({ file, servers: listed, ...imported });

  const { skipped, variables, ignored, needsReview, backup } = imported;
  printLines(
    ...skipped.map(({ name, reason }) => `Left out "${name}": ${reason}`),
    `\nCopied ${count(added.length, 'server')} into ${CONFIG}.${backup ? ` Backup: ${backup}` : ''}`,
    variables.length > 0 && `Secrets went to .env: ${variables.join(', ')}.`,
    ignored.length > 0 && `Added to .gitignore: ${ignored.join(', ')}.`,
    (needsReview || ignored.includes(CONFIG)) &&
      `Read ${CONFIG} before you commit or share it: a password that looks like any word would still be in it.`,
    trusted.length > 0 && `Trusted: ${trusted.join(', ')}.`,
    listed.some((each) => each.needApproval?.length && !each.trusted) &&
      'To run a server\'s tools without approval, give it "trust": true, or use --trust NAME.',
    added.length > 0 &&
      `Next: "mcpwright install ${host.name} ${CONFIG}", then turn the originals off in ${host.title}.`,
  );
}

async function list(entry: Entry, plan: Plan, runtime: Runtime): Promise<Listed> {
  const { name } = entry;
  try {
    const tools = (await toolsOf(await createService(entry, plan, runtime))).filter(toolFilter(entry));
    const needApproval = tools
      .filter(({ annotations }) => effectOf(annotations) === 'destroy')
      .map((tool) => tool.name);
    return { name, tools: tools.length, needApproval };
  } catch (error) {
    return { name, problem: runtime.redactor.text(messageOf(error)) };
  }
}

function printServer({ name, tools = 0, needApproval = [], problem }: Listed): void {
  const approval =
    needApproval.length > 0 ? `these will need approval: ${needApproval.join(', ')}` : 'none needs approval';
  const news = problem ?? `${count(tools, 'tool')}; ${approval}.`;
  print(`${paint('bold', oneLine(name))}: ${harmless(news).replaceAll('\n', '\n  ')}`);
}
