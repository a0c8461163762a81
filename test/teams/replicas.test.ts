import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createKey, decideApproval, pendingApprovals } from '../../src/guards/index.ts';
import { serve } from '../../src/index.ts';
import { createKitchen } from '../fixtures/kitchen.mjs';
import { call, idIn, openStore } from '../guards/bank.ts';
import { runCli } from '../support/cli.ts';
import { initialize, KITCHEN, rpc } from '../support/clients.ts';
import { fromRoot } from '../support/files.ts';
import { lacksPostgres } from '../support/postgres.ts';
import { cable, KEY, PASSWORD, post, roaming, startReplicas, usePostgres } from './cluster.ts';

const mcpServers = {
  depot: { module: fromRoot('test/teams/depot.mjs'), prefix: '' },
  kitchen: { module: KITCHEN, prefix: '' },
  todo: { builtin: 'todo' },
};
const times = <T>(count: number, work: (index: number) => Promise<T>) =>
  Promise.all(Array.from({ length: count }, (_, index) => work(index)));

describe.skipIf(lacksPostgres())('replicas with no affinity', () => {
  const postgres = usePostgres();

  async function team(settings = {}, store = postgres.newStore()) {
    const replicas = await startReplicas(2, { mcpServers, store, ...settings });
    return { store, replicas, urls: replicas.map(({ url }) => url) };
  }

  test('a client of any era is asked questions and cancels calls, wherever each message lands', async () => {
    const { urls } = await team();
    const aborted = async () => {
      const counts = await Promise.all(
        urls.map((url) => post(url, rpc(1, 'tools/call', { name: 'counts' }))),
      );
      const replies = await Promise.all(counts.map(async (reply) => JSON.parse(await reply.text())));
      const total = (key) => replies.reduce((sum, { result }) => sum + result.structuredContent[key], 0);
      return [total('waiting'), total('aborted')];
    };
    for (const [index, era] of (['2026', '2025', 'sse'] as const).entries()) {
      const onQuestion = ({ message }) => ({
        action: 'accept' as const,
        content: /dish|goes/.test(message) ? { name: message.startsWith('Which') ? 'rice' : 'beans' } : {},
      });
      const client = await roaming(era, urls, { onQuestion });
      const meals = await times(4, async () => (await call(client, 'cook')).text);
      expect(meals, era).toEqual(Array(4).fill('rice with beans'));
      expect((await call(client, 'scrap', { what: era })).text).toBe(`scrap ${era}`);

      const impatient = new AbortController();
      const waiting = call(client, 'wait', {}, { signal: impatient.signal }).catch(() => 'cancelled');
      await expect.poll(aborted).toEqual([index + 1, index]);
      impatient.abort();
      expect(await waiting).toBe('cancelled');
      await expect.poll(aborted).toEqual([index + 1, index + 1]);
    }
  });

  test("the answer to an older upstream's question finds the replica that holds its call", async () => {
    const older = {
      command: process.execPath,
      args: [fromRoot('test/teams/older-upstream.mjs')],
      prefix: '',
    };
    const { urls, replicas } = await team({ mcpServers: { older }, policy: { retries: 0 } });
    const onQuestion = ({ message }) => ({
      action: 'accept' as const,
      content: { name: message.slice(0, 4) },
    });
    const client = await roaming('2026', urls, { onQuestion });
    for (const _ of urls) expect((await call(client, 'greet')).text).toBe('Hello, Firs Last');

    const route = urls.slice(0, 1);
    const orphan = await roaming('2026', route, {
      onQuestion(question) {
        replicas[0]?.child.kill('SIGKILL');
        route[0] = urls[1] as string;
        return onQuestion(question);
      },
    });
    expect((await call(orphan, 'greet')).text).toContain('no longer waiting');
  });

  test("changes reach subscribers on other replicas, and only their own caller's", async () => {
    const { store, urls } = await team();
    const { key } = await createKey(openStore(store), { name: 'other' });
    const heard = { mine: [] as string[], theirs: [] as string[], modern: [] as string[] };
    const clients = {
      mine: await roaming('2025', urls),
      theirs: await roaming('2025', urls, { key }),
      modern: await roaming('2026', urls.slice(1)),
    };
    const uris = ['depot://shelf', 'todos://all'];
    for (const [name, client] of Object.entries(clients)) {
      client.setNotificationHandler(
        'notifications/resources/updated',
        ({ params }) => void heard[name].push(params.uri),
      );
      client.setNotificationHandler(
        'notifications/prompts/list_changed',
        () => void heard[name].push('prompts'),
      );
      if (name === 'modern') await client.listen({ promptsListChanged: true, resourceSubscriptions: uris });
      else for (const uri of uris) await client.subscribeResource({ uri });
    }
    for (const url of urls) {
      const writer = await roaming('2026', [url]);
      await call(writer, 'create_todo', { title: 'Tea' });
      await call(writer, 'restock');
      const all = expect.arrayContaining([...uris, 'prompts']);
      await expect.poll(() => heard).toEqual({ mine: all, theirs: ['prompts'], modern: all });
      for (const list of Object.values(heard)) list.length = 0;
    }
  });

  test('writes, requestIds, approvals and a rate limit hold when calls race on both', async () => {
    const { store, urls, replicas } = await team({ policy: { tools: { peek: { rateLimit: '25/h' } } } });
    const client = await roaming('2025', urls);
    const texts = async (count, name, given = {}) =>
      times(count, async () => (await call(client, name, given)).text);
    const upTo = (count) => new Set(Array.from({ length: count }, (_, index) => `${index + 1}`));
    expect(new Set(await texts(4, 'where')).size).toBe(2);

    expect(new Set(await texts(40, 'tick'))).toEqual(upTo(40));
    const todos = await texts(40, 'create_todo', { title: 'Tea' });
    expect(new Set(todos.map((todo) => JSON.parse(todo).id))).toEqual(upTo(40));
    const toggles = await texts(40, 'toggle_todo', { id: '1' });
    expect(toggles.filter((todo) => JSON.parse(todo).completed)).toHaveLength(20);
    await texts(20, 'tick', { requestId: 'once' });
    expect(await texts(1, 'tick')).toEqual(['42']);
    expect((await texts(60, 'peek')).filter((text) => text === 'seen')).toHaveLength(25);

    const ids = new Set((await texts(20, 'scrap', { what: 'van' })).map(idIn));
    expect(await pendingApprovals(openStore(store))).toMatchObject([...ids].map((id) => ({ id })));
    expect(ids.size).toBe(1);
    await decideApproval(openStore(store), [...ids][0] as string, 'approve');
    expect((await texts(20, 'scrap', { what: 'van' })).filter((text) => text === 'scrap van')).toHaveLength(
      1,
    );

    const input = Array.from({ length: 300 }, (_, index) => `Errand ${index}`).join('\n');
    const env = { MCPWRIGHT_STORE: store };
    await times(3, () => runCli(['todo', 'import', '-'], { input, env }));
    expect(JSON.parse((await runCli(['todo', 'export'], { env })).stdout)).toHaveLength(340);

    replicas[0]?.child.kill('SIGKILL');
    urls.shift();
    expect(await texts(1, 'tick')).toEqual(['43']);
  });

  test('a session answers only to its caller, lives while it is used anywhere, and ends everywhere', async () => {
    const store = postgres.newStore();
    const http = { port: 0, sessionIdleMs: 3_600_000, authenticate: (id: string) => ({ id }) };
    const [here = '', there = ''] = await times(2, async () => {
      const serving = await serve(createKitchen(), { http, store, ownProcess: false, logLevel: 'silent' });
      onTestFinished(() => serving.close());
      return serving.url as string;
    });
    const open = async () => ({
      'mcp-session-id': (await post(here, initialize())).headers.get('mcp-session-id') as string,
    });
    const ping = async (url, headers) => (await post(url, rpc(1, 'ping'), headers)).status;

    const session = await open();
    expect(await ping(there, { ...session, authorization: 'Bearer stranger' })).toBe(404);
    expect(await ping(there, session)).toBe(200);
    await fetch(there, { method: 'DELETE', headers: { ...session, authorization: `Bearer ${KEY}` } });
    await expect.poll(() => ping(here, session)).toBe(404);

    const [idle, busy] = [await open(), await open()];
    const start = Date.now();
    const passed = (minutes) => vi.useFakeTimers({ toFake: ['Date'], now: start + minutes * 60_000 });
    onTestFinished(() => void vi.useRealTimers());
    passed(50);
    const third = await serve(createKitchen(), { http, store, ownProcess: false, logLevel: 'silent' });
    expect(await ping(third.url, busy)).toBe(200);
    await third.close();
    vi.setSystemTime(start + 70 * 60_000);
    for (const url of [here, there])
      expect([await ping(url, idle), await ping(url, busy)]).toEqual([404, 200]);
  });

  test.each(['cut', 'silent'] as const)(
    'while the line to the store is %s, calls are refused; then all resumes',
    async (fault) => {
      const line = await cable(postgres.port());
      const { urls, replicas } = await team({}, postgres.newStore(line.port));
      const [here = '', there = ''] = urls;
      const health = async (path) => (await fetch(new URL(path, here))).status;
      const client = await roaming('2025', [here]);
      expect((await call(client, 'tick')).text).toBe('1');
      expect(await health('/readyz')).toBe(200);

      line.set(fault);
      expect(await call(client, 'tick')).toMatchObject({
        code: 'store_unavailable',
        text: expect.stringContaining('was not run'),
      });
      expect((await call(client, 'peek')).code).toBe('store_unavailable');
      await expect.poll(() => health('/readyz')).toBe(503);
      expect(await health('/healthz')).toBe(200);
      const opening = await post(there, initialize());
      expect([opening.status, opening.headers.has('mcp-session-id')]).toEqual([503, false]);
      expect(await opening.text()).toMatch(/store (cannot be reached|stopped answering)/);

      line.set('up');
      await expect.poll(() => health('/readyz')).toBe(200);
      expect((await call(client, 'tick')).text).toBe('2');
      await expect.poll(() => replicas[0]?.output.stderr).toMatch(/cannot be reached.*The store is back/s);
      expect(replicas.map(({ output }) => output.stderr).join()).not.toContain(PASSWORD);
    },
  );
});
