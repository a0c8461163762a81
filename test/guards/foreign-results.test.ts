import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { aroundTool, RequestError, server, tool } from 'mcpwright';
import { textOf } from 'mcpwright/testing';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { open, openTool } from '../support/connect.ts';
import { tempFolder } from '../support/files.ts';

const LONG = 'word '.repeat(100_000);

describe.each(['2026', '2025'] as const)('what a middleware gives a client of %s', (era) => {
  async function through(around) {
    const get = tool({ description: 'Gets.', effect: 'read', run() {} });
    const client = await open(server({ name: 's', tools: { get }, use: [aroundTool(around)] }), { era });
    return client.callTool({ name: 'get' });
  }

  it('is masked and sent even where it is not plain JSON', async () => {
    const structuredContent = {
      address: new URL('postgres://app:hunter2hunter@db/shop'),
      counts: new Map([['tea', 9007199254740993n]]),
      total: 1n,
    };
    const result = await through(() => ({ kind: 'done', result: { structuredContent } }));
    expect(result.structuredContent).toEqual({
      address: expect.stringMatching(/^postgres:\/\/app:\[masked secret #\w{4}\]@db\/shop$/),
      counts: { tea: '9007199254740993' },
      total: '1',
    });
  });

  it('is capped when it is an error or a link', async () => {
    const error = await through(() => {
      throw new RequestError(LONG, { code: -32050, data: { page: LONG } });
    }).catch((thrown) => thrown);
    expect(error.code).toBe(-32050);
    expect(error.message.length + error.data.page.length).toBeLessThan(40_000);

    const link = { type: 'resource_link', uri: 'a://b', name: 'b', description: LONG };
    const result = await through(() => ({ kind: 'done', result: { content: [link] } }));
    expect(result.content).toMatchObject([{ uri: 'a://b' }]);
    expect(JSON.stringify(result).length).toBeLessThan(80_000);
  });

  it('is explained in the log when it is not an outcome', async () => {
    const file = join(tempFolder(), 'log');
    vi.stubEnv('MCPWRIGHT_LOG_FILE', file);
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(textOf(await through(() => ({ content: [] })))).toContain('unexpected error');
    await expect.poll(() => readFileSync(file, 'utf8')).toContain('A middleware must return');
  });
});

it("keeps a tool's failure a failure when its content is empty, and gives its data as text too", async () => {
  const { call } = await openTool({
    run: () => ({ content: [], structuredContent: { a: 1 }, isError: true }),
  });
  expect(await call()).toMatchObject({
    content: [{ type: 'text', text: '{"a":1}' }],
    structuredContent: { a: 1 },
    isError: true,
  });
});
