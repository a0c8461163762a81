import type { Kysely } from 'kysely';
import type { Store } from '../../store/store.ts';
import type { Subject } from './subject.ts';
import { type ApprovalRow, schema, type Tables } from './tables.ts';

/**
 * Names one approval from round to round. A client can send any round's state again, so the store
 * decides: a ticket is spent only at the turn that the store expects.
 */
export interface Ticket {
  id: string;
  turn: number;
  /** False while the client has yet to agree. */
  isGranted: boolean;
  expiresAt: number;
}

/** The tables, without what has expired. */
export async function openLive(store: Store): Promise<Kysely<Tables>> {
  const db = await store.open(schema);
  await db.deleteFrom('approvals').where('expires_at', '<=', Date.now()).execute();
  return db;
}

export function rowFor(
  subject: Subject,
  id: string,
  expiresAt: number,
): Omit<ApprovalRow, 'state' | 'details'> {
  const { caller, server, tool, definition, fingerprint } = subject;
  const times = { created_at: Date.now(), expires_at: Math.ceil(expiresAt) };
  return { id, caller, server, tool, definition, fingerprint, turn: 0, ...times };
}

/** An approval of exactly this call that nothing has used yet. */
export async function findTicket(store: Store, { fingerprint }: Subject): Promise<Ticket | undefined> {
  const db = await openLive(store);
  const row = await db
    .selectFrom('approvals')
    .select(['id', 'expires_at'])
    .where((where) => where.and({ fingerprint, state: 'approved', turn: 0 }))
    .executeTakeFirst();
  return row && { id: row.id, turn: 0, isGranted: true, expiresAt: Number(row.expires_at) };
}

/** Records the client's yes. The same yes sent again finds the record, and changes nothing. */
export async function grantTicket(store: Store, subject: Subject, ticket: Ticket): Promise<void> {
  const db = await store.open(schema);
  await db
    .insertInto('approvals')
    .values({ ...rowFor(subject, ticket.id, ticket.expiresAt), state: 'approved', details: '' })
    .onConflict((conflict) => conflict.column('id').doNothing())
    .execute();
}

/** True for at most one of any number of calls that hold the ticket. */
export async function spendTicket(store: Store, { id, turn }: Ticket): Promise<boolean> {
  const db = await store.open(schema);
  const { numUpdatedRows } = await db
    .updateTable('approvals')
    .set({ state: 'used' })
    .where((where) => where.and({ id, turn, state: 'approved' }))
    .where('expires_at', '>', Date.now())
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}

/** Makes a spent ticket good again, for its present turn. */
export async function restoreTicket(store: Store, { id, turn }: Ticket): Promise<void> {
  const db = await store.open(schema);
  await db.updateTable('approvals').set({ state: 'approved', turn }).where('id', '=', id).execute();
}
