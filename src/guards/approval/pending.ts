import { randomBytes } from 'node:crypto';
import { ToolError } from '../../core/errors.ts';
import type { Store } from '../../store/store.ts';
import { remember } from './remembered.ts';
import type { Subject } from './subject.ts';
import { schema } from './tables.ts';
import { openLive, rowFor } from './tickets.ts';

const MAX_PENDING_PER_CALLER = 100;

/** A call that waits for a person, because its client could not be asked. */
export interface PendingApproval
  extends Pick<Subject, 'caller' | 'server' | 'tool' | 'arguments' | 'reason'> {
  id: string;
  createdAt: Date;
  expiresAt: Date;
}

/** `always` also remembers the choice for that caller and tool. */
export type Decision = 'approve' | 'always' | 'deny';

/** Puts a call up for a person to decide, and gives its id. The same call keeps the same id. */
export async function requestApproval(store: Store, subject: Subject, lifetime: number): Promise<string> {
  const db = await openLive(store);
  return db.transaction().execute(async (transaction) => {
    await store.lock(transaction, `approvals ${subject.caller}`);
    const waiting = await transaction
      .selectFrom('approvals')
      .select(['id', 'fingerprint'])
      .where((where) => where.and({ caller: subject.caller, state: 'pending' }))
      .execute();
    const same = waiting.find(({ fingerprint }) => fingerprint === subject.fingerprint);
    if (same) return same.id;
    if (waiting.length >= MAX_PENDING_PER_CALLER) {
      throw new ToolError(
        `This call needs approval, but ${waiting.length} others are already waiting for it.`,
        {
          hint: 'Nothing was done. Ask the user to review them with "mcpwright approve" in a terminal.',
          code: 'approval_required',
        },
      );
    }
    const id = randomBytes(5).toString('hex');
    const details = JSON.stringify({ arguments: subject.arguments, reason: subject.reason });
    await transaction
      .insertInto('approvals')
      .values({ ...rowFor(subject, id, Date.now() + lifetime), state: 'pending', details })
      .execute();
    return id;
  });
}

/** Whether a person has said no to this call. The caller is told once; after that it may ask again. */
export async function takeDenial(store: Store, { fingerprint }: Subject): Promise<boolean> {
  const db = await openLive(store);
  const deletion = db.deleteFrom('approvals').where((where) => where.and({ fingerprint, state: 'denied' }));
  return (await deletion.executeTakeFirstOrThrow()).numDeletedRows > 0;
}

/** Oldest first. It neither writes nor reads any arguments, so it can be asked often. */
export async function pendingIds(store: Store): Promise<string[]> {
  const db = await store.open(schema);
  const query = db.selectFrom('approvals').select('id').where('state', '=', 'pending');
  const rows = await query.where('expires_at', '>', Date.now()).orderBy('created_at').execute();
  return rows.map(({ id }) => id);
}

/** Oldest first; with an id, only that one. */
export async function pendingApprovals(store: Store, id?: string): Promise<PendingApproval[]> {
  const db = await openLive(store);
  const query = db
    .selectFrom('approvals')
    .selectAll()
    .where((where) => where.and({ state: 'pending', ...(id !== undefined && { id }) }));
  return (await query.orderBy('created_at').execute()).map((row) => ({
    id: row.id,
    caller: row.caller,
    server: row.server,
    tool: row.tool,
    ...(JSON.parse(row.details) as Pick<Subject, 'arguments' | 'reason'>),
    createdAt: new Date(Number(row.created_at)),
    expiresAt: new Date(Number(row.expires_at)),
  }));
}

/** Records a person's decision. False when the request has expired or was decided meanwhile. */
export async function decideApproval(store: Store, id: string, decision: Decision): Promise<boolean> {
  const db = await openLive(store);
  const now = Date.now();
  const decided = await db
    .updateTable('approvals')
    .set((row) => ({
      // A remembered choice needs no approval besides, which would outlast its withdrawal.
      state: ({ approve: 'approved', always: 'used', deny: 'denied' } as const)[decision],
      details: '',
      // The caller gets as long to repeat the call as the person had to decide.
      expires_at: row(row('expires_at', '-', row.ref('created_at')), '+', now),
    }))
    .where((where) => where.and({ id, state: 'pending' }))
    .returning(['caller', 'server', 'tool', 'definition'])
    .executeTakeFirst();
  if (decided && decision === 'always') await remember(store, decided);
  return decided !== undefined;
}
