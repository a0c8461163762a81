import { once } from 'node:events';
import { type Command, Option } from 'commander';
import { milliseconds } from '../../core/duration.ts';
import { UsageError } from '../../core/errors.ts';
import { didYouMean } from '../../core/suggest.ts';
import { type AuditFilter, type AuditRecord, readAudit } from '../../guards/audit/query.ts';
import { GROUPINGS, type Grouping, summariseAudit } from '../../guards/audit/summary.ts';
import { type AuditOutcome, OUTCOMES } from '../../guards/audit/table.ts';
import type { Store } from '../../store/store.ts';
import { note, oneLine, printJsonLines, printTable, tablePrinter } from '../output.ts';
import { takeStore, withStore } from '../with-store.ts';

interface Options extends Omit<AuditFilter, 'name' | 'outcomes'> {
  tool?: string;
  outcome?: AuditOutcome[];
  limit?: number | 'all';
  follow?: boolean;
  summary?: boolean;
  by?: Grouping;
  json?: boolean;
}

const DEFAULT_LIMIT = 50;

const EXAMPLES = `
Examples:
  mcpwright audit --tool "git_*" --since 2h
  mcpwright audit --outcome error,refused --follow
  mcpwright audit --summary --since 7d
  mcpwright audit --json > audit.jsonl`;

export function define(command: Command): void {
  takeStore(command)
    .option('--tool <name>', 'Only this tool, prompt or resource URI; * stands for any characters')
    .option('--server <name>', 'Only this server')
    .option('--caller <id>', 'Only this caller')
    .option('--client <name>', 'Only this client, such as "claude*"')
    .option('--outcome <list>', `Only these, separated by commas: ${OUTCOMES.join(', ')}`, readOutcomes)
    .option('--code <code>', 'Only failures with this code, such as timeout')
    .option(
      '--since <time>',
      'From a time ago (2h, 7d), or a local date or time (2027-01-31 14:00)',
      readTime,
    )
    .option('--until <time>', 'Before this time', readTime)
    .option(
      '-n, --limit <count>',
      `The last so many, or "all" (default: ${DEFAULT_LIMIT}; all with --json)`,
      readLimit,
    )
    .option('-f, --follow', 'Go on showing calls as they are made')
    .addOption(
      new Option('--summary', 'Count, errors, p50 and p95 for each tool').conflicts(['follow', 'limit']),
    )
    .addOption(new Option('--by <field>', 'Summarise by this').choices(GROUPINGS).implies({ summary: true }))
    .option('--json', 'Print JSON Lines')
    .addHelpText('after', EXAMPLES)
    .action((options: Options) => {
      const filter = { ...options, name: options.tool, outcomes: options.outcome };
      return withStore(command, (store) =>
        (options.summary ? showSummary : showRecords)(store, filter, options),
      );
    });
}

function readOutcomes(text: string): AuditOutcome[] {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .trim()
    .split(/[\s,、]+/)
    .map((word) => {
      const outcome = OUTCOMES.find((each) => each === word);
      if (outcome) return outcome;
      throw new UsageError(`${JSON.stringify(word)} is not an outcome.`, {
        hint: didYouMean(word, OUTCOMES) ?? `Use ${OUTCOMES.join(', ')}.`,
      });
    });
}

function readLimit(text: string): number | 'all' {
  if (text === 'all') return text;
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new UsageError(`${JSON.stringify(text)} is not a count.`, { hint: 'Give a whole number, or "all".' });
}

const DATE_AND_TIME =
  /^(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?:[T ]*(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/;

/** The year comes first, since 01/02 means different days in different countries. */
function readTime(given: string): number {
  const text = given.normalize('NFKC').trim().toUpperCase();
  if (/^[\d.]+ ?(?:MS|S|M|MIN|H|D)$/.test(text)) return Date.now() - milliseconds(text);
  const [, year, month = '', day = '', clock = '0:00', zone = ''] = DATE_AND_TIME.exec(text) ?? [];
  const date = `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`;
  const time = Date.parse(`${date}T${clock.replace(/^\d:/, '0$&')}${zone}`);
  if (!Number.isNaN(time) && new Date(date).getUTCDate() === Number(day)) return time;
  throw new UsageError(`${JSON.stringify(given)} is not a time.`, {
    hint: 'Write how long ago, such as 30m, 2h or 7d, or a date with the year first, such as 2027-01-31 or "2027-01-31 14:00".',
  });
}

async function showSummary(store: Store, filter: AuditFilter, { by = 'name', json }: Options): Promise<void> {
  const groups = await summariseAudit(store, filter, by);
  if (json) printJsonLines(groups);
  else if (groups.length === 0) note('No calls were found.');
  else {
    printTable(
      [by.toUpperCase(), 'COUNT', 'ERRORS', 'REFUSED', 'P50', 'P95'],
      groups.map(({ name, count, errors, refused, p50, p95 }) => [
        name,
        count,
        errors,
        refused,
        took(p50),
        took(p95),
      ]),
    );
  }
}

async function showRecords(store: Store, filter: AuditFilter, options: Options): Promise<void> {
  const { json, follow, limit = json && !follow ? 'all' : DEFAULT_LIMIT } = options;
  const stop = new AbortController();
  // A reader that has gone, as `head` does, ends the command.
  process.stdout.once('error', () => stop.abort());
  if (follow) process.once('SIGINT', () => stop.abort());
  const reading = { limit: limit === 'all' ? undefined : limit, follow: follow ? stop.signal : undefined };
  const printRows = tablePrinter(HEADER, true);
  let count = 0;
  for await (const records of readAudit(store, filter, reading)) {
    if (json) printJsonLines(records);
    else printRows(records.map(cellsOf));
    count += records.length;
    if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain', stop).catch(() => {});
    if (stop.signal.aborted) return;
  }
  if (json || follow) return;
  if (count === 0) note('No calls were found.');
  if (count === DEFAULT_LIMIT && !options.limit) note(`These are the last ${count}. Add --limit for more.`);
}

function took(duration: number | null): string {
  if (duration === null) return '-';
  return duration < 1000 ? `${duration} ms` : `${duration / 1000} s`;
}

const HEADER = ['TIME', 'CALLER', 'CLIENT', 'NAME', 'OUTCOME', 'TOOK', 'ARGUMENTS'];

function cellsOf(record: AuditRecord): string[] {
  const { time, caller, client, name, outcome, code, durationMs, arguments: given } = record;
  const date = new Date(time);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return [
    local.toISOString().slice(0, 19).replace('T', ' '),
    oneLine(caller, 24),
    oneLine(client ?? '-', 24),
    oneLine(name, 64),
    oneLine(code && code !== 'failed' ? `${outcome}: ${code}` : outcome, 40),
    took(durationMs),
    given === null ? '' : JSON.stringify(given),
  ];
}
