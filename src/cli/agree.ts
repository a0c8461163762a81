import { UsageError } from '../core/errors.ts';
import { commandLine } from '../core/quote.ts';
import { agreementTo, recordAgreement } from '../toolchain/agreement.ts';
import { shortPath } from '../toolchain/paths.ts';
import type { Entry, FoundConfig, Plan } from '../toolchain/plan.ts';
import { harmless, note, tint } from './output.ts';
import { confirm } from './terminal.ts';

/** Shows what a found config would do, and records the person's agreement. */
export async function askToAgree(plan: Plan, found: FoundConfig): Promise<void> {
  // A "secret" with spaces in it could be a command, so it stays in view.
  const secrets = plan.secrets.filter((secret) => /^\S{6,}$/.test(secret));
  const show = (line: string): void => {
    const masked = secrets.reduce((text, secret) => text.replaceAll(secret, '(secret)'), line);
    note(harmless(masked).replaceAll('\n', '\\n'));
  };
  const news = agreementTo(found) === 'none' ? 'was found in this folder' : 'or what it runs has changed';
  note(tint('bold', harmless(`${shortPath(found.file)} ${news}. It would run, with your rights:`)));
  for (const entry of found.entries) show(`  ${entry.name}: ${describe(entry)}`);
  const { policy, store, http } = plan;
  const details = {
    Code: plan.moduleFiles.map(shortPath).join(', '),
    'Reads the variables': found.variables.join(', '),
    'Its .env sets': Object.keys(plan.dotenv).join(', '),
    Settings: asPairs({ policy, store, ...http }).join(' '),
  };
  for (const [label, text] of Object.entries(details)) if (text) show(`${label}: ${text}`);

  if (!(await confirm('Run it, now and from now on?'))) {
    throw new UsageError(`Nothing in ${shortPath(found.file)} was started.`, {
      hint: 'Name a target to go on without it, as in "mcpwright list todo".',
    });
  }
  recordAgreement(found);
}

function describe({ source, policy, tools }: Entry): string {
  const rest = asPairs({ policy, tools });
  if (source.kind === 'module') return [shortPath(source.file), ...rest].join(' ');
  if (source.kind === 'url') return [source.url, ...asPairs({ headers: source.headers }), ...rest].join(' ');
  if (source.kind === 'builtin')
    return ['built-in', source.name, ...asPairs(source.settings), ...rest].join(' ');
  if (source.kind === 'unset') return `(not started) ${source.reason}`;
  const cwd = source.cwd === process.cwd() ? undefined : source.cwd;
  return [commandLine([source.command, ...source.args]), ...asPairs({ env: source.env, cwd }), ...rest].join(
    ' ',
  );
}

function asPairs(values: Record<string, unknown>): string[] {
  return Object.entries(values)
    .map(([name, value]) => `${name}=${JSON.stringify(value ?? {})}`)
    .filter((pair) => !pair.endsWith('={}'));
}
