import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { dataFolder } from '../../core/paths.ts';
import { postgresAddress } from '../../store/address.ts';
import { isFile, resolvePath } from '../../toolchain/paths.ts';
import { note, printJson, printTable } from '../output.ts';

export function define(command: Command): void {
  command
    .command('copy')
    .description('Copy a SQLite store, whole, to an empty PostgreSQL database. Stop its servers first')
    .argument('<from>', `A SQLite file or its folder, such as ${dataFolder()}`)
    .argument('<to>', 'A postgres:// URL. The password may be in PGPASSWORD')
    .option('--json', 'Print the number of rows in each table as JSON')
    .action(copy);
}

async function copy(from: string, to: string, { json }: { json?: boolean }): Promise<void> {
  const address = postgresAddress(to);
  if (!address || postgresAddress(from.replace(/^sqlite:/i, ''))) {
    throw new UsageError('A store is copied from SQLite to PostgreSQL.', {
      hint: 'Write: mcpwright store copy path/to/store.db postgres://user@host/database',
    });
  }
  const path = resolvePath(process.cwd(), from.replace(/^sqlite:(\/\/)?/i, ''));
  const file = existsSync(path) && !isFile(path) ? join(path, 'store.db') : path;
  if (!isFile(file)) {
    throw new UsageError(`There is no store at ${file}.`, {
      hint: `By default it is ${join(dataFolder(), 'store.db')}.`,
    });
  }
  const [{ copyStore }, { SCHEMAS }, { createRuntime }] = await Promise.all([
    import('../../store/copy.ts'),
    import('../schemas.ts'),
    import('../../toolchain/runtime.ts'),
  ]);
  const counts = await copyStore(file, address, SCHEMAS, createRuntime({ store: to }).log);
  if (json) return printJson(counts);
  printTable(['Table', 'Rows'], Object.entries(counts));
  note(`Copied to ${address.shown}. Now set "store" in the config to its URL. The SQLite file is unchanged.`);
}
