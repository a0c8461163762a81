import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, test } from 'vitest';
import { createStore } from '../../src/store/store.ts';
import { runCli, startCli } from '../support/cli.ts';
import { tempFolder } from '../support/files.ts';

const inHome = (home: string) => ({ env: { MCPWRIGHT_HOME: home } });

async function storedTitles(home: string) {
  const todos: { id: string; title: string }[] = JSON.parse(
    (await runCli(['todo', 'export'], inHome(home))).stdout,
  );
  return new Map(todos.map(({ id, title }) => [id, title]));
}

/** A `serve todo` process, spoken to as a host does. */
async function startServer(home: string) {
  const { child, exited } = startCli(['serve', 'todo'], inHome(home));
  const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const send = (message: object) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  let id = 0;
  async function request(method: string, params: object) {
    send({ id: ++id, method, params });
    const { value, done } = await replies.next();
    return done ? undefined : JSON.parse(value).result;
  }
  const clientInfo = { name: 'test', version: '1' };
  await request('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo });
  send({ method: 'notifications/initialized' });
  async function call(name: string, args: object) {
    const result = await request('tools/call', { name, arguments: args });
    expect(result?.isError, JSON.stringify(result)).toBeFalsy();
    return result?.structuredContent;
  }
  return { child, exited, call };
}

test('processes that start together on a new store migrate it once and lose nothing', async () => {
  const home = tempFolder();
  const servers = await Promise.all([1, 2, 3, 4].map(() => startServer(home)));
  const acknowledged = new Map<string, string>();
  let completions = 0;
  await Promise.all(
    servers.map(async ({ call }, server) => {
      for (let count = 0; count < 30; count++) {
        const { id, title } = await call('create_todo', { title: `${server}-${count}` });
        acknowledged.set(id, title);
        if ((await call('toggle_todo', { id: '1' })).completed) completions++;
      }
    }),
  );
  expect(acknowledged.size).toBe(120);
  expect(completions).toBe(60);
  expect(await storedTitles(home)).toEqual(acknowledged);
});

test('every acknowledged write survives kill -9', async () => {
  const home = tempFolder();
  const acknowledged = new Map<string, string>();
  for (const writes of [1, 20, 60]) {
    const { child, exited, call } = await startServer(home);
    for (let count = 1; ; count++) {
      const todo = await call('create_todo', { title: `${writes}-${count}` });
      if (!todo) break;
      acknowledged.set(todo.id, todo.title);
      if (count === writes) setTimeout(() => child.kill('SIGKILL'), 2);
    }
    await exited;
  }
  expect(acknowledged.size).toBeGreaterThanOrEqual(81);
  expect(Object.fromEntries(await storedTitles(home))).toMatchObject(Object.fromEntries(acknowledged));
});

const rewrite = (change: (bytes: Buffer) => Uint8Array) => (file: string) =>
  writeFileSync(file, change(readFileSync(file)));

function execute(file: string, statement: string) {
  const db = new DatabaseSync(file);
  db.exec(statement);
  db.close();
}

const markNewer = (file: string) =>
  execute(file, "update schema_versions set version = 99 where name = 'todo'");

test.each([
  ['not a database', rewrite(() => Buffer.from('My notes\n'.repeat(500))), 'is damaged'],
  ['cut short', rewrite((bytes) => bytes.subarray(0, bytes.length / 2)), 'is damaged'],
  ['overwritten in the middle', rewrite((bytes) => bytes.fill(0xff, 40_960, 49_152)), 'is damaged'],
  ['from a newer version', markNewer, 'newer mcpwright'],
  ['marked as newer in its header', (file) => execute(file, 'pragma user_version = 999'), 'newer mcpwright'],
])('a store that is %s is refused and left as it is', async (_name, spoil, cause) => {
  const home = tempFolder();
  const file = join(home, 'store.db');
  await runCli(['todo', 'import', '-'], { ...inHome(home), input: 'Water the plants\n'.repeat(2000) });
  spoil(file);
  const before = readFileSync(file);
  for (const args of [
    ['todo', 'import', '-'],
    ['call', 'create_todo', 'title=a', '--on', 'todo'],
  ]) {
    const { code, stdout, stderr } = await runCli(args, { ...inHome(home), input: 'New' });
    expect(code).toBe(1);
    expect(stdout + stderr).toContain(cause);
    expect(readFileSync(file).equals(before), args[0]).toBe(true);
  }
});

test('a migration that fails leaves the version before it', async () => {
  const file = join(tempFolder(), 'store.db');
  async function tablesAfter(...names: string[]) {
    const store = createStore({ location: file });
    try {
      const db = await store.open({
        name: 'notes',
        migrations: names.map(
          (name) => (db) => db.schema.createTable(name).addColumn('id', 'text').execute(),
        ),
      });
      return (await db.introspection.getTables())
        .filter(({ schema }) => schema === store.namespace)
        .map(({ name }) => name);
    } finally {
      await store.close();
    }
  }
  await tablesAfter('a');
  await expect(tablesAfter('a', 'b', 'a')).rejects.toThrow('already exists');
  expect(await tablesAfter('a', 'c')).toEqual(['a', 'c', 'schema_versions']);
});
