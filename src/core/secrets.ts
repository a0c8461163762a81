import { UUID } from './names.ts';
import { decodeUriPart } from './uri-template.ts';

const SECRET_NAME =
  /secret|token(?!s|izer)|passw|passphrase|credential|cookie|authorization|signature|(key|(?<!by|com)pass|\b(pw|pwd|pat|lark uat|auth|dsn|sig))\d*\b|api ?keys|密码|密钥|口令|令牌/i;
/** Unlike SORT_KEY or COOKIE_DOMAIN, these are secrets whatever their value looks like. */
const SURE_NAME =
  /(secret|token|passw(or)?d|passphrase|\b(pass|pw|pwd|pat)|密码|密钥|口令|令牌|(api|app|access|secret|private) ?key)( ?\d+)?$/i;
const NAME_OF_SOMETHING_ELSE =
  /\b(file|path|dir|url|uri|host|id|name|type|mode|method|header|user|limit|max)$/i;
const PATH = /^(~|\.{0,2}|[A-Za-z]:)[\\/][\w .@-]+([\\/][\w .@-]+)+$|^(~|\.\.?)[\\/]/;
const RANDOM = /^(?=.*\d)(?=.*[A-Za-z])[\w+/=-]*[A-Za-z\d]{20}[\w+/=-]*$/;
const PORTS = /^[\d.:]+(\/\w+)?$/;
const URL_START = /^[a-z][\w+:]*:\/\//i;
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/]+)@/;
const SHORTEST_KEY = 20;

/** How a server is started or reached. */
interface ServerSettings {
  args?: readonly string[] | undefined;
  env?: Record<string, string> | undefined;
  url?: string | URL | undefined;
  headers?: Record<string, string> | undefined;
  oauth?: object | undefined;
}

/** The values among these that look secret, by their name or by their shape. */
export function secretsAmong(values: Record<string, unknown>): string[] {
  return Object.entries(values).flatMap(([name, value]) => {
    if (typeof value === 'object' && value !== null) return secretsAmong({ ...value });
    if (typeof value !== 'string') return [];
    if (URL_START.test(value)) return secretsInUrl(value);
    const words = wordsOf(name);
    // A key in base64 may start with a slash.
    const isPath = PATH.test(value) && !(/secret/i.test(words) && RANDOM.test(value));
    const looksSecret = SECRET_NAME.test(words) || RANDOM.test(value);
    return looksSecret && !isPath && !NAME_OF_SOMETHING_ELSE.test(words) ? [value] : secretsInUrl(value);
  });
}

export function secretsOfServer({ args = [], env, url = '', headers, oauth }: ServerSettings): string[] {
  const namesUser = args.some((word, index) => args[index - 1] === '-u' && /^\w[\w-]*$/.test(word));
  // `--token abc`, `--token=abc`, `-e TOKEN=abc` and `--header "Authorization: Bearer abc"`.
  const inArguments = args.flatMap((word, index) => {
    const [, name, value] = /^([\w-]+)(?:=|: ?(?!\/\/))(.+)$/s.exec(word) ?? [];
    if (name) return secretsAmong({ [name]: value });
    const flag = args[index - 1] ?? '';
    const isValue = /^-[\w-]+$/.test(flag) && !word.startsWith('-') && !/^--(no|use|allow)-/.test(flag);
    // `-p` may also give a port, a path or a package.
    if (flag === '-p' && isValue && namesUser && !PORTS.test(word)) return secretsAmong({ password: word });
    return isValue ? secretsAmong({ [flag]: word }) : secretsInUrl(word);
  });
  return [...secretsInUrl(String(url)), ...secretsAmong({ env, headers, oauth }), ...inArguments];
}

/** The secrets in our own environment. Shape alone does not count here, where commit hashes and ids abound. */
export function secretsInEnvironment(): string[] {
  const telling = Object.entries(process.env).filter(([name, value = '']) => {
    const words = wordsOf(name);
    if (URL_START.test(value)) return /[@?]/.test(value) || /hook/i.test(words);
    if (name === 'PWD') return false;
    return SURE_NAME.test(words) || (SECRET_NAME.test(words) && /\d/.test(value) && /[a-z]/i.test(value));
  });
  return secretsAmong(Object.fromEntries(telling));
}

function wordsOf(name: string): string {
  const words = name.replace(/([a-z])([A-Z])/g, '$1 $2').replace(/[_.-]/g, ' ');
  // Chinese cloud services call their access key AK and their secret key SK.
  return words.replace(/\b[as]k$/i, 'access key');
}

function secretsInUrl(text: string): string[] {
  // Not from the parsed URL: people leave "#" unescaped in a password, and name several hosts.
  const password = URL_PASSWORD.exec(text)?.[1] ?? '';
  const url = URL_START.test(text) ? URL.parse(text.replace(/^jdbc:/i, '')) : null;
  // A token may stand as the user, and a webhook's secret is a part of its path.
  const isWebhook = /hook/i.test(text);
  const parts = (url ? [url.username, ...url.pathname.split('/')] : []).filter(
    (part) => RANDOM.test(part) || (isWebhook && UUID.test(part)),
  );
  // Azure Functions take their key as `code`, which elsewhere is a short name.
  const { code = '', ...others } = Object.fromEntries(url?.searchParams ?? []);
  const query = [code.length >= SHORTEST_KEY ? code : '', ...secretsAmong(others)];
  return [password, decodeUriPart(password), ...parts, ...query].filter(Boolean);
}
