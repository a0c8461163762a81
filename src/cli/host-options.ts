import { Option } from 'commander';
import { HOST_NAMES } from '../hosts/hosts.ts';
import { SCOPES } from '../hosts/locations.ts';
import { withoutSecrets } from '../hosts/secrets.ts';
import type { HostServer } from '../hosts/servers.ts';
import { shortPath } from '../toolchain/paths.ts';
import { harmless, note } from './output.ts';
import { confirm, hasTerminal } from './terminal.ts';

export const HOST_HELP = `One of ${HOST_NAMES.join(', ')}`;

export function scopeOption(description: string): Option {
  return new Option('--scope <scope>', description).choices(SCOPES);
}

/** The servers that must not be started: a project's file that nobody named may have come with a clone. */
export async function notAgreedTo(servers: HostServer[], scope: string | undefined): Promise<HostServer[]> {
  const found = servers.filter(({ file }) => file.location.scope === 'project');
  if (scope || !found[0]) return [];
  if (!hasTerminal()) return found;
  note(
    harmless(
      `${shortPath(found[0].file.location.file)} was found in this folder. It would run, with your rights:`,
    ),
  );
  for (const { name, portable } of found) {
    // A "secret" with spaces in it could be a command, so it stays in view.
    const shown = withoutSecrets(portable, (_, secret) => (/\s/.test(secret) ? secret : 'secret'));
    note(harmless(`  ${JSON.stringify(name)}: ${JSON.stringify(shown)}`));
  }
  return (await confirm('Start these too?')) ? [] : found;
}
