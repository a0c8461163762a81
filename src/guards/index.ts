export type { GlobalPolicy, Policy, ToolPolicy } from '../core/policy.ts';
export { type Decision, decideApproval, type PendingApproval, pendingApprovals } from './approval/pending.ts';
export { type RememberedApproval, rememberedApprovals, withdrawApprovals } from './approval/remembered.ts';
export { describeCall } from './approval/subject.ts';
export { createKey, type KeyInfo, type KeyOptions, keyAuthenticator, listKeys, revokeKey } from './keys.ts';
export type { PolicyOptions } from './policies.ts';
export { policySchema, serverPolicySchema } from './policy-schema.ts';
export { type GuardOptions, guards } from './stack.ts';
