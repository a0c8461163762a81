import type { Log } from '../core/log.ts';
import type { Plan } from '../toolchain/plan.ts';
import { localKeyFile } from '../wire/auth.ts';
import { commandOn } from './example.ts';

interface Announcement {
  /** Absent on stdio. */
  url: string | undefined;
  needsKey: boolean;
  hasConsole?: boolean;
  plan: Plan;
  log: Log;
}

/** Tells whoever started `serve` what it is waiting for and what to try next. */
export function announce({ url, needsKey, hasConsole, plan, log }: Announcement): void {
  const servers = plan.entries.map(({ name }) => name).join(', ');
  const keySource = process.env.MCPWRIGHT_API_KEY ? 'MCPWRIGHT_API_KEY' : localKeyFile();
  const key = needsKey ? keySource : undefined;
  if (url && !process.stderr.isTTY) {
    log.info('Listening', { url, servers, keyIn: key });
    return;
  }
  const config = plan.store ? ['--config', ...plan.configFiles.slice(0, 1)] : [];
  const lines = url
    ? [
        `Serving ${servers} at ${url}`,
        key ? `Clients send "Authorization: Bearer KEY". The key is in ${key}` : 'No key is needed.',
        ...(hasConsole ? [`Approvals and activity are at ${new URL('console', url)}`] : []),
        '',
        'Try it from another terminal in this folder:',
        `  ${commandOn({ targets: [url] }, ['list'])}`,
        ...(hasConsole ? [`  ${commandOn({ targets: [] }, ['console', '--code', ...config])}`] : []),
      ]
    : [
        `Serving ${servers} on stdio.`,
        'It is waiting for an MCP host, such as Claude Desktop or Cursor, to send JSON-RPC on stdin.',
        'A host starts this command itself. To try the server by hand, stop it and run:',
        '',
        `  ${commandOn(plan.request, ['list'])}`,
        '',
        'Add --http to serve at a URL.',
      ];
  process.stderr.write(`${lines.join('\n')}\n\nCtrl-C stops it.\n`);
}
