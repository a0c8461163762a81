import { statfsSync } from 'node:fs';
import os from 'node:os';
import { expect, test } from 'vitest';
import { availableIn } from '../../../src/servers/system/figures.ts';
import { system } from '../../../src/servers/system/index.ts';
import { use } from '../todo/support.ts';

test("the figures are this machine's", async () => {
  const { readJson } = await use(system());
  expect(await readJson('system://info')).toMatchObject({
    platform: os.platform(),
    nodeVersion: process.versions.node,
  });
  const { blocks, bsize } = statfsSync('.');
  const [cpu, memory, disk] = await Promise.all(
    ['cpu', 'memory', 'disk'].map((type) => readJson(`system://stats/${type}`)),
  );
  expect([cpu.cores, memory.totalBytes, disk.totalBytes]).toEqual([
    os.availableParallelism(),
    os.totalmem(),
    blocks * bsize,
  ]);
  expect(memory.usedBytes + memory.availableBytes).toBe(memory.totalBytes);
});

test('the types complete, and a wrong one names the right ones', async () => {
  const { client, read } = await use(system());
  const ref = { type: 'ref/resource', uri: 'system://stats/{type}' } as const;
  expect((await client.complete({ ref, argument: { name: 'type', value: 'm' } })).completion.values).toEqual([
    'memory',
  ]);
  await expect(read('system://stats/gpu')).rejects.toThrow('cpu, memory, disk');
});

test('project-status has the project and the figures, and no name or path of the machine', async () => {
  const { prompt } = await use(system());
  const text = await prompt('project-status', { project: '天枢' });
  expect(text).toContain('"天枢"');
  expect(text).toContain(`"totalBytes":${os.totalmem()}`);
  for (const name of [os.hostname(), os.userInfo().username]) expect(text).not.toContain(`"${name}"`);
  for (const path of [os.homedir(), process.cwd()]) expect(text).not.toContain(path);
});

test('on macOS, inactive pages are available', () => {
  const report = `Mach Virtual Memory Statistics: (page size of 16384 bytes)
Pages free:                               10.
Pages active:                           5000.
Pages inactive:                          200.
Pages speculative:                         3.
Pages wired down:                       1000.`;
  expect(availableIn(report)).toBe(213 * 16_384);
});
