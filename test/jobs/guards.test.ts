import { ToolError, z } from 'mcpwright';
import { readAudit } from 'mcpwright/guards';
import { expect, test, vi } from 'vitest';
import { jobsSchema } from '../../src/jobs/table.ts';
import { bakery, serveHere } from './support.ts';

const TOKEN = `ghp_${'a1B2'.repeat(9)}`;
const ACCEPT = { action: 'accept', content: {} };
const rowsIn = async (store) => (await store.open(jobsSchema)).selectFrom('jobs').selectAll().execute();

test('bad arguments, permissions, approval and the rate limit refuse a call before there is a job', async () => {
  const { service } = bakery({ effect: 'destroy' });
  const here = serveHere(service, { policy: { rateLimit: '2/h' } });
  const ann = await here.plain();
  expect((await ann.call('bake', { loafs: 2 })).code).toBe('invalid_arguments');
  expect((await ann.call('bake')).code).toBe('approval_required');
  expect((await ann.call('bake')).code).toBe('rate_limited');
  const guest = await here.plain({ caller: { id: 'guest', access: { readOnly: true } } });
  await expect(guest.call('bake')).rejects.toThrow(/not permitted/);
  expect(await guest.names()).not.toContain('check_job');
  expect(await rowsIn(here.store)).toEqual([]);
});

test('beforeJob asks or refuses ahead of "accepted", and hands its value to the job', async () => {
  const { service } = bakery({
    async beforeJob({ loaves }, { ask }) {
      if (loaves > 9) throw new ToolError('The oven holds nine.');
      return (await ask('For whom?', z.object({ name: z.string() }))).content.name;
    },
    run: (_, __, name) => `Baked for ${name}.`,
  });
  const ann = await serveHere(service).plain({
    onQuestion: () => ({ ...ACCEPT, content: { name: '小明' } }),
  });
  expect(await ann.call('bake', { loaves: 10 })).toMatchObject({ isError: true, status: undefined });
  expect((await ann.call('bake', { loaves: 'many' })).code).toBe('invalid_arguments');
  expect((await ann.check(await ann.start('bake'), 50)).text).toBe('Baked for 小明.');
});

test('a job is approved once and counted once, by a caller who may use only that tool', async () => {
  const { service, finish } = bakery({ effect: 'destroy' });
  finish();
  let questions = 0;
  const here = serveHere(service, { policy: { tools: { bake: { rateLimit: '2/h' } } } });
  const caller = { id: 'ann', access: { tools: ['bake'] } };
  const ann = await here.plain({ caller, onQuestion: () => ++questions && ACCEPT });
  for (const asked of [1, 2]) {
    expect((await ann.check(await ann.start('bake'), 50)).structuredContent).toEqual({ baked: 1 });
    expect(questions).toBe(asked);
  }
});

test('a repeated requestId gives the same job, as a handle or as a task', async () => {
  const ids = [];
  const here = serveHere(bakery({ run: (_, { requestId }) => `Run ${ids.push(requestId)}.` }).service);
  const ann = await here.plain();
  const given = { requestId: 'order-7' };
  const [first, second] = await Promise.all([ann.start('bake', given), ann.start('bake', given)]);
  expect(second).toBe(first);
  expect((await ann.check(first, 50)).text).toBe('Run 1.');
  expect(await (await here.withTasks()).start('bake', given)).toBe(first);
  expect(ids).toEqual(['order-7']);
});

test('progress, questions and the result are masked, capped and audited, and the call is then erased', async () => {
  let proceed = () => {};
  const shown = new Promise<void>((resolve) => {
    proceed = resolve;
  });
  const { service } = bakery({
    async run(_, { ask, progress }) {
      progress(1, 2, `Using ${TOKEN}`);
      await shown;
      await ask(`Keep ${TOKEN}?`);
      return `Key ${TOKEN}\n${'crumb\n'.repeat(5000)}`;
    },
  });
  const here = serveHere(service, { policy: { maxOutputTokens: 500 } });
  const asked = [];
  const ann = await here.plain({ onQuestion: ({ message }) => asked.push(message) && ACCEPT });
  const jobId = await ann.start('bake');
  await expect.poll(async () => (await ann.check(jobId)).text).toMatch(/Using .*masked/);
  proceed();
  const result = await ann.check(jobId, 50);
  expect(asked).toEqual([expect.stringMatching(/^Keep .*masked/)]);
  expect(result.text).toMatch(/^Key .*masked[\s\S]*read_more/);
  const nextMorning = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 12 * 3_600_000);
  const rest = await ann
    .call('read_more', result._meta['mcpwright/truncated'])
    .finally(() => nextMorning.mockRestore());
  expect(rest.text).toContain('crumb');
  const [row] = await rowsIn(here.store);
  expect(row.work).toBeNull();
  expect(JSON.stringify(row)).not.toContain(TOKEN);

  await here.stack.close();
  const runs = [];
  for await (const page of readAudit(here.store))
    runs.push(...page.filter(({ connection }) => connection === jobId));
  expect(runs.map(({ outcome, caller }) => `${caller} ${outcome}`).sort()).toEqual(['ann asked', 'ann ok']);
});

