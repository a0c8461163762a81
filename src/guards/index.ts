export type { GlobalPolicy, Policy, ToolPolicy } from '../core/policy.ts';
export { createKey, type KeyInfo, type KeyOptions, keyAuthenticator, listKeys, revokeKey } from './keys.ts';
export type { PolicyOptions } from './policies.ts';
export { policySchema, serverPolicySchema } from './policy-schema.ts';
export { type GuardOptions, guards } from './stack.ts';
