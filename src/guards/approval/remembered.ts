import type { Store } from '../../store/store.ts';
import type { ToolUse } from './subject.ts';
import { schema } from './tables.ts';

export interface RememberedApproval {
  caller: string;
  server: string;
  tool: string;
  createdAt: Date;
}

/** Approves all of this caller's calls to the tool, for as long as its definition stays the same. */
export async function remember(store: Store, { caller, server, tool, definition }: ToolUse): Promise<void> {
  const db = await store.open(schema);
  const choice = { definition, created_at: Date.now() };
  await db
    .insertInto('remembered_approvals')
    .values({ caller, server, tool, ...choice })
    .onConflict((conflict) => conflict.columns(['caller', 'server', 'tool']).doUpdateSet(choice))
    .execute();
}

/** `changed` when the choice was made for another definition of the tool. */
export async function recall(
  store: Store,
  { definition, ...key }: ToolUse,
): Promise<'yes' | 'no' | 'changed'> {
  const db = await store.open(schema);
  const query = db.selectFrom('remembered_approvals').select('definition');
  const row = await query.where((where) => where.and(key)).executeTakeFirst();
  if (!row) return 'no';
  return row.definition === definition ? 'yes' : 'changed';
}

export async function rememberedApprovals(store: Store): Promise<RememberedApproval[]> {
  const db = await store.open(schema);
  const rows = await db.selectFrom('remembered_approvals').selectAll().orderBy('created_at').execute();
  return rows.map(({ caller, server, tool, created_at }) => ({
    caller,
    server,
    tool,
    createdAt: new Date(Number(created_at)),
  }));
}

/** Forgets the remembered approvals that fit every field given, and says how many there were. */
export async function withdrawApprovals(
  store: Store,
  which: { caller?: string; server?: string; tool?: string },
): Promise<number> {
  const db = await store.open(schema);
  const deletion = db.deleteFrom('remembered_approvals').where((where) => where.and(which));
  return Number((await deletion.executeTakeFirstOrThrow()).numDeletedRows);
}