test("a job's arguments and answers cannot be read in the store while it runs", async () => {
  const { service } = bakery({
    input: z.object({ recipe: z.string() }),
    async run({ recipe }, { ask }) {
      const { content } = await ask('Which salt?', z.object({ salt: z.string() }));
      await ask('Sure?');
      return `${recipe}, ${content.salt}`;
    },
  });
  const here = serveHere(service);
  const stored = [];
  const ann = await here.plain({
    async onQuestion() {
      const [{ work }] = await rowsIn(here.store);
      stored.push(work, Buffer.from(work, 'base64').toString());
      return { ...ACCEPT, content: { salt: 'sea salt' } };
    },
  });
  expect((await ann.check(await ann.start('bake', { recipe: '祖传秘方' }), 50)).text).toBe(
    '祖传秘方, sea salt',
  );
  expect(stored).toHaveLength(4);
  expect(stored.join()).not.toMatch(/祖传秘方|sea salt/);
});

test('tasks/* requests are audited under their job, and count towards the rate limit', async () => {
  const here = serveHere(bakery().service, { policy: { rateLimit: '4/h' } });
  const { tasks, start } = await here.withTasks();
  const id = await start('bake');
  await tasks.update(id, {});
  await tasks.cancel(id);
  await expect((await here.withTasks('bob')).tasks.get(id)).rejects.toMatchObject({ code: -32602 });
  expect((await tasks.get(id)).status).toBe('cancelled');
  await expect(tasks.get(id)).rejects.toMatchObject({
    data: { 'mcpwright/error': { code: 'rate_limited' } },
  });

  await here.stack.close();
  const records = [];
  for await (const page of readAudit(here.store))
    records.push(...page.filter(({ name, connection }) => name !== 'bake' && connection === id));
  expect(records.map(({ caller, name, outcome }) => `${caller} ${name} ${outcome}`).sort()).toEqual([
    'ann tasks/cancel ok',
    'ann tasks/get ok',
    'ann tasks/get refused',
    'ann tasks/update ok',
    'bob tasks/get error',
  ]);
});

test("a job outlasts the timeout for ordinary calls, but not its tool's own", async () => {
  const slow = { run: () => new Promise((resolve) => setTimeout(resolve, 300, 'Done.')) };
  const ann = await serveHere(bakery(slow).service, { policy: { timeout: '50ms' } }).plain();
  expect((await ann.check(await ann.start('bake'), 50)).text).toBe('Done.');

  const { service, seen } = bakery({ timeout: '1s' });
  const bob = await serveHere(service).plain();
  expect((await bob.check(await bob.start('bake'), 50)).code).toBe('outcome_unknown');
  expect(seen.aborts).toBe(1);
});

test("a job holds one of its server's slots, and the next is accepted all the same", async () => {
  const { service, seen, finish } = bakery({}, { policy: { concurrency: 1 } });
  const ann = await serveHere(service).plain();
  const ids = [await ann.start('bake'), await ann.start('bake')];
  await expect.poll(() => seen.runs).toBe(1);
  await ann.check(ids[1], 0.2);
  expect(seen.runs).toBe(1);
  finish();
  for (const id of ids) expect((await ann.check(id, 50)).status).toBe('completed');
});

test("sixteen jobs run at once, and a full queue refuses without using up the call's requestId", async () => {
  const { service, seen } = bakery();
  const here = serveHere(service);
  const ann = await here.plain();
  const ids = [];
  while (ids.length < 20) ids.push(await ann.start('bake'));
  await expect.poll(() => seen.runs).toBe(16);
  const [row] = await rowsIn(here.store);
  const more = Array.from({ length: 980 }, (_, index) => ({ ...row, id: `more${index}`, status: 'asking' }));
  await (await here.store.open(jobsSchema)).insertInto('jobs').values(more).execute();
  expect((await ann.call('bake', { requestId: 'r' })).code).toBe('server_busy');
  expect((await (await here.plain({ caller: 'bob' })).call('bake')).status).toBe('accepted');
  await ann.call('cancel_job', { jobId: ids[0] });
  expect((await ann.call('bake', { requestId: 'r' })).status).toBe('accepted');
  await expect.poll(() => seen.runs).toBe(17);
});

test('arguments too large to keep are refused', async () => {
  const ann = await serveHere(bakery({ input: z.object({ note: z.string() }) }).service).plain();
  expect((await ann.call('bake', { note: '面 '.repeat(1_100_000) })).text).toContain('larger than 4 MiB');
});

test('the result of a job that was given up for dead while it blocked its process is kept', async () => {
  const { service } = bakery({
    async run() {
      const db = await here.store.open(jobsSchema);
      await db.updateTable('jobs').set({ status: 'interrupted', work: null }).execute();
      return 'Baked after all.';
    },
  });
  const here = serveHere(service, false);
  const ann = await here.plain();
  const jobId = await ann.start('bake');
  await expect.poll(async () => (await ann.check(jobId)).text).toBe('Baked after all.');
});

test("a check_job that stops for the job's question counts once", async () => {
  const { service } = bakery({ run: async (_, { ask }) => (await ask('Go on?')).action });
  const here = serveHere(service, { policy: { rateLimit: '2/h' } });
  const ann = await here.plain({ onQuestion: () => ACCEPT });
  expect((await ann.check(await ann.start('bake'), 50)).text).toBe('accept');
  expect((await ann.call('bake')).code).toBe('rate_limited');
});
