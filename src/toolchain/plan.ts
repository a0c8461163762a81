import type { Duration } from '../core/duration.ts';
import type { GlobalPolicy, Policy } from '../core/policy.ts';
import type { ToolOverride } from '../gateway/index.ts';
import type { ToolSearchOptions } from '../gateway/search/index.ts';
import type { JwtSettings } from '../wire/jwt-settings.ts';
import type { OAuthSettings } from '../wire/remote/index.ts';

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

export interface BuiltinSource {
  kind: 'builtin';
  name: string;
  settings: Record<string, unknown>;
}

interface Supervision {
  startTimeout?: Duration | undefined;
  idleTimeout?: Duration | undefined;
}

export interface CommandSource extends Supervision {
  kind: 'command';
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

export interface UrlSource extends Supervision {
  kind: 'url';
  url: string;
  headers: Record<string, string>;
  transport?: 'sse' | undefined;
  oauth?: OAuthSettings | undefined;
}

/** What runs. A server is restarted when this changes, and not for the rest of its entry. */
export type Source =
  | BuiltinSource
  | CommandSource
  | UrlSource
  | { kind: 'module'; file: string }
  /** An entry that needs a variable which is not set. The others run without it. */
  | { kind: 'unset'; reason: string };

/** One server to run. */
export interface Entry {
  name: string;
  source: Source;
  /** Where its relative paths start. */
  folder: string;
  /** Empty for none. */
  prefix: string;
  /** With `trust` worked in. */
  policy?: Policy | undefined;
  include?: string[] | undefined;
  exclude?: string[] | undefined;
  tools?: Record<string, ToolOverride> | undefined;
  /** In a config: `file:line:column` of each of its keys, and of the entry itself under `''`. */
  places?: Record<string, string> | undefined;
  /** Left out, with a warning, where it cannot start. */
  optional?: boolean | undefined;
}

export interface HttpSettings {
  allowedOrigins?: string[] | undefined;
  allowedHosts?: string[] | undefined;
  auth?: JwtSettings | undefined;
}

/** What a config says about the whole toolchain. */
export interface Settings {
  /** The entries of each profile, by name. */
  profiles?: Record<string, string[]> | undefined;
  policy?: GlobalPolicy | undefined;
  toolSearch?: ToolSearchOptions | undefined;
  /** The SQLite file or PostgreSQL URL for `createRuntime`. */
  store?: string | undefined;
  http?: HttpSettings | undefined;
}

/** Targets resolved into plain data. Nothing has been loaded or started. */
export interface Plan extends Settings {
  request: PlanRequest;
  entries: Entry[];
  profiles: Record<string, string[]>;
  http: HttpSettings;
  /** `--root` or `WORKSPACE`, as an absolute path. */
  root: string | undefined;
  /** The values of the `.env` files beside the configs. */
  dotenv: Record<string, string>;
  secrets: string[];
  warnings: string[];
  /** The configs and their env files, whether or not a `.env` exists yet. */
  configFiles: string[];
  /** The local modules and scripts that the entries run, with the files that they import. */
  moduleFiles: string[];
  /** Set when the config was found rather than named: it needs the user's agreement. */
  found?: FoundConfig | undefined;
}

export interface FoundConfig {
  file: string;
  /** Changes with the config, its env files and the code that it runs. */
  fingerprint: string;
  /** All of its entries, whichever profile is in use. */
  entries: Entry[];
  /** The names of the variables that it reads. */
  variables: string[];
}
