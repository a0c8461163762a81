import { existsSync, readdirSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import type { Redactor } from '../guards/redaction/redactor.ts';
import type { Host } from '../hosts/hosts.ts';
import { logFolderOf } from '../hosts/locations.ts';
import { isFile } from '../toolchain/paths.ts';

const TAIL_BYTES = 256 * 1024;
const TAIL_LINES = 15;
const LINE_LENGTH = 400;

export interface LogTail {
  file: string;
  lines: string[];
}

/** The end of the host's MCP log, and of the logs that it keeps for these servers. */
export async function logTails(host: Host, servers: string[], redactor: Redactor): Promise<LogTail[]> {
  const folder = logFolderOf(host);
  if (!folder || !existsSync(folder)) return [];
  const names = readdirSync(folder).filter((name) => isFile(join(folder, name)));
  const wanted = ['mcp.log', ...servers.map((server) => `mcp-server-${server}.log`)];
  const own = wanted.filter((name) => names.includes(name));
  const changed = (name: string): number => statSync(join(folder, name)).mtimeMs;
  // Other hosts have one log for everything, or one a session.
  const chosen = own.length > 0 ? own : names.sort((a, b) => changed(b) - changed(a)).slice(0, 1);
  const tails = chosen.map(async (name) => {
    const file = join(folder, name);
    const lines = redactor.text(await endOf(file)).split(/\r?\n/);
    const relevant = lines.filter((line) => line.trim() && /mcp/i.test(name + line));
    return { file, lines: relevant.slice(-TAIL_LINES).map((line) => line.slice(0, LINE_LENGTH)) };
  });
  return (await Promise.all(tails)).filter(({ lines }) => lines.length > 0);
}

async function endOf(file: string): Promise<string> {
  const handle = await open(file).catch(() => undefined);
  if (!handle) return '';
  try {
    const position = Math.max(0, (await handle.stat()).size - TAIL_BYTES);
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(TAIL_BYTES), 0, TAIL_BYTES, position);
    const text = buffer.toString('utf8', 0, bytesRead);
    // Half a line could hold half a secret, which would not be recognized.
    return position === 0 ? text : text.replace(/^.*/, '');
  } finally {
    await handle.close();
  }
}
