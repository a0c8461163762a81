import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import { server, tool, z } from 'mcpwright';
import { createStore, textOf } from 'mcpwright/testing';
import { onTestFinished } from 'vitest';
import { createEndpoint } from '../../src/toolchain/endpoint.ts';
import { createRuntime, guarded } from '../../src/toolchain/runtime.ts';
import { inProcessTransport } from '../../src/wire/in-process.ts';
import { connectClient } from '../support/clients.ts';

/** A server whose tool `bake` runs until `finish()`, unless `options` gives it another `run`. */
export function bakery(options = {}, more = {}) {
  const seen = { runs: 0, aborts: 0 };
  let finish = () => {};
  const finished = new Promise<void>((resolve) => {
    finish = resolve;
  });
  const bake = tool({
    description: 'Bake.',
    effect: 'write',
    background: true,
    input: z.object({ loaves: z.number().default(1) }),
    async run({ loaves }, { signal, progress }) {
      seen.runs++;
      progress(1, 3, 'Kneading');
      await new Promise((resolve, reject) => {
        finished.then(resolve);
        signal.addEventListener('abort', () => reject(++seen.aborts));
      });
      return { baked: loaves };
    },
    ...options,
  });
  return { service: server({ name: 'bakery', tools: { bake }, ...more }), seen, finish };
}

export function openStore(location = ':memory:') {
  const store = createStore({ location });
  onTestFinished(() => store.close());
  return store;
}

/** One guarded service, to which any number of clients connect. */
export function serveHere(service, guards = {}, store = openStore()) {
  const runtime = createRuntime({ store, logLevel: 'silent' });
  const stack = guarded(service, runtime, guards);
  const endpoint = createEndpoint(stack, runtime);
  onTestFinished(() => stack.close());
  const transport = (caller) =>
    inProcessTransport(endpoint, typeof caller === 'string' ? { id: caller } : caller, async () => {});

  async function plain({ era = '2026', caller = 'ann', onQuestion } = {}) {
    const capabilities = onQuestion ? { elicitation: { form: {} } } : {};
    return drive(
      await connectClient(era, transport(caller), { capabilities }, (client) => {
        if (onQuestion) client.setRequestHandler('elicitation/create', ({ params }) => onQuestion(params));
      }),
    );
  }

  async function withTasks(caller = 'ann') {
    const tasks = new TasksClientExtension();
    const capabilities = { elicitation: { form: {} } };
    await connectClient('2026', transport(caller), { capabilities, extensions: [tasks] });
    const start = async (name, given = {}) => (await tasks.callTool({ name, arguments: given })).task.taskId;
    return { tasks, start, waitFor: (id) => tasks.waitFor(id, { pollIntervalMs: 10 }) };
  }

  return { plain, withTasks, transport, store, stack };
}

/** A client without the extension. */
export function drive(client) {
  async function call(name, given = {}, options = {}) {
    const result = await client.callTool({ name, arguments: given }, options);
    const status = result._meta?.['mcpwright/job']?.status;
    return { ...result, text: textOf(result), status, code: result._meta?.['mcpwright/error']?.code };
  }
  return {
    client,
    call,
    async start(name, given = {}) {
      const { structuredContent, text } = await call(name, given);
      if (!structuredContent?.jobId) throw new Error(`No job was started: ${text}`);
      return structuredContent.jobId;
    },
    check: (jobId, wait = 0) => call('check_job', { jobId, wait }),
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
  };
}
