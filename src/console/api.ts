import { z } from 'zod';
import { decideApproval } from '../guards/approval/pending.ts';
import { readCatalog, servingProcesses } from '../store/servers.ts';
import type { Store } from '../store/store.ts';
import { listRecords, overviews, PAGE, SELECTION } from './activity.ts';
import { listApprovals, waitingCall, withdraw } from './approvals.ts';
import { signIn, signOut } from './sessions.ts';

export interface Action<Input = unknown, Output = unknown> {
  input: z.ZodType<unknown, Input>;
  /** `token` is the session's, with its scope. */
  run(input: never, token: string): Promise<Output>;
}

function action<Schema extends z.ZodType, Output>(
  input: Schema,
  run: (input: z.output<Schema>, token: string) => Promise<Output>,
): Action<z.input<Schema>, Output> {
  return { input: input as z.ZodType<unknown, z.input<Schema>>, run };
}

const NOTHING = z.object({});
const ID = z.object({ id: z.string().regex(/^[\da-f]{1,64}$/) });

/** All that the page can ask for. Its type is inferred, and is what the page is checked against. */
export function createApi(store: Store, scope = '') {
  return {
    signIn: action(
      z.object({ code: z.string() }),
      async ({ code }) => (await signIn(store, code, scope)) ?? null,
    ),
    signOut: action(NOTHING, (_, token) => signOut(store, token)),

    approvals: action(NOTHING, () => listApprovals(store)),
    waitingCall: action(ID, ({ id }) => waitingCall(store, id)),
    decide: action(ID.extend({ decision: z.enum(['approve', 'always', 'deny']) }), ({ id, decision }) =>
      decideApproval(store, id, decision),
    ),
    withdraw: action(ID, ({ id }) => withdraw(store, id)),

    records: action(PAGE, (page) => listRecords(store, page)),
    overview: action(SELECTION, overviews(store)),

    processes: action(NOTHING, () => servingProcesses(store)),
    catalog: action(ID, ({ id }) => readCatalog(store, id)),
  };
}

export type Api = ReturnType<typeof createApi>;
