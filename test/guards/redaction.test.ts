import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { aroundTool, prompt, RequestError, resource, server, ToolError, tool, z } from '../../src/index.ts';
import { textOf } from '../../src/testing/index.ts';
import { tempFolder } from '../support/files.ts';
import { open, openV1, serverFolder, TOKEN } from './samples.ts';

const read = (run: Parameters<typeof tool>[0]['run']) => tool({ description: 'Reads.', effect: 'read', run });
const base64 = (text: string) => Buffer.from(text).toString('base64');

function expectMasked(value: unknown) {
  expect(JSON.stringify(value)).not.toContain(TOKEN.slice(5));
  expect(JSON.stringify(value)).toContain('[masked secret ghp_***');
}

describe.each(['2026', '2025'] as const)('a client of %s', (era) => {
  it('sees no secret in any part of a result, and gets images as they are', async () => {
    const image = Buffer.concat([Buffer.from([0x89, 0, 0xff]), Buffer.from(` ${TOKEN} `)]).toString('base64');
    const get = read(() => ({
      content: [
        { type: 'text', text: TOKEN },
        { type: 'image', data: image, mimeType: 'image/png' },
        { type: 'resource', resource: { uri: 'a://b', text: TOKEN } },
        { type: 'resource_link', uri: `https://example.com/?t=${TOKEN}`, name: 'link' },
        { type: 'resource', resource: { uri: 'a://c', blob: base64(`密钥 ${TOKEN}`) } },
      ],
      structuredContent: { [TOKEN]: [{ deep: TOKEN }] },
      _meta: { debug: TOKEN },
    }));
    const client = await open(server({ name: 's', tools: { get } }), { era });
    const { content, structuredContent, _meta } = await client.callTool({ name: 'get' });
    for (const part of [content[0], content[2], content[3], structuredContent, _meta]) expectMasked(part);
    expect(content[1]).toMatchObject({ data: image });
    const { blob } = (content[4] as { resource: { blob: string } }).resource;
    expect(Buffer.from(blob, 'base64').toString()).toMatch(/^密钥 \[masked secret/);
  });

  it('sees none in resources, prompts, completions, lists and instructions', async () => {
    const leaky = server({
      name: 's',
      instructions: TOKEN,
      tools: { get: tool({ description: TOKEN, effect: 'read', run() {} }) },
      resources: {
        page: resource({
          uri: 'a://{id}',
          description: TOKEN,
          read: () => TOKEN,
          complete: { id: () => [TOKEN] },
        }),
      },
      prompts: { greet: prompt({ description: TOKEN, run: () => TOKEN }) },
    });
    const client = await open(leaky, { era });
    expectMasked(client.getInstructions());
    expectMasked(await client.listTools());
    expectMasked(await client.listPrompts());
    expectMasked(await client.listResourceTemplates());
    expectMasked(await client.readResource({ uri: 'a://1' }));
    expectMasked(await client.getPrompt({ name: 'greet' }));
    const ref = { type: 'ref/resource', uri: 'a://{id}' } as const;
    expectMasked(await client.complete({ ref, argument: { name: 'id', value: '' } }));
  });

  it('sees none in errors, and neither does the log', async () => {
    const logFile = join(tempFolder(), 'log');
    const failing = (error: Error) => read(() => Promise.reject(error));
    const tools = {
      explained: failing(new ToolError(`Bad ${TOKEN}.`)),
      refused: failing(new RequestError(`Bad ${TOKEN}.`, { code: -32050, data: { key: TOKEN } })),
      faulty: failing(new Error("password=hunter2 { password: 'x9' } mysql://a:letmein@db")),
    };
    const client = await open(server({ name: 's', tools }), { era, logFile, logLevel: 'error' });
    expectMasked(await client.callTool({ name: 'explained' }));
    const error = await client.callTool({ name: 'refused' }).catch((thrown) => thrown);
    expect(error.code).toBe(-32050);
    expectMasked(error.message);
    expectMasked(error.data);
    await client.callTool({ name: 'faulty' });
    expect(readFileSync(logFile, 'utf8')).toContain('mysql://a:[masked secret');
    expect(readFileSync(logFile, 'utf8')).not.toMatch(/hunter2|x9'|letmein/);
  });

  it('sees none in progress, log entries and questions', async () => {
    const get = read(async (_, ctx) => {
      await ctx.ask(`Use ${TOKEN}?`);
      await ctx.ask.model(`Explain ${TOKEN}`);
      ctx.progress(1, 2, TOKEN);
      ctx.log.error({ used: TOKEN });
      // The client drops progress that arrives together with the result.
      await expect.poll(heard).toHaveLength(4);
    });
    const seen: unknown[] = [];
    const heard = () => seen.filter((item) => JSON.stringify(item).includes('ghp_'));
    const client = await open(server({ name: 's', tools: { get } }), {
      era,
      onQuestion: (question) => {
        seen.push(question);
        return { action: 'accept' };
      },
      onSampling: (request) => String(seen.push(request)),
    });
    client.setNotificationHandler('notifications/message', (entry) => void seen.push(entry));
    if (era === '2025') await client.setLoggingLevel('debug');
    const _meta = era === '2026' ? { 'io.modelcontextprotocol/logLevel': 'debug' } : {};
    await client.callTool({ name: 'get', _meta }, { onprogress: (update) => seen.push(update) });
    expect(heard()).toHaveLength(4);
    heard().forEach(expectMasked);
  });

  it('cannot write back a mask from another server, but can search for one and write about them', async () => {
    const first = await open(server({ name: 's', tools: { get: read(() => `key = ${TOKEN}`) } }), { era });
    const masked = textOf(await first.callTool({ name: 'get' }));
    const written: string[] = [];
    const input = z.object({ lines: z.array(z.string()) });
    const tools = {
      put: tool({
        description: 'Writes.',
        effect: 'write',
        input,
        run: ({ lines }) => void written.push(...lines),
      }),
      find: tool({ description: 'Finds.', effect: 'read', input, run: () => 'none' }),
    };
    const client = await open(server({ name: 'other', tools }), { era });
    const refused = await client.callTool({ name: 'put', arguments: { lines: ['a', masked] } });
    expect(refused._meta).toMatchObject({ 'mcpwright/error': { code: 'masked_value' } });
    expect(textOf(await client.callTool({ name: 'find', arguments: { lines: [masked] } }))).toBe('none');
    const manual = ['A mask looks like [masked secret #0000], or [REDACTED].'];
    await client.callTool({ name: 'put', arguments: { lines: manual } });
    expect(written).toEqual(manual);
  });
});

describe('structured content', () => {
  it('agrees with its text, however the server laid that out', async () => {
    const data = { password: 'my pass word', bytes: 13812345678 };
    const pretty = aroundTool(() => ({
      kind: 'done',
      result: { content: [{ type: 'text', text: JSON.stringify(data, null, 4) }], structuredContent: data },
    }));
    for (const use of [[], [pretty]]) {
      const client = await open(
        server({ name: 's', use, policy: { maskPersonalData: true }, tools: { get: read(() => data) } }),
      );
      const result = await client.callTool({ name: 'get' });
      expect(result.structuredContent).toEqual({
        ...data,
        password: expect.stringContaining('[masked secret'),
      });
      expect(JSON.parse(textOf(result))).toEqual(result.structuredContent);
    }
  });

  it('still fits the listed schema, as both official clients check it', async () => {
    const folder = serverFolder(`policy: { maskPersonalData: true }, tools: { get: tool({
      description: 'Gets.', effect: 'read',
      output: z.object({
        email: z.email(), owner: z.enum(['ann@a.com', 'bo@b.com']), mobile: z.int().min(1e10), id: z.int(),
        card: z.string().regex(/^\\d+$/).max(16), key: z.string().length(40), url: z.url(),
        byEmail: z.record(z.email(), z.number()), cells: z.array(z.union([z.number(), z.null()])), at: z.iso.datetime(),
      }),
      run: () => ({
        email: 'li@example.com', owner: 'ann@a.com', mobile: 13812345678, id: 13812345678,
        card: '4111111111111111', key: '${TOKEN}', url: 'https://a:hunter2@example.com/',
        byEmail: { 'li@example.com': 1 }, cells: [13812345678, 5], at: '2027-01-02T00:00:00Z',
      }),
    }) }`);
    const v2 = await open((await import(join(folder, 'server.mjs'))).default);
    const [listed] = (await v2.listTools()).tools;
    expect(listed?.outputSchema).toMatchObject({
      properties: { id: { type: 'integer' }, at: { format: 'date-time' } },
    });
    for (const client of [v2, await openV1(folder)]) {
      const { structuredContent } = await client.callTool({ name: 'get' });
      expect(JSON.stringify(structuredContent).match(/\[masked /g)).toHaveLength(8);
      expect(structuredContent).toMatchObject({ id: 13812345678 });
    }
  });
});

it.each([
  ['UTF-16', (text: string) => Buffer.from(`\ufeff密钥 ${text}\r\n`, 'utf16le')],
  ['GBK', (text: string) => Buffer.concat([Buffer.from('c3dcd4bf', 'hex'), Buffer.from(` ${text}\r\n`)])],
])('masks a file in %s that is sent as bytes, and leaves its other bytes', async (_, encode) => {
  const file = resource({ uri: 'a://file', read: () => encode(TOKEN) });
  const get = read(() => TOKEN);
  const client = await open(server({ name: 's', tools: { get }, resources: { file } }));
  const mask = textOf(await client.callTool({ name: 'get' }));
  const { contents } = await client.readResource({ uri: 'a://file' });
  expect(contents).toMatchObject([{ blob: encode(mask).toString('base64') }]);
});
