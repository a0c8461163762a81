import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, resolve } from 'node:path';
import type { Target } from './target.ts';

/** These say where the program is, not what it may work on. */
const OF_THE_PROGRAM = /^(--(directory|project|prefix|from)|(PYTHON|NODE_|CLASS)?PATH|\w*HOME|VIRTUAL_ENV)$/i;

/** Whether the operator has given the server folders, in its arguments or its variables. */
export function namesFolders(target: Target): boolean {
  if ('url' in target) return false;
  const { args = [], env = {}, cwd = '' } = target;
  const inArguments = args.map(
    (word, index) => /^(-[\w-]+)=(.*)/s.exec(word)?.slice(1) ?? [args[index - 1], word],
  );
  return [...inArguments, ...Object.entries(env)]
    .filter(([name = '']) => !OF_THE_PROGRAM.test(name))
    .flatMap(([, value = '']) => [
      value,
      ...(value.includes('://') ? [] : value.split(new RegExp(`[,${delimiter}]`))),
    ])
    .some((path) => path !== '' && isFolder(resolve(cwd, path.replace(/^~(?=$|[\\/])/, homedir))));
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
