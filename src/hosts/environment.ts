import { secretsAmong } from '../core/secrets.ts';
import type { Host } from './hosts.ts';
import { shellPath } from './launcher.ts';

/** The PATH of a program that was started from the dock or a menu. On Windows that is the shell's. */
export function desktopPath(): string {
  if (process.platform === 'win32') return shellPath();
  const homebrew = process.platform === 'darwin' ? '/opt/homebrew/bin:' : '';
  return `/usr/local/bin:${homebrew}/usr/bin:/bin:/usr/sbin:/sbin`;
}

/** What a host adds to the basic variables, such as HOME, that every child gets. */
export function environmentIn(host: Host): Record<string, string> {
  const isPassed = ([name, value]: [string, unknown]): boolean =>
    !/^path$/i.test(name) &&
    (host.passes === 'all' ||
      (host.passes === 'all but secrets' && secretsAmong({ [name]: value }).length === 0));
  return {
    ...Object.fromEntries(Object.entries(process.env as Record<string, string>).filter(isPassed)),
    PATH: host.kind === 'app' ? desktopPath() : shellPath(),
  };
}
