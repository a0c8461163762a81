import { join } from 'node:path';
import type { Client } from '@modelcontextprotocol/client';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { paginate } from '../../src/guards/output-cap/pages.ts';
import { createRedactor } from '../../src/guards/redaction/redactor.ts';
import { prompt, resource, server, tool, z } from '../../src/index.ts';
import { textOf } from '../../src/testing/index.ts';
import { bakery, serveHere } from '../jobs/support.ts';
import { tempFolder } from '../support/files.ts';
import { open, openV1, serverFolder, TOKEN } from './samples.ts';

const SMALL = { policy: { maxOutputTokens: 1000 } };
const LINES = Array.from({ length: 1500 }, (_, index) => `line ${index} 你好\n`).join('');
const giving = (value: unknown) =>
  server({ name: 's', tools: { get: tool({ description: 'Gets.', effect: 'read', run: () => value }) } });
const cursorIn = (note: string) => /read_more with \{"cursor":"([\w-]+)"\}/.exec(note)?.[1];
const readMore = (client: Client, cursor: unknown) =>
  client.callTool({ name: 'read_more', arguments: { cursor } });

/** Follows the notes as a model would, and joins what they lead to. */
async function readOn(client: Client, note: string) {
  let text = '';
  for (let cursor = cursorIn(note); cursor; ) {
    const page = await readMore(client, cursor);
    cursor = cursorIn(textOf(page));
    text += textOf({ content: cursor ? page.content.slice(0, -1) : page.content });
  }
  return text;
}

async function wholeOf(client: Client, shown: string) {
  return shown.slice(0, shown.lastIndexOf('\n[Truncated')) + (await readOn(client, shown));
}

describe.each(['2026', '2025'] as const)('a client of %s', (era) => {
  it('gets a long result, resource and prompt in pages that add up to the whole', async () => {
    const long = giving(LINES);
    long.add({
      resources: { page: resource({ uri: 'a://page', read: () => LINES }) },
      prompts: { brief: prompt({ description: 'Briefs.', run: () => LINES }) },
    });
    const client = await open(long, { era, guards: SMALL });
    for (const result of [
      await client.callTool({ name: 'get' }),
      await client.readResource({ uri: 'a://page' }),
      await client.getPrompt({ name: 'brief' }),
    ]) {
      expect(textOf(result).length).toBeLessThan(4000);
      expect(await wholeOf(client, textOf(result))).toBe(LINES);
    }
  });

  it('gets structured content that fits its schema and says where the whole is', async () => {
    const data = {
      rows: Array.from({ length: 900 }, (_, id) => ({ id, name: `名字 ${id}` })),
      log: LINES,
      total: 900,
    };
    const output = z.strictObject({
      rows: z.array(z.object({ id: z.int(), name: z.string() })).min(900),
      log: z.string().min(9000).endsWith('\n'),
      total: z.int(),
    });
    const tools = { get: tool({ description: 'Gets.', effect: 'read', output, run: () => data }) };
    const client = await open(server({ name: 's', tools }), { era, guards: SMALL });
    await client.listTools();
    const result = await client.callTool({ name: 'get' });
    const { _truncated, rows, total } = result.structuredContent as typeof data & { _truncated: string };
    expect(JSON.stringify(result.structuredContent).length).toBeLessThan(4000);
    expect(rows.length).toBeGreaterThan(5);
    expect({ rows, total }).toEqual({ rows: data.rows.slice(0, rows.length), total: 900 });
    expect(JSON.parse(await readOn(client, _truncated))).toEqual(data);
    expect(JSON.parse(await wholeOf(client, textOf(result)))).toEqual(data);
  });
});

it('lets through about 20,000 tokens, of English or of Chinese, unless the cap is off', async () => {
  const shown = async (text: string, guards = {}) =>
    textOf(await (await open(giving(text), { guards })).callTool({ name: 'get' })).length;
  expect(await shown('word '.repeat(15_000))).toBe(75_000);
  expect(await shown('word '.repeat(50_000))).toBeLessThan(81_000);
  expect(await shown('汉'.repeat(19_000))).toBe(19_000);
  expect(await shown('汉'.repeat(50_000))).toBeLessThan(20_200);
  expect(await shown('汉'.repeat(50_000), { policy: { maxOutputTokens: false } })).toBe(50_000);
});

it('never cuts through a character or a mask, and loses nothing', () => {
  const pieces = [createRedactor().text(TOKEN), '👨‍👩‍👧', '𠮷', 'e\u0301', '汉', 'a', '\r\n'];
  const property = fc.property(
    fc.array(fc.constantFrom(...pieces), { size: 'large' }),
    fc.integer({ min: 40, max: 90 }),
    (parts, tokens) => {
      const pages = [...paginate([{ type: 'text', text: parts.join('') }], tokens)].map((content) =>
        textOf({ content }),
      );
      expect(pages.join('')).toBe(parts.join(''));
      for (const page of pages)
        expect(pieces.reduce((left, piece) => left.replaceAll(piece, ''), page)).toBe('');
    },
  );
  fc.assert(property, { seed: 3, numRuns: 100 });
});

