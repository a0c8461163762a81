import type { Command } from 'commander';
import { createStore, type Store } from '../store/store.ts';
import { requireAgreement } from '../toolchain/agreement.ts';
import { resolveTargets } from '../toolchain/targets.ts';

/** Declares `--config`, for a command that works on the store and starts no server. */
export function takeStore(command: Command): Command {
  return command.option(
    '--config <file>',
    'Use the store of this config; by default that of mcpwright.json here',
  );
}

/** Runs `use` with the store of a command that was declared with `takeStore`. */
export async function withStore(command: Command, use: (store: Store) => Promise<void>): Promise<void> {
  const { config } = command.opts<{ config?: string }>();
  const plan = await resolveTargets({ targets: config === undefined ? [] : [config] });
  if (plan.store) requireAgreement(plan.found);
  const store = createStore({ file: plan.store });
  try {
    await use(store);
  } finally {
    await store.close();
  }
}
