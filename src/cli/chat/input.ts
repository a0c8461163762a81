import type { Prompt } from '@modelcontextprotocol/server';
import { UsageError } from '../../core/errors.ts';
import { parseWords } from '../arguments.ts';
import { argumentsFor } from '../commands/prompt.ts';

const MENTION =
  /(?<![\w.@/])@(?:"([a-z][\w+.-]*:[^"\n]+)"|([a-z][\w+.-]*:[^\s"<>`，。；：！？、）」』”]+))/gi;
const WORD = /(?:"[^"]*"|“[^”]*”|(?<=^|[\s=])'[^']*'|\S)+/g;
const QUOTED = /^([^=]+=)?(?:"(.*)"|“(.*)”|'(.*)')$/s;

/** Text from stdin. In another encoding, such as GBK, it would reach the model as nonsense. */
export function checkPiped(text: string): string {
  if (!text.includes('\ufffd') && !text.includes('\0')) return text;
  throw new UsageError('The text on stdin is not in UTF-8.', { hint: 'Convert it, and send it again.' });
}

/** `/name rest`. A message that starts with a path, such as `/etc/hosts`, is no command. */
export function readCommand(typed: string): { name: string; rest: string } | undefined {
  const [, name, rest = ''] = /^\/([^\s/]+)(?:\s+(.*))?$/s.exec(typed.trim()) ?? [];
  return name === undefined ? undefined : { name, rest };
}

/** The URIs after each `@`, without the punctuation of the sentence around them. */
export function mentionsIn(text: string): string[] {
  const uris = [...text.matchAll(MENTION)].map(([, quoted, bare = '']) => {
    const closers = bare.includes('(') ? /[.,;:!?']{1,8}$/ : /[.,;:!?')\]]{1,8}$/;
    return quoted ?? bare.replace(closers, '');
  });
  return [...new Set(uris)];
}

/** `key=value` pairs or JSON; or else plain text, which is the prompt's first argument. */
export async function promptArguments(prompt: Prompt, rest: string): Promise<Record<string, string>> {
  const { arguments: declared = [] } = prompt;
  const first = declared.find((each) => each.required) ?? declared[0];
  const unquote = (word: string): string => word.replace(QUOTED, '$1$2$3$4');
  // To `parseWords`, a dash means stdin, which here is the chat itself.
  let words = (rest.match(WORD) ?? []).map(unquote).filter((word) => word !== '-');
  if (rest.startsWith('{')) words = [rest];
  else if (first && rest !== '' && !/^[\p{L}\w-]+=/u.test(rest)) words = [`${first.name}=${unquote(rest)}`];
  return argumentsFor(prompt, await parseWords(words));
}
