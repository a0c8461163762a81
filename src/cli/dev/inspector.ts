import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';
import { messageOf } from '../../core/errors.ts';
import { ensureLocalKey } from '../../wire/auth.ts';
import { signalTree, startTree } from '../../wire/remote/processes.ts';

const INSPECTOR = '@modelcontextprotocol/inspector@2.19.0';
/** The Inspector can start programs, so nothing in the environment may open it to others. */
const UNSAFE_SETTINGS = /^(DANGEROUSLY_.*|ALLOWED_ORIGINS|HOST)$/i;

export interface Inspector {
  /** Says what went wrong, if it ends by failing. */
  ended: Promise<string | undefined>;
  close(): Promise<void>;
}

/** Runs the official Inspector on loopback, with our endpoint as its one server. */
export function startInspector(name: string, url: string, show: (line: string) => void): Inspector {
  // The key goes in a file, since anyone on this machine can read a command line.
  const folder = mkdtempSync(join(tmpdir(), 'mcpwright-inspector-'));
  const config = join(folder, 'servers.json');
  const server = { type: 'http', url, headers: { Authorization: `Bearer ${ensureLocalKey()}` } };
  writeFileSync(config, JSON.stringify({ mcpServers: { [name]: server } }), { mode: 0o600 });
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));

  const inherited = Object.entries(process.env).filter(([variable]) => !UNSAFE_SETTINGS.test(variable));
  const child = startTree({
    command: 'npx',
    args: ['--yes', '--loglevel=error', INSPECTOR, '--web', '--config', config],
    env: { ...(Object.fromEntries(inherited) as Record<string, string>), HOST: '127.0.0.1' },
  });
  for (const input of [child.stdout, child.stderr]) {
    if (input)
      createInterface({ input }).on('line', (line) => line.trim() && show(stripVTControlCharacters(line)));
  }
  const ended = once(child, 'close').then(
    ([code]) =>
      code ? `The Inspector ended with exit code ${code}. It is made for Node 22.23 or later.` : undefined,
    (error) => `npx could not be started for the Inspector: ${messageOf(error)}.`,
  );
  return {
    ended,
    async close() {
      signalTree(child, 'SIGKILL');
      await ended;
    },
  };
}
