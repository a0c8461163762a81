import type { Prompt } from '@modelcontextprotocol/server';
import { parseWords } from '../arguments.ts';
import { argumentsFor } from '../commands/prompt.ts';

const MENTION =
  /(?<![\w.@/])@(?:"([a-z][\w+.-]*:[^"\n]+)"|([a-z][\w+.-]*:[^\s"<>`，。；：！？、）」』”]+))/gi;
const WORD = /(?:"[^"]*"|“[^”]*”|(?<=^|[\s=])'[^']*'|\S)+/g;
const QUOTED = /^([^=]+=)?(?:"(.*)"|“(.*)”|'(.*)')$/s;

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
  let words = (rest.match(WORD) ?? []).filter((word) => word !== '-').map(unquote);
  if (rest.startsWith('{')) words = [rest];
  else if (first && rest !== '' && !/^[\p{L}\w-]+=/u.test(rest)) words = [`${first.name}=${unquote(rest)}`];
  return argumentsFor(prompt, await parseWords(words));
}
