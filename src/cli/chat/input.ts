import type { Prompt } from '@modelcontextprotocol/server';
import { parsePromptWords, promptArguments } from '../arguments.ts';
import { splitWords } from '../words.ts';

const MENTION =
  /(?<![\w.@/])@(?:"([a-z][\w+.-]*:[^"\n]+)"|([a-z][\w+.-]*:[^\s"<>`，。；：！？、）」』”]+))/gi;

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
export function argumentsAfter(prompt: Prompt, rest: string): Record<string, string> {
  const { arguments: declared = [] } = prompt;
  const first = declared.find((each) => each.required) ?? declared[0];
  const isPlain = first && !/^($|\{|[\p{L}\w-]+=)/u.test(rest);
  const unquoted = rest.replace(/^"([^"]*)"$|^“([^”]*)”$|^'([^']*)'$/, '$1$2$3');
  return promptArguments(
    prompt,
    parsePromptWords(isPlain ? [`${first.name}=${unquoted}`] : splitWords(rest)),
  );
}
