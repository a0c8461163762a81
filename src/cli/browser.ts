import { spawn } from 'node:child_process';

/** No shell is involved, since the address may come from a server. If it fails, the address is on the screen. */
export function openInBrowser({ href }: URL): void {
  const openers: Record<string, string[]> = {
    darwin: ['open'],
    win32: ['rundll32', 'url.dll,FileProtocolHandler'],
  };
  const [program = 'xdg-open', ...args] = openers[process.platform] ?? [];
  spawn(program, [...args, href], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}
