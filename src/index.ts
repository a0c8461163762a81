export * from './author/index.ts';
export {
  type ActionCall,
  aroundAction,
  aroundTool,
  compose,
  type Next,
  type ToolCall,
} from './core/around.ts';
export type { Answer, Ask, ModelReply } from './core/ask.ts';
export { createCall, listAll } from './core/calls.ts';
export { RequestError } from './core/errors.ts';
export type { Policy } from './core/policy.ts';
export type {
  Abilities,
  Call,
  Caller,
  Change,
  Effect,
  Filter,
  Method,
  Middleware,
  Outcome,
  Service,
} from './core/service.ts';
export type { State } from './core/state.ts';
export {
  type Gateway,
  type GatewayEntries,
  type GatewayEntry,
  type GatewayOptions,
  gateway,
  type ToolSearchOptions,
} from './gateway/index.ts';
export { createStore, type Store } from './store/store.ts';
export { type ServeOptions, serve } from './toolchain/serve.ts';
export type { Serving } from './toolchain/serving.ts';
export { type RemoteOptions, remote } from './wire/remote/index.ts';
