import { isObject } from '../core/json.ts';
import { escapeVariables } from '../toolchain/config/variables.ts';
import type { Host } from './hosts.ts';

const IN_BRACES = /^[A-Za-z_]\w*(:-|$)/;
const OF_EDITORS = /^(env:\w+|input:[\w.-]+|workspaceFolder(Basename)?|userHome|pathSeparator|\/)$/;

/** How this host's file names a variable, if it can. */
export function referenceTo(name: string, { variables }: Host): string | undefined {
  if (variables === 'env') return `\${env:${name}}`;
  return variables === 'braces' || variables === 'shell' ? `\${${name}}` : undefined;
}

/** Text from a host's file as mcpwright.json spells it: what the host would not expand is escaped. */
export function inOurSpelling(text: string, { variables }: Host): string {
  const bare = process.platform === 'win32' ? /\$([A-Za-z_]\w*)|%(\w+)%/g : /\$([A-Za-z_]\w*)()/g;
  const braced = variables === 'shell' ? text.replace(bare, '${$1$2}') : text;
  const expanded = { braces: IN_BRACES, shell: IN_BRACES, env: OF_EDITORS, listed: undefined };
  return escapeVariables(braced, (inner) => Boolean(variables && expanded[variables]?.test(inner)));
}

export function hasReference(text: string): boolean {
  return /(?<!\$)\$\{[\w:./-][^{}]*\}/.test(text);
}

/** Changes every text within a value. `key` is the nearest key above the text. */
export function mapTexts<T>(value: T, change: (text: string, key: string) => string, key = ''): T {
  if (typeof value === 'string') return change(value, key) as T;
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change, key)) as T;
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, mapTexts(item, change, name)]),
  ) as T;
}
