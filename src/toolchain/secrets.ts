import type { Source } from './plan.ts';

const SECRET_NAME =
  /secret|token(?!s|izer)|passw|passphrase|credential|cookie|authorization|(key|\b(pass|pwd|pat|auth|dsn|sig))\b/i;
const NAME_OF_SOMETHING_ELSE =
  /\b(file|path|dir|url|uri|host|id|name|type|mode|method|header|user|limit|max)$/i;
const PATH = /^(~|\.{0,2}|[A-Za-z]:)[\\/][\w .@-]+([\\/][\w .@-]+)+$|^(~|\.\.?)[\\/]/;
const RANDOM = /^(?=.*\d)(?=.*[A-Za-z])[\w+/=-]*[A-Za-z\d]{20}[\w+/=-]*$/;

/** The values among these that look secret, by their name or by their shape. */
export function secretsAmong(values: Record<string, unknown>): string[] {
  return Object.entries(values).flatMap(([name, value]) => {
    if (typeof value === 'object' && value !== null) return secretsAmong({ ...value });
    if (typeof value !== 'string' || PATH.test(value)) return [];
    if (/^[a-z][\w+]*:\/\//i.test(value)) return secretsInUrl(value);
    const words = name.replace(/([a-z])([A-Z])/g, '$1 $2').replace(/[_.-]/g, ' ');
    return !NAME_OF_SOMETHING_ELSE.test(words) && (SECRET_NAME.test(words) || RANDOM.test(value))
      ? [value]
      : [];
  });
}

function secretsInUrl(text: string): string[] {
  const url = URL.parse(text);
  if (!url) return [];
  const decoded = new URLSearchParams(`p=${url.password.replaceAll('+', '%2B').replaceAll('&', '%26')}`).get(
    'p',
  );
  // A webhook's secret is a part of its path.
  const steps = url.pathname.split('/').filter((step) => RANDOM.test(step));
  return [
    url.password,
    decoded ?? '',
    ...steps,
    ...secretsAmong(Object.fromEntries(url.searchParams)),
  ].filter(Boolean);
}

export function secretsOf(source: Source): string[] {
  if (source.kind === 'builtin') return secretsAmong(source.settings);
  if (source.kind === 'url')
    return [...secretsInUrl(source.url), ...secretsAmong({ ...source.headers, ...source.oauth })];
  if (source.kind !== 'command') return [];
  // `--token abc`, `--token=abc`, `-e TOKEN=abc` and `--header "Authorization: Bearer abc"`.
  const inArguments = source.args.flatMap((word, index) => {
    const [, name, value] = /^([\w-]+)(?:=|: ?(?!\/\/))(.+)$/s.exec(word) ?? [];
    if (name) return secretsAmong({ [name]: value });
    const flag = source.args[index - 1] ?? '';
    const isValue = /^-[\w-]+$/.test(flag) && !word.startsWith('-') && !/^--(no|use|allow)-/.test(flag);
    return isValue ? secretsAmong({ [flag]: word }) : secretsInUrl(word);
  });
  return [...secretsAmong(source.env), ...inArguments];
}
