import type { Policy } from '../core/policy.ts';

/** What the user asked to run. */
export interface PlanRequest {
  /** Built-in names, modules, config files and URLs. */
  targets: string[];
  /** The words after `--`. */
  command?: string[] | undefined;
  root?: string | undefined;
  profile?: string | undefined;
  /** Sent to the URLs among `targets`. */
  headers?: Record<string, string> | undefined;
}

export type Source =
  { kind: 'builtin'; name: string; settings: Record<string, unknown> } | { kind: 'module'; file: string };

/** One server to run. */
export interface Entry {
  name: string;
  source: Source;
  /** Where its relative paths start. */
  folder: string;
}

export interface HttpSettings {
  allowedOrigins?: string[] | undefined;
  allowedHosts?: string[] | undefined;
}

/** Targets resolved into plain data. Nothing has been loaded or started. */
export interface Plan {
  request: PlanRequest;
  entries: Entry[];
  /** The SQLite file for `createRuntime`; by default the one in the data folder. */
  store?: string | undefined;
  policy?: Policy | undefined;
  /** The entries of each profile, by name. */
  profiles: Record<string, string[]>;
  http: HttpSettings;
}
