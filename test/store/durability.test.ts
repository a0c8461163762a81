import { open as openFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { todo } from '../../src/servers/todo/index.ts';
import { schema } from '../../src/servers/todo/table.ts';
import { openStore } from '../guards/bank.ts';
import { call, open } from '../remote/support.ts';
import { tempFolder } from '../support/files.ts';

/** A todo list on a disk whose next syncs wait for `release`, or fail. */
async function onSlowDisk() {
  const file = join(tempFolder(), 'store.db');
  const store = openStore(file);
  const client = await open(todo({ store }), { store });
  await call(client, 'create_todo', { title: 'First' });
  const handle = await openFile(import.meta.filename);
  await handle.close();
  const sync = vi.spyOn(Object.getPrototypeOf(handle), 'datasync');
  onTestFinished(() => sync.mockRestore());
  return { store, client, sync };
}

test('a write is acknowledged once it is on the disk, writes share a sync, and reads wait for none', async () => {
  const { store, client, sync } = await onSlowDisk();
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  sync.mockReturnValue(released);
  let acknowledged = 0;
  const writes = Array.from({ length: 20 }, () =>
    store.run("update todos set title = title || '!'").then(() => acknowledged++),
  );
  expect(await call(client, 'list_todos')).toContain(`First${'!'.repeat(20)}`);
  await expect.poll(() => sync.mock.calls.length).toBe(1);
  expect(acknowledged).toBe(0);
  release();
  await Promise.all(writes);
  expect(sync.mock.calls.length).toBeLessThan(5);
});

test('a write that does not reach the disk is not acknowledged', async () => {
  const { client, sync } = await onSlowDisk();
  sync.mockRejectedValue(new Error('EIO'));
  expect(await call(client, 'create_todo', { title: 'Second' })).toMatch(/cannot be written/);
});

test('a transaction can do without the disk, and the next one does not', async () => {
  const { store, sync } = await onSlowDisk();
  const db = await store.open(schema);
  sync.mockRejectedValue(new Error('EIO'));
  await db.transaction().execute(async (transaction) => {
    await store.skipSync(transaction);
    await transaction.updateTable('todos').set({ title: 'Changed' }).execute();
  });
  await expect(db.deleteFrom('todos').execute()).rejects.toThrow(/cannot be written/);
});
