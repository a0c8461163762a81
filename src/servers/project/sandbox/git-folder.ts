import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Setting } from '../../git/runner.ts';
import { statsOf } from '../real-path.ts';
import { walk } from '../walk.ts';

export const GIT_CREDENTIAL = /:\/\/[^\s/]*@|extraheader|credential|token|passw|smtppass|secret|api-?key/i;
/** Without these a commit would be wrong, even if one holds a word such as "secretary". */
const NEEDED_KEY = /^(?:user|author|committer|filter|lfs\.extension|hook|safe)\.|^core\.hookspath$/;

const LAYOUT_KEYS =
  `repositoryformatversion bare worktree worktreeconfig filemode symlinks ignorecase precomposeunicode
  autocrlf eol sparsecheckout sparsecheckoutcone objectformat refstorage`.replace(/\s+/g, '|');
const LAYOUT_LINE = new RegExp(`^\\s*(?:\\[(?:core|extensions)\\]|(?:${LAYOUT_KEYS})\\s*=[^#;]*)\\s*$`, 'i');
/** What `git init` and `git clone` write, and a user's name. */
const USUAL_LINE = new RegExp(
  `^\\s*(?:\\[(?:core|extensions|user|(?:remote|branch) "[^"]*")\\]|(?!worktree)(?:${LAYOUT_KEYS}|logallrefupdates|url|fetch|tagopt|remote|merge|name|email) = [^\\\\]*)?$`,
  'i',
);
/** Files that make git run a program, or take its config or its objects from elsewhere. */
const STEERING =
  /^(?:commondir|objects\/info\/alternates|hooks\/(?!.*\.sample$).+)$|(?:^|\/)config\.worktree$/i;

/** The config files in a git folder: its own, its linked work trees' and its submodules'. */
export async function gitConfigs(gitFolder: string): Promise<string[]> {
  const found: string[] = [];
  await walk(gitFolder, (path, kind) => {
    if (kind === 'file' && /(?:^|\/)config(?:\.worktree)?$/.test(path)) found.push(join(gitFolder, path));
    return /^(?:modules|worktrees)(?:\/|$)/.test(path) && !/\/(?:objects|refs|logs|hooks|lfs)$/.test(path);
  });
  return found;
}

/** git cannot start without its config, so commands get one that has only the layout of the repository. */
export function layoutOnly(config: string): string {
  return ['[core]', ...config.split('\n').filter((line) => LAYOUT_LINE.test(line)), ''].join('\n');
}

/** The settings that git may have in the sandbox: none that holds a login, or names a file that may. */
export function harmlessSettings(settings: readonly Setting[]): Setting[] {
  return settings.filter(
    ([key, value]) =>
      NEEDED_KEY.test(key) || !(key.startsWith('include') || GIT_CREDENTIAL.test(`${key} ${value}`)),
  );
}

export function configText(settings: readonly Setting[]): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const entries = settings.map(([key, value]) => {
    const [, section, subsection, name] = /^([^.]*)(?:\.(.*))?\.([^.]*)$/s.exec(key) ?? [];
    return `[${section}${subsection === undefined ? '' : ` ${quoted(subsection)}`}]\n${name} = ${quoted(value)}\n`;
  });
  return entries.join('');
}

/** What could lead a git outside the sandbox astray. Through a link, it would write to any file. */
export async function gitHazards(gitFolder: string): Promise<string[]> {
  const found: string[] = [];
  await walk(gitFolder, (path, kind) => {
    if (kind === 'link' || STEERING.test(path)) found.push(join(gitFolder, path));
    return !/^(?:objects\/[0-9a-f]{2}|lfs|modules)$/.test(path);
  });
  return found;
}

/** Whether a `.git` is no more than `git init` or `git clone` would make. */
export async function isUsualRepository(gitFolder: string): Promise<boolean> {
  if (!(await statsOf(gitFolder))?.isDirectory() || (await gitHazards(gitFolder)).length > 0) return false;
  const configs = await Promise.all((await gitConfigs(gitFolder)).map((path) => readFile(path, 'utf8')));
  return configs.every((config) => config.split('\n').every((line) => USUAL_LINE.test(line)));
}
