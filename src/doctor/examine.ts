import { readFileSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import pLimit from 'p-limit';
import { listAll } from '../core/calls.ts';
import { ExplainedError, UsageError } from '../core/errors.ts';
import { nameMatcher } from '../core/names.ts';
import { ownScript } from '../core/own-package.ts';
import type { Service } from '../core/service.ts';
import { environmentIn } from '../hosts/environment.ts';
import type { Host } from '../hosts/hosts.ts';
import { shellPath } from '../hosts/launcher.ts';
import { environmentWith } from '../toolchain/environment.ts';
import { resolvePath } from '../toolchain/paths.ts';
import type { CommandSource, Entry, Plan } from '../toolchain/plan.ts';
import type { Runtime } from '../toolchain/runtime.ts';
import { secretsOf } from '../toolchain/secrets.ts';
import { createService } from '../toolchain/start.ts';
import { withLocalKey } from '../toolchain/third-party.ts';
import { MODERN_REVISION } from '../wire/messages.ts';
import { remote } from '../wire/remote/index.ts';
import { type Examination, error, type Finding, hasError, mistake, warning } from './finding.ts';
import { examineUrl } from './http.ts';
import type { Launch } from './launch.ts';
import { examineProgram } from './program.ts';
import { checkTogether, checkTools, tokensOf } from './tools.ts';

/** More at once would make healthy servers look slow. */
export const SIDE_BY_SIDE = 6;

const MODULE_SIGN = /export\s+default|\bas\s+default\b|\{\s*default\s*\}|['"]mcpwright['"/]/;

/** One server to examine. */
export interface Subject {
  name: string;
  place?: string | undefined;
  /** Absent when what is known already keeps it from starting. */
  entry?: Entry | undefined;
  known?: Finding[] | undefined;
  transport?: 'http' | 'sse' | undefined;
  folders?: Pick<Launch, 'hasLooseFolder' | 'likelyFolders'> | undefined;
}

export interface Setting {
  runtime: Runtime;
  timeoutMs: number;
  host?: Host | undefined;
  /** Where the subjects are the entries of a plan. */
  plan?: Plan | undefined;
}

export interface ServerReport {
  name: string;
  place: string | undefined;
  protocol: string | undefined;
  startMs: number | undefined;
  tools: number | undefined;
  tokens: number | undefined;
  findings: Finding[];
}

export interface Report {
  ok: boolean;
  servers: ServerReport[];
  /** About the config, or the servers together. */
  findings: Finding[];
}

/** Starts the servers side by side. What it gives has no secret in it. */
export async function examineAll(
  subjects: Subject[],
  setting: Setting,
  known: Finding[] = [],
): Promise<Report> {
  const { runtime, host, plan } = setting;
  for (const { entry } of subjects)
    for (const secret of entry ? secretsOf(entry.source) : []) runtime.redactor.addSecret(secret);
  const limit = pLimit(SIDE_BY_SIDE);
  const examined = await Promise.all(
    subjects.map((subject) => limit(async () => ({ subject, ...(await examine(subject, setting)) }))),
  );
  const mask = (finding: Finding): Finding => {
    const [problem = '', fix = '', output] = [finding.problem, finding.fix, finding.output].map(
      (text) => text && runtime.redactor.text(text),
    );
    return { ...finding, problem, fix, output };
  };

  const servers = examined.map(
    ({ subject: { name, place, known = [] }, findings, protocol, startMs, tools }) => ({
      ...{ name, place, protocol, startMs, tools: tools?.length, tokens: tools && tokensOf(tools) },
      findings: [...known, ...findings, ...checkTools(name, tools ?? [], host)].map(mask),
    }),
  );
  const offered = examined.map(({ subject: { name, entry }, tools = [] }) => ({
    name,
    names: tools.map((tool) => [plan && entry?.prefix, tool.name].filter(Boolean).join('_')),
  }));
  const isBehindGateway = plan !== undefined && (plan.entries.length > 1 || plan.configFiles.length > 0);
  const findings = [...known, ...checkTogether(offered, host, isBehindGateway)].map(mask);
  return { ok: !hasError([...findings, ...servers.flatMap((server) => server.findings)]), servers, findings };
}

async function examine(subject: Subject, setting: Setting): Promise<Examination> {
  const { entry } = subject;
  if (!entry) return { findings: [] };
  try {
    const examination = await withFullClient(await start(entry, subject, setting), entry, setting);
    return { ...examination, tools: examination.tools?.filter(toolFilter(entry)) };
  } catch (cause) {
    if (!(cause instanceof ExplainedError)) throw cause;
    const isLeftOut = entry.optional && cause instanceof UsageError;
    return {
      findings: [isLeftOut ? warning('not-started', cause.message, cause.hint ?? '') : mistake(cause)],
    };
  }
}

async function start(
  entry: Entry,
  subject: Subject,
  { host, plan, runtime, timeoutMs }: Setting,
): Promise<Examination> {
  const { source } = entry;
  if (source.kind === 'unset') {
    const fix = host ? `Set it where ${host.title} is started, and in this shell to check it.` : 'Set it.';
    return { findings: [error('missing-variable', source.reason, fix)] };
  }
  if (source.kind === 'url')
    return examineUrl(source, subject.transport ?? source.transport, host, timeoutMs);
  if (source.kind === 'builtin')
    return { findings: [], tools: await toolsOf(await createService(entry, plan as Plan, runtime)) };
  const program = source.kind === 'command' ? source : programFor(source.file, plan as Plan, host);
  const base = host
    ? environmentIn(host)
    : { PATH: [shellPath(), dirname(process.execPath)].join(delimiter) };
  const { Path, ...own } = program.env;
  const folders = subject.folders ?? { hasLooseFolder: false, likelyFolders: [process.cwd()] };
  return examineProgram(
    { ...program, ...folders, host, env: { ...base, ...(Path && { PATH: Path }), ...own } },
    timeoutMs,
  );
}

/** A module runs in a process of its own, where it can neither hang nor end this one. */
function programFor(
  file: string,
  { dotenv, request }: Plan,
  host: Host | undefined,
): Omit<CommandSource, 'kind'> {
  // Whoever names a plain script that exports nothing means a server that speaks for itself.
  const isProgram =
    request.targets.some((target) => resolvePath('.', target) === file) &&
    /js$/i.test(file) &&
    !MODULE_SIGN.test(readFileSync(file, 'utf8'));
  return {
    command: process.execPath,
    args: isProgram ? [file] : [ownScript(), 'serve', file, '--no-tool-search'],
    env: (host ? dotenv : environmentWith(dotenv)) as Record<string, string>,
    cwd: process.cwd(),
  };
}

/** Our own client also speaks 2026-07-28, and holds what `mcpwright login` has stored. */
async function withFullClient(
  first: Examination,
  entry: Entry,
  { host, runtime, timeoutMs }: Setting,
): Promise<Examination> {
  const { source } = entry;
  if (!first.needsFullClient || (source.kind !== 'url' && source.kind !== 'command')) return first;
  const env = source.kind === 'command' && { env: { ...(host && environmentIn(host)), ...source.env } };
  const { redactor } = runtime;
  const target =
    source.kind === 'url' && !entry.places ? withLocalKey(source, redactor) : { ...source, ...env };
  const service = remote(target, { name: entry.name, redactor, cache: false, startTimeout: timeoutMs });
  const tools = await toolsOf(service).catch(() => undefined);
  if (!tools) return first;
  const isFine = first.needsFullClient === 'to sign in' || host?.speaks2026;
  const problem = `It speaks only ${MODERN_REVISION}, and ${host ? `${host.title} opens` : 'most hosts open'} with the older initialize.`;
  const fix = 'Have it take both, or put it behind "mcpwright serve", which does.';
  return {
    findings: isFine ? [] : [error('protocol-mismatch', problem, fix)],
    protocol: service.status().protocol,
    tools,
  };
}

/** Whether an entry offers a tool of its server. */
export function toolFilter({ include = ['*'], exclude = [] }: Entry): (tool: { name?: unknown }) => boolean {
  const [isIncluded, isExcluded] = [nameMatcher(include), nameMatcher(exclude)];
  return ({ name }) => isIncluded(String(name)) && !isExcluded(String(name));
}

/** Lists a service's tools, and closes it. */
export async function toolsOf(service: Service): ReturnType<typeof listAll<'tools/list'>> {
  try {
    return await listAll(service, 'tools/list');
  } finally {
    await service.close();
  }
}
