import type { Command } from 'commander';
import { printJson } from '../output.ts';
import { planOf, takeTargets } from '../targets.ts';

export function define(command: Command): void {
  takeTargets(command).action(async () => printJson((await planOf(command)).entries));
}
