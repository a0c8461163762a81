export type { GatewayEntries, GatewayEntry, GatewayOptions, Profiles, ToolOverride } from './entry.ts';
export { type Gateway, gateway } from './gateway.ts';
export type { ToolSearchOptions } from './search/index.ts';
export type { EntryStatus } from './status.ts';
