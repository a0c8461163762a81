import { expect, test } from 'vitest';
import { gateway, remote, z } from '../../src/index.ts';
import { bakery } from '../jobs/support.ts';
import { call, open, serveOnHttp } from './support.ts';

async function behindGateway(options = {}, clientOptions = {}) {
  const made = bakery({ background: 'required', ...options });
  const { url } = await serveOnHttp(made.service);
  return { ...made, client: await open(gateway({ far: remote(url) }), clientOptions) };
}

test("an upstream's tool that runs only as a task gives its progress and its result", async () => {
  const { client, seen, finish } = await behindGateway({}, { era: '2025' });
  const onprogress = ({ message }) => message === '1 of 3: Kneading' && finish();
  const result = await client.callTool({ name: 'far_bake', arguments: { loaves: 2 } }, { onprogress });
  expect(result.structuredContent).toEqual({ baked: 2 });
  expect(seen.runs).toBe(1);
});

test('its questions reach the user, from before the task and from within it', async () => {
  const named = z.object({ name: z.string() });
  const { client } = await behindGateway(
    {
      beforeJob: async (_, { ask }) => (await ask('For whom?', named)).content.name,
      run: async (_, { ask }, name) => `${name} ${(await ask('Which flour?', named)).content.name}`,
    },
    { onQuestion: ({ message }) => ({ action: 'accept', content: { name: `[${message}]` } }) },
  );
  expect(await call(client, 'far_bake')).toBe('[For whom?] [Which flour?]');
});

test('cancelling the call cancels the task', async () => {
  const { client, seen } = await behindGateway();
  const cancel = new AbortController();
  const onprogress = () => seen.runs > 0 && cancel.abort();
  await expect(
    client.callTool({ name: 'far_bake' }, { signal: cancel.signal, onprogress }),
  ).rejects.toThrow();
  await expect.poll(() => seen.aborts).toBe(1);
});

test('a task that fails is an error, and is not started again', async () => {
  let runs = 0;
  const { client } = await behindGateway({ run: () => Promise.reject(new Error(`Run ${++runs}`)) });
  await expect(call(client, 'far_bake')).rejects.toThrow(/unexpected error \(reference/);
  expect(runs).toBe(1);
});
