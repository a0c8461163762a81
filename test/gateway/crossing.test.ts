import { describe, expect, test } from 'vitest';
import { gateway } from '../../src/gateway/index.ts';
import { textOf } from '../../src/testing/index.ts';
import { remote } from '../../src/wire/remote/index.ts';
import { createDesk } from '../remote/servers/desk-2026.mjs';
import { call, desk2025, listen, open, script, serveOnHttp, toolNames } from '../remote/support.ts';

const UPSTREAMS = {
  '2025 on stdio': async () => script('desk-2025', 'stdio'),
  '2025 on HTTP': async () => `${await listen(desk2025().handler)}/mcp`,
  '2025 on SSE': async () => `${await listen(desk2025().handler)}/sse`,
  '2026 on stdio': async () => script('desk-2026', 'stdio'),
  '2026 on HTTP': async () => (await serveOnHttp(createDesk())).url,
};

describe.each(['2025', '2026'] as const)('a %s client', (era) => {
  test.each(Object.entries(UPSTREAMS))('gets everything from an upstream of %s', async (label, start) => {
    const joined = gateway({ desk: remote(await start(), { cache: false }) });
    const questions: string[] = [];
    const client = await open(joined, {
      era,
      roots: ['file:///project'],
      onSampling: () => 'Sleep on it',
      onQuestion: ({ message, ...question }) => {
        questions.push(message);
        const wantsName = 'requestedSchema' in question && 'name' in question.requestedSchema.properties;
        return { action: 'accept', content: wantsName ? { name: `张三${questions.length}` } : {} };
      },
    });

    expect(await toolNames(client)).toContain('desk_echo');
    expect(joined.status()[0]?.protocol).toMatch(label.slice(0, 4));
    expect(await call(client, 'desk_folders')).toBe('file:///project');
    expect(await call(client, 'desk_echo', { text: '你好' })).toBe('你好');
    expect(await call(client, 'desk_consult')).toBe('Sleep on it');

    // Our approval comes first, and is not asked for again while the upstream asks twice.
    expect(await call(client, 'desk_shred')).toBe('张三2, 张三3');
    expect(questions).toEqual([expect.stringContaining('desk_shred'), 'Who?', 'Witness?']);

    expect((await client.listResources()).resources.map(({ uri }) => uri)).toEqual([
      'desk://memo',
      'mcpwright://servers',
    ]);
    expect((await client.listResourceTemplates()).resourceTemplates).toMatchObject([
      { uriTemplate: 'desk://notes/{id}' },
    ]);
    expect(textOf(await client.readResource({ uri: 'desk://notes/7' }))).toBe('Note 7');
    expect(textOf(await client.getPrompt({ name: 'desk_brief', arguments: { tone: 'dry' } }))).toBe('Be dry');
    for (const [ref, name, value] of [
      [{ type: 'ref/prompt', name: 'desk_brief' }, 'tone', 'dry'],
      [{ type: 'ref/resource', uri: 'desk://notes/{id}' }, 'id', '7'],
    ] as const) {
      expect((await client.complete({ ref, argument: { name, value: '' } })).completion.values).toEqual([
        value,
      ]);
    }

    const heard: unknown[] = [];
    client.setNotificationHandler('notifications/message', ({ params }) => void heard.push(params.data));
    const _meta = era === '2026' ? { 'io.modelcontextprotocol/logLevel': 'info' } : undefined;
    await client.callTool(
      { name: 'desk_work', _meta },
      { onprogress: ({ progress, total }) => heard.push(`${progress}/${total}`) },
    );
    expect(heard.sort()).toEqual(['1/2', 'Working']);

    const cancel = new AbortController();
    const waiting = client.callTool({ name: 'desk_wait' }, { signal: cancel.signal }).catch(() => {});
    await expect.poll(() => call(client, 'desk_waits')).toBe('1 started, 0 cancelled');
    cancel.abort();
    await waiting;
    await expect.poll(() => call(client, 'desk_waits')).toBe('1 started, 1 cancelled');

    const changes = new Set<string>();
    client.setNotificationHandler(
      'notifications/resources/updated',
      ({ params }) => void changes.add(params.uri),
    );
    client.setNotificationHandler('notifications/tools/list_changed', () => void changes.add('tools'));
    if (era === '2025') await client.subscribeResource({ uri: 'desk://memo' });
    else await client.listen({ toolsListChanged: true, resourceSubscriptions: ['desk://memo'] });
    await call(client, 'desk_touch');
    await expect.poll(() => [...changes].sort()).toEqual(['desk://memo', 'tools']);
    expect(await call(client, 'desk_extra')).toBe('New');
  });
});

test("a 2026 upstream is offered only what this call's client can do", async () => {
  const desk = remote((await serveOnHttp(createDesk())).url);
  expect(await call(await open(desk), 'abilities')).toBe('');
  expect(await call(await open(desk, { onSampling: () => '', roots: [] }), 'abilities')).toBe('model,roots');
});

test('a client that cannot be asked gets an error, not silence', async () => {
  const client = await open(remote(`${await listen(desk2025().handler)}/mcp`));
  expect(await call(client, 'greet', { topic: 'Name?' })).toMatch(/not able to ask the user/);
});
