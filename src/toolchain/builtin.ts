import { conformer } from '../core/conform.ts';
import { UsageError } from '../core/errors.ts';
import { describeIssues, toJsonSchema } from '../core/schema.ts';
import type { Service } from '../core/service.ts';
import { didYouMean } from '../core/suggest.ts';
import type { Builtin, BuiltinHost } from '../servers/builtin.ts';
import { loadBuiltin } from './builtin-names.ts';
import type { BuiltinSource, Entry } from './plan.ts';

export async function createBuiltin(
  source: BuiltinSource,
  entry: Entry,
  host: BuiltinHost,
): Promise<Service> {
  const builtin = await loadBuiltin(source.name);
  const given = Object.keys(source.settings).length > 0 ? await conform(builtin, source, entry) : {};
  const checked = await builtin.settings['~standard'].validate(given);
  if (checked.issues) {
    const [step] = checked.issues[0]?.path ?? [];
    const example = `{ "mcpServers": { "${source.name}": { "builtin": "${source.name}", … } } }`;
    const hint = entry.places ? undefined : `Give its settings in a config: ${example}`;
    const key = String(typeof step === 'object' ? step.key : step);
    throw mistakeIn(entry, key, describeIssues(checked.issues).join(' '), hint);
  }
  try {
    return await builtin.create(checked.value, host);
  } catch (error) {
    throw error instanceof UsageError && entry.places
      ? mistakeIn(entry, '', error.message, error.hint)
      : error;
  }
}

/** Refuses unknown keys, and reads a number or a boolean that came from a variable as text. */
async function conform(builtin: Builtin, { name, settings }: BuiltinSource, entry: Entry): Promise<unknown> {
  const schema = toJsonSchema(builtin.settings, 'input', `The settings of ${name}`);
  const own = Object.keys(schema.properties ?? {});
  const { isHostKey } = await import('./config/host-keys.ts');
  const given = Object.entries(settings).filter(
    ([key, value]) => own.includes(key) || !isHostKey(key, value),
  );
  const stray = schema.properties && given.find(([key]) => !own.includes(key))?.[0];
  if (stray !== undefined) {
    const known = [...own, ...Object.keys((await import('./config/schema.ts')).commonKeys.shape)];
    const hint = didYouMean(stray, known) ?? `The keys of ${name} are ${known.join(', ')}.`;
    throw mistakeIn(entry, stray, `Unknown key "${stray}".`, hint);
  }
  const { value, problems } = conformer(schema)(Object.fromEntries(given));
  if (problems[0]) throw mistakeIn(entry, /"([^".]*)/.exec(problems[0])?.[1] ?? '', problems[0]);
  return value;
}

function mistakeIn({ name, places }: Entry, key: string, message: string, hint?: string): UsageError {
  return new UsageError(`${places?.[key] ?? places?.[''] ?? name}: ${message}`, { hint });
}
