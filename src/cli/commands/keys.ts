import type { Command } from 'commander';
import { UsageError } from '../../core/errors.ts';
import type { Access } from '../../core/service.ts';
import { createKey, type KeyInfo, listKeys, revokeKey } from '../../guards/keys.ts';
import { harmless, note, print, printJson, printTable } from '../output.ts';
import { takeStore, withStore } from '../with-store.ts';

interface CreateOptions {
  tools?: string[];
  readOnly?: boolean;
  profile?: string;
  expires?: string;
  json?: boolean;
}

const EXAMPLES = `
Examples:
  mcpwright keys create alice
  mcpwright keys create ci --tools "git_*,read_file" --read-only --expires 90d
  mcpwright keys revoke ci`;

export function define(command: Command): void {
  command.addHelpText('after', EXAMPLES);
  const subcommand = (usage: string, description: string): Command =>
    takeStore(command.command(usage)).description(description).option('--json', 'Print JSON');

  subcommand('create <name>', 'Make a key, and show it this once')
    .option(
      '--tools <patterns>',
      'Only these tools: names or patterns with *, separated by commas',
      addPatterns,
    )
    .option('--read-only', 'Only tools that change nothing')
    .option('--profile <name>', "Only this profile's servers")
    .option('--expires <duration>', 'Stop working after this long, such as 90d')
    .action((name: string, { tools, readOnly, profile, expires, json }: CreateOptions, self: Command) =>
      withStore(self, async (store) => {
        const created = await createKey(store, {
          name,
          access: { tools, readOnly, profile },
          expiresIn: expires,
        });
        if (json) return printJson(created);
        print(created.key);
        note(harmless(`The key "${created.name}" may use: ${describeAccess(created.access)}.`));
        note('Copy it now: only its hash is kept. Clients send it as "Authorization: Bearer KEY".');
      }),
    );

  subcommand('list', 'Show the keys and what each may use').action(
    ({ json }: { json?: boolean }, self: Command) =>
      withStore(self, async (store) => {
        const keys = await listKeys(store);
        if (json) printJson(keys);
        else if (keys.length === 0) print('There are no keys. Make one with "mcpwright keys create NAME".');
        else printTable(['NAME', 'MAY USE', 'CREATED', 'EXPIRES'], keys.map(toRow));
      }),
  );

  subcommand('revoke <name>', 'Stop a key from working, at once').action(
    (name: string, { json }: { json?: boolean }, self: Command) =>
      withStore(self, async (store) => {
        const revoked = await revokeKey(store, name);
        if (json) printJson(revoked);
        else note(`The key "${revoked.name}" is revoked.`);
      }),
  );
}

function addPatterns(text: string, earlier: string[] = []): string[] {
  // NFKC reads the full-width comma and star of a Chinese keyboard.
  const patterns = text
    .normalize('NFKC')
    .split(/[\s,、]+/)
    .filter(Boolean);
  if (patterns.length > 0) return [...earlier, ...patterns];
  throw new UsageError('--tools is empty.', { hint: 'Give names or patterns, such as --tools "git_*".' });
}

function describeAccess({ tools, readOnly, profile }: Access): string {
  const limits = [tools?.join(', '), readOnly && 'reads only', profile !== undefined && `profile ${profile}`];
  return limits.filter(Boolean).join('; ') || 'everything';
}

function toRow({ name, access, createdAt, expiresAt }: KeyInfo): string[] {
  const expiry = expiresAt && (expiresAt.getTime() <= Date.now() ? 'expired' : expiresAt.toLocaleString());
  return [name, describeAccess(access), createdAt.toLocaleString(), expiry ?? 'never'];
}
