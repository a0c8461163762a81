import type { Log } from '../core/log.ts';
import type { Schema } from '../core/schema.ts';
import type { Service } from '../core/service.ts';
import type { Store } from '../store/store.ts';

/** What `servers/<name>/index.ts` exports as `builtin`, so that a config or the command line can name it. */
export interface Builtin<Settings = unknown> {
  /** The keys of its config entry, besides those that every entry has. */
  settings: Schema<unknown, Settings>;
  /** Throws a `UsageError` when it cannot start. Opens and loads nothing that can wait for a call. */
  create(settings: Settings, host: BuiltinHost): Service | Promise<Service>;
}

export interface BuiltinHost {
  store: Store;
  log: Log;
  /** The environment, with the `.env` beside the config. */
  env: Record<string, string | undefined>;
  /** Where relative paths in the settings start. */
  folder: string;
  /** `--root` or `WORKSPACE`, as an absolute path. */
  root: string | undefined;
  /** The running config, and the modules and scripts that it loads, as absolute paths. */
  configFiles: readonly string[];
  moduleFiles: readonly string[];
  /** Has this value masked wherever it turns up. */
  addSecret(value: string): void;
}
