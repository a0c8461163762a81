import type { Duration } from '../core/duration.ts';
import type { Log } from '../core/log.ts';
import type { Effect, Service } from '../core/service.ts';

/** One server behind a gateway. Patterns and overrides take a tool's own name or its prefixed one. */
export interface GatewayEntry {
  service: Service;
  /** Goes before the names of its tools and prompts: the entry's key by default, and nothing if `''`. */
  prefix?: string | undefined;
  /** Offers only the tools that match, with `*` for any run of characters. */
  include?: readonly string[] | undefined;
  /** Leaves out the tools that match, even if they are included. */
  exclude?: readonly string[] | undefined;
  overrides?: Record<string, ToolOverride> | undefined;
  /** Its tools run without approval. */
  trust?: boolean | undefined;
}

export interface ToolOverride {
  description?: string | undefined;
  /** Decides in place of whatever the server says about the tool. */
  effect?: Effect | undefined;
}

/** Servers by key. Their order is the order of the lists. */
export type GatewayEntries = Record<string, Service | GatewayEntry>;

/** The keys of each profile's entries. A call's profile is `caller.access.profile`. */
export type Profiles = Record<string, readonly string[]>;

export interface GatewayOptions {
  /** `mcpwright` by default. */
  name?: string | undefined;
  profiles?: Profiles | undefined;
  log?: Log | undefined;
  /** How long a list waits for a third-party server while the others are ready; 3 s by default. */
  listWait?: Duration | undefined;
}
