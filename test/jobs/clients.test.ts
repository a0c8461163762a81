import { gateway, server, ToolError, tool, z } from 'mcpwright';
import { describe, expect, test } from 'vitest';
import { envelope, rpc } from '../support/clients.ts';
import { bakery, serveHere } from './support.ts';

const EXTENSION = 'io.modelcontextprotocol/tasks';
const flavour = z.object({ flavour: z.enum(['rye', 'spelt']) });
const asking = {
  run: async (_, { ask }) => `Baked ${(await ask('Which flour?', flavour)).content.flavour}.`,
};
const answer = (content) => ({ action: 'accept', content });

describe.each(['2025', '2026'])('a %s client without the tasks extension', (era) => {
  test('is told "accepted", sees progress, and gets the result on another connection', async () => {
    const { service, finish } = bakery({ output: z.object({ baked: z.number() }) });
    const here = serveHere(service);
    const first = await here.plain({ era });
    expect(await first.names()).toEqual(['bake', 'read_more', 'check_job', 'cancel_job']);
    const accepted = await first.call('bake', { loaves: '2' });
    const { jobId } = accepted.structuredContent;
    expect(accepted.text).toContain(`check_job with {"jobId":"${jobId}"`);
    await expect.poll(async () => (await first.check(jobId)).text).toContain('running (1 of 3: Kneading)');
    await first.client.close();

    const second = await here.plain({ era });
    const reports = [];
    const onprogress = ({ message }) => finish(reports.push(message));
    const result = await second.call('check_job', { jobId, wait: 50 }, { onprogress });
    expect(reports).toEqual(['Kneading']);
    expect(result).toMatchObject({ status: 'completed', structuredContent: { baked: 2 } });
    expect((await second.call('cancel_job', { jobId })).text).toContain('already ended');
  });

  test('cancels a job, which aborts its handler', async () => {
    const { service, seen } = bakery();
    const ann = await serveHere(service).plain({ era });
    const jobId = await ann.start('bake');
    await expect.poll(() => seen.runs).toBe(1);
    expect((await ann.check(jobId, 0.05)).status).toBe('running');
    expect((await ann.call('cancel_job', { jobId })).status).toBe('cancelled');
    await expect.poll(() => seen.aborts).toBe(1);
    expect((await ann.check(jobId)).status).toBe('cancelled');
  });

  test("answers a job's question through check_job, and again after a wrong answer", async () => {
    const replies = ['sand', 'rye'];
    const onQuestion = () => answer({ flavour: replies.shift() });
    const here = serveHere(bakery(asking).service);
    const ann = await here.plain({ era, onQuestion });
    const jobId = await ann.start('bake');
    expect((await (await here.plain({ era })).check(jobId, 50)).text).toContain(
      "waits for the user's answer",
    );
    expect((await ann.check(jobId, 50)).text).toBe('Baked rye.');
  });

  test('that cannot be asked learns so, and the job does not wait for ever', async () => {
    const ann = await serveHere(bakery(asking).service).plain({ era });
    expect((await ann.check(await ann.start('bake'), 50)).code).toBe('cannot_ask');
  });

  test("is refused a 'required' tool before anyone is asked to approve", async () => {
    const { service, seen } = bakery({ background: 'required', effect: 'destroy' });
    let questions = 0;
    const ann = await serveHere(service).plain({ era, onQuestion: () => answer({ n: questions++ }) });
    const refusal = await ann.call('bake').catch((error) => error);
    expect(refusal.code).toBe(era === '2026' ? -32021 : 'tasks_required');
    expect([questions, seen.runs]).toEqual([0, 0]);
  });
});

test('a 2025 client gets a log message when its job ends', async () => {
  const { service, finish } = bakery();
  const ann = await serveHere(service).plain({ era: '2025' });
  const heard = [];
  ann.client.setNotificationHandler('notifications/message', ({ params }) => void heard.push(params.data));
  const jobId = await ann.start('bake');
  finish();
  await expect.poll(() => heard).toMatchObject([{ jobId, status: 'completed' }]);
});

test('check_job names what is wrong with its arguments', async () => {
  const ann = await serveHere(bakery().service).plain();
  expect((await ann.call('check_job', { job_id: 'x' })).text).toMatch(/Did you mean "jobId"/);
  expect((await ann.check('job_\0')).code).toBe('not_found');
});

