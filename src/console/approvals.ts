import { digest } from '../core/json.ts';
import { pendingApprovals, pendingIds } from '../guards/approval/pending.ts';
import {
  type RememberedApproval,
  rememberedApprovals,
  withdrawApprovals,
} from '../guards/approval/remembered.ts';
import { describeCall } from '../guards/approval/subject.ts';
import type { Store } from '../store/store.ts';

export interface Remembered extends Omit<RememberedApproval, 'createdAt'> {
  /** The page gets names with their invisible characters spelled out, so it cannot send them back. */
  id: string;
  since: number;
}

export interface Approvals {
  /** Ids, the oldest first. A call's text may be large, so it is fetched once and apart. */
  waiting: string[];
  remembered: Remembered[];
}

export interface WaitingCall {
  tool: string;
  caller: string;
  /** What `mcpwright approve` prints. */
  text: string;
  createdAt: number;
  expiresAt: number;
}

async function listRemembered(store: Store): Promise<Remembered[]> {
  return (await rememberedApprovals(store)).map(({ createdAt, ...use }) => ({
    ...use,
    id: digest(use),
    since: createdAt.getTime(),
  }));
}

export async function listApprovals(store: Store): Promise<Approvals> {
  return { waiting: await pendingIds(store), remembered: await listRemembered(store) };
}

export async function waitingCall(store: Store, id: string): Promise<WaitingCall | null> {
  const [call] = await pendingApprovals(store, id);
  if (!call) return null;
  const { tool, caller, createdAt, expiresAt } = call;
  const times = { createdAt: createdAt.getTime(), expiresAt: expiresAt.getTime() };
  return { tool, caller, text: describeCall(call), ...times };
}

export async function withdraw(store: Store, id: string): Promise<null> {
  const found = (await listRemembered(store)).find((each) => each.id === id);
  if (found) await withdrawApprovals(store, { caller: found.caller, server: found.server, tool: found.tool });
  return null;
}
