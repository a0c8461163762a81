import type { Command } from 'commander';
import { ConfigFile } from '../../hosts/config-file.ts';
import { findHost } from '../../hosts/hosts.ts';
import { findInstalled } from '../../hosts/install.ts';
import { removeLeftovers } from '../../hosts/leftovers.ts';
import { locationsOf, type Scope } from '../../hosts/locations.ts';
import { HOST_HELP, scopeOption } from '../host-options.ts';
import { printJson, printLines } from '../output.ts';

interface Options {
  scope?: Scope;
  name?: string;
  force?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument('<host>', HOST_HELP)
    .argument('[name]', "The entry's name or target (default: the one that runs mcpwright)")
    .addOption(scopeOption('Look only in the user or the project config'))
    .option('--name <name>', 'The same as the argument, as "install" spells it')
    .option('--force', 'Remove it even if it does not run mcpwright')
    .option('--json', 'Print JSON')
    .action(uninstall);
}

function uninstall(hostName: string, typed: string | undefined, options: Options): void {
  const host = findHost(hostName);
  const files = locationsOf(host, options.scope).map((location) => new ConfigFile(location));
  const wanted = typed ?? options.name;
  const found = findInstalled(host, files, wanted, options.force);
  found?.file.set([found.name], undefined);
  const backup = found?.file.save();
  removeLeftovers();
  const file = found?.file.location.file;
  if (options.json) printJson({ result: found ? 'removed' : 'absent', name: found?.name, file, backup });
  else if (found)
    printLines(
      `Removed "${found.name}" from ${file}`,
      `  Backup: ${backup}`,
      `Restart ${host.title} to stop it.`,
    );
  else
    printLines(
      `${host.title} has no server ${wanted ? `"${wanted}"` : 'that runs mcpwright'}. Nothing was changed.`,
    );
}
