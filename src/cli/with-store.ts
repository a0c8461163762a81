import type { Command } from 'commander';
import { createStore, type Store } from '../store/store.ts';
import { requireAgreement } from '../toolchain/agreement.ts';
import { isFile, resolvePath } from '../toolchain/paths.ts';
import { resolveTargets } from '../toolchain/targets.ts';

const FOUND_CONFIG = 'mcpwright.json';

/** Declares `--config`, for a command that works on the store and starts no server. */
export function takeStore(command: Command): Command {
  return command.option(
    '--config <file>',
    `Use the store of this config; by default that of ${FOUND_CONFIG} here`,
  );
}

/** Runs `use` with the store of a command that was declared with `takeStore`. */
export async function withStore(command: Command, use: (store: Store) => Promise<void>): Promise<void> {
  const store = createStore({ location: await storeOf(command.opts<{ config?: string }>().config) });
  try {
    await use(store);
  } finally {
    await store.close();
  }
}

/** Reads only the one setting, since the variables that the servers need may be set only in the host. */
async function storeOf(named: string | undefined): Promise<string | undefined> {
  if (named === undefined && !isFile(FOUND_CONFIG)) return undefined;
  const { loadConfig } = await import('../toolchain/config/load.ts');
  const { store } = (await loadConfig(resolvePath(process.cwd(), named ?? FOUND_CONFIG))).settings;
  // A config that came with a cloned repository must not choose where keys go.
  if (named === undefined && store) requireAgreement((await resolveTargets({ targets: [] })).found);
  return store;
}