it('gives pages to the same caller only, in any process, masked, for an hour', async () => {
  const store = join(tempFolder(), 'store.db');
  const as = (id: string) =>
    open(giving(LINES + TOKEN), { store, guards: SMALL, caller: { id, access: { tools: ['get'] } } });
  const note = textOf(await (await as('ann')).callTool({ name: 'get' }));
  expect(textOf(await readMore(await as('bo'), cursorIn(note)))).toContain('There is no page');
  const again = await as('ann');
  expect(await readOn(again, note)).toMatch(/line 1499 你好\n\[masked secret ghp_\*\*\* #\w{4}\]$/);
  expect(textOf(await readMore(again, { not: 'a cursor' }))).toContain('There is no page');

  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 3_601_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect(textOf(await readMore(again, cursorIn(note)))).toContain('make the first call again');
});

it("keeps only a caller's newest 200 results", async () => {
  const client = await open(giving('汉'.repeat(1100)), { guards: SMALL });
  const notes: string[] = [];
  for (let call = 0; call < 210; call++) notes.push(textOf(await client.callTool({ name: 'get' })));
  expect((await readMore(client, cursorIn(notes[0] as string))).isError).toBe(true);
  expect(await readOn(client, notes[20] as string)).toMatch(/^汉+$/);
});

it('keeps a new result among older ones of jobs, which would be kept for longer', async () => {
  const { service } = bakery({ run: () => 'a'.repeat(5000) });
  service.add({ tools: { get: tool({ description: 'Gets.', effect: 'read', run: () => LINES }) } });
  const ann = await serveHere(service, SMALL).plain();
  for (let count = 0; count < 200; count++) await ann.check(await ann.start('bake'), 50);
  expect(await wholeOf(ann.client, (await ann.call('get')).text)).toBe(LINES);
});

it('still gives the first page when the store cannot keep the rest', async () => {
  const store = join(tempFolder({ 'store.db': 'not a database'.repeat(100) }), 'store.db');
  const client = await open(giving(LINES), { store, guards: SMALL });
  expect(textOf(await client.callTool({ name: 'get' }))).toMatch(/^line 0 .*The rest could not be kept/s);
});

it('lists read_more on a small server once it is needed, and on a large one at once', async () => {
  const client = await open(giving(LINES), { era: '2025', guards: SMALL });
  const names = async (of: Client) => (await of.listTools()).tools.map(({ name }) => name);
  const changed = new Promise((resolve) =>
    client.setNotificationHandler('notifications/tools/list_changed', resolve),
  );
  expect(await names(client)).toEqual(['get']);
  await client.callTool({ name: 'get' });
  await changed;
  expect(await names(client)).toEqual(['get', 'read_more']);

  const large = giving('');
  for (const letter of 'abcdefghi')
    large.add({ tools: { [letter]: tool({ description: 'Gets.', effect: 'read', run() {} }) } });
  expect(await names(await open(large))).toContain('read_more');
});

it('keeps an SDK v1 client connected on stdio, whatever the size', async () => {
  const client = await openV1(
    serverFolder(`tools: {
      rows: tool({ description: 'Gets.', effect: 'read', output: z.object({ rows: z.array(z.string()).min(6000) }),
        run: () => ({ rows: Array(6000).fill('word '.repeat(200)) }) }),
      images: tool({ description: 'Gets.', effect: 'read', input: z.object({ sizes: z.array(z.number()) }),
        run: ({ sizes }) => sizes.map((mb) => ({ type: 'image', mimeType: 'image/png', data: 'AAAA'.repeat(mb * 333_333) })) }),
    },
    resources: { page: resource({ uri: 'a://page', read: () => '汉'.repeat(4_000_000) }) }`),
  );
  const call = (name: string, args: Record<string, unknown>) =>
    client.callTool({ name, arguments: args }) as ReturnType<Client['callTool']>;
  expect((await call('rows', {})).structuredContent).toHaveProperty('_truncated');
  expect(textOf(await client.readResource({ uri: 'a://page' }))).toContain('read_more');
  expect(textOf(await call('images', { sizes: [12] }))).toContain('Left out: image data of about 11.4 MiB');

  const first = await call('images', { sizes: [6, 4] });
  const second = await call('read_more', { cursor: cursorIn(textOf(first)) });
  const sizes = [...first.content, ...second.content].flatMap((block) =>
    block.type === 'image' ? block.data.length : [],
  );
  expect(sizes).toEqual([7_999_992, 5_333_328]);
});
