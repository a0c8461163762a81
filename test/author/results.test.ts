import { z } from 'mcpwright';
import { textOf } from 'mcpwright/testing';
import { expect, test } from 'vitest';
import { openTool } from '../support/connect.ts';

test.each([
  [
    { a: undefined, b: new Date(0), c: Number.NaN },
    { b: '1970-01-01T00:00:00.000Z', c: 'NaN' },
  ],
  [
    { map: new Map([['a', 1n]]), set: new Set([1]) },
    { map: { a: '1' }, set: [1] },
  ],
  [
    { type: 'text', text: 'a row of mine', id: 7 },
    { type: 'text', text: 'a row of mine', id: 7 },
  ],
  [{ content: [] }, { content: [] }],
])('an object is sent whole, as structured content and as text (%#)', async (returned, sent) => {
  const result = await (await openTool({ run: () => returned })).call();
  expect(result.structuredContent).toEqual(sent);
  expect(JSON.parse(textOf(result))).toEqual(sent);
});

test.each(['2025', '2026'])(
  'a value that is not an object is wrapped for hosts, in the %s era',
  async (era) => {
    const { listed, call } = await openTool({ output: z.array(z.number()), run: () => [1, 2] }, { era });
    expect(listed.outputSchema).toMatchObject({ type: 'object', properties: { result: { type: 'array' } } });
    expect(await call()).toMatchObject({
      structuredContent: { result: [1, 2] },
      content: [{ text: '[1,2]' }],
    });
  },
);

test('a result is cut down to its output schema, and one that breaks it is never sent', async () => {
  const output = z.object({ name: z.string() });
  const trimmed = await openTool({ output, run: () => ({ name: 'Ann', salary: 1 }) });
  expect((await trimmed.call()).structuredContent).toEqual({ name: 'Ann' });
  const broken = await openTool({ output, run: () => ({ name: 5 }) }, { logLevel: 'silent' });
  expect(await broken.call()).toMatchObject({ isError: true });
});

test('a tool can give its own text beside its structured content', async () => {
  const content = [{ type: 'text', text: 'Ann is here.' }];
  const run = () => ({ content, structuredContent: { name: 'Ann' } });
  const { call } = await openTool({ output: z.object({ name: z.string() }), run });
  expect(await call()).toMatchObject({ content, structuredContent: { name: 'Ann' } });
});

test('without the output cap, a reply that would disconnect the client becomes an error', async () => {
  const { call } = await openTool({ run: () => 'x'.repeat(10_000_000) }, { guards: false });
  await expect(call()).rejects.toThrow('larger than 9 MiB');
});
