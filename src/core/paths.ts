import { homedir } from 'node:os';
import { join, parse, resolve } from 'node:path';
import { escapeRegExp } from './escape.ts';

/** Where mcpwright keeps what it stores. Never the current folder, which a host may set to anything. */
export function dataFolder(
  env: NodeJS.ProcessEnv = process.env,
  platform: string = process.platform,
): string {
  if (env.MCPWRIGHT_HOME) return resolve(env.MCPWRIGHT_HOME.replace(/^~(?=$|[\\/])/, homedir));
  if (platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'mcpwright');
  if (platform === 'win32') return join(env.LOCALAPPDATA || join(homedir(), 'AppData', 'Local'), 'mcpwright');
  return join(env.XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'mcpwright');
}

/** Takes this machine's own folders out of an error that goes to a caller. */
export function hidePaths(text: string): string {
  const folders: [folder: string, shown: string][] = [
    [dataFolder(), '<data folder>'],
    [process.cwd(), '.'],
    [homedir(), '~'],
  ];
  return folders
    .filter(([folder]) => folder !== parse(folder).root)
    .sort(([a], [b]) => b.length - a.length)
    .reduce((result, [folder, shown]) => {
      const whole = new RegExp(`(?<![\\w.~-])${escapeRegExp(folder)}(?![\\w-])`, 'g');
      return result.replace(whole, shown);
    }, text);
}