describe('a client with the tasks extension', () => {
  test('gets a task, its progress and its result', async () => {
    const { service, finish } = bakery({ background: 'required' });
    const { tasks, start, waitFor } = await serveHere(service).withTasks();
    const id = await start('bake', { loaves: 3 });
    await expect.poll(async () => (await tasks.get(id)).statusMessage).toBe('1 of 3: Kneading');
    finish();
    expect(await waitFor(id)).toMatchObject({
      status: 'completed',
      result: { structuredContent: { baked: 3 } },
    });
  });

  test('gets a new key when it is asked again, so a repeated answer is not taken twice', async () => {
    const { tasks, start, waitFor } = await serveHere(bakery(asking).service).withTasks();
    const id = await start('bake');
    const keys = async () => Object.keys((await tasks.get(id)).inputRequests ?? {});
    await expect.poll(keys).toHaveLength(1);
    const [first] = await keys();
    await tasks.update(id, { [first]: answer({ flavour: 'sand' }) });
    await expect.poll(keys).toHaveLength(1);
    await tasks.update(id, { [first]: answer({ flavour: 'rye' }) });
    await tasks.update(id, { [(await keys())[0]]: answer({ flavour: 'spelt' }) });
    expect((await waitFor(id)).result.content[0].text).toBe('Baked spelt.');
  });

  test("sees a tool's failure as a result, and a fault only as a reference", async () => {
    const run = ({ loaves }) =>
      Promise.reject(loaves === 1 ? new ToolError('No flour.') : new Error('hunter2'));
    const { start, waitFor } = await serveHere(bakery({ run }).service).withTasks();
    expect(await waitFor(await start('bake'))).toMatchObject({
      status: 'completed',
      result: { isError: true },
    });
    const fault = await waitFor(await start('bake', { loaves: 2 }));
    expect(fault).toMatchObject({ status: 'failed', error: { message: expect.stringMatching(/reference/) } });
    expect(JSON.stringify(fault)).not.toContain('hunter2');
  });

  test('is notified of the tasks that it listens for, and only of its own', async () => {
    const { service, finish } = bakery();
    const here = serveHere(service);
    const own = await (await here.withTasks('ann')).start('bake');
    const foreign = await (await here.withTasks('bob')).start('bake');
    const heard = [];
    const line = Object.assign(here.transport('ann'), { onmessage: (message) => heard.push(message) });
    const listen = (id, capabilities) =>
      line.send(
        rpc(id, 'subscriptions/listen', {
          _meta: envelope(capabilities),
          notifications: { taskIds: [own, foreign] },
        }),
      );
    await listen(1, {});
    await expect.poll(() => heard[0]?.error.code).toBe(-32021);
    await listen(2, { extensions: { [EXTENSION]: {} } });
    await expect.poll(() => heard[1]?.params.notifications).toEqual({ taskIds: [own] });
    finish();
    await expect
      .poll(() => heard.at(-1))
      .toMatchObject({
        method: 'notifications/tasks',
        params: { taskId: own, status: 'completed', result: { structuredContent: { baked: 1 } } },
      });
    expect(JSON.stringify(heard)).not.toContain(foreign);
    await line.close();
  });
});

test('a job is invisible to every other caller, by tool and by task', async () => {
  const { service, finish } = bakery();
  const here = serveHere(service);
  const ann = await here.plain();
  const jobId = await ann.start('bake');
  const bob = await here.plain({ caller: 'bob' });
  const { tasks } = await here.withTasks('bob');
  for (const name of ['check_job', 'cancel_job'])
    expect((await bob.call(name, { jobId })).code).toBe('not_found');
  for (const attempt of [() => tasks.get(jobId), () => tasks.cancel(jobId), () => tasks.update(jobId, {})])
    await expect(attempt()).rejects.toMatchObject({ code: -32602 });
  finish();
  expect((await ann.check(jobId, 50)).status).toBe('completed');
});

test('a server offers jobs only once it has a background tool', async () => {
  const service = server({ name: 'plain', tools: {} });
  const here = serveHere(service);
  const ann = await here.plain();
  expect(await ann.names()).toEqual([]);
  expect(ann.client.getServerCapabilities().extensions).toBeUndefined();
  await expect(ann.check('job_x')).rejects.toThrow(/Unknown tool/);

  service.add({
    tools: { late: tool({ description: 'Late.', effect: 'read', background: true, run: () => 'Here.' }) },
  });
  const bob = await here.plain();
  expect(bob.client.getServerCapabilities().extensions).toHaveProperty([EXTENSION]);
  expect((await bob.check(await bob.start('late'), 50)).text).toBe('Here.');
});

test('jobs work behind a gateway, under a prefix, an override and tool search', async () => {
  const { service, finish } = bakery();
  finish();
  const joined = gateway({ town: { service, overrides: { bake: { effect: 'write' } } } });
  const here = serveHere(joined, { toolSearch: { enabled: true, pinned: [] } });
  const ann = await here.plain();
  const names = await ann.names();
  expect(names.slice(0, 3)).toEqual(['read_more', 'check_job', 'cancel_job']);
  expect(names).not.toContain('town_bake');
  const [caller, through] = [names.at(-1), { name: 'town_bake', arguments: { loaves: 4 } }];
  expect((await ann.check(await ann.start(caller, through), 50)).structuredContent).toEqual({ baked: 4 });
  const { start, waitFor } = await here.withTasks();
  expect((await waitFor(await start(caller, through))).result.structuredContent).toEqual({ baked: 4 });
});
