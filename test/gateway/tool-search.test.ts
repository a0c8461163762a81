import type { Client } from '@modelcontextprotocol/client';
import { expect, test } from 'vitest';
import { gateway, remote, server, tool, z } from '../../src/index.ts';
import { call, open, toolNames, unruly } from '../remote/support.ts';

const OURS = ['search_tools', 'call_read_tool', 'call_write_tool'];
const described = (description: string, effect: 'read' | 'destroy' = 'read', input = z.object({})) =>
  tool({ description, effect, input, run: (args) => `Ran ${JSON.stringify(args)}` });

const filler = (count: number) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`gauge${index}`, described('Reports a gauge.')]),
  );

const office = () =>
  server({
    name: 'office',
    tools: {
      ...filler(60),
      listPullRequests: described('Shows what is waiting for review.'),
      remove_invoice: described('Removes an invoice for good.', 'destroy'),
      convert: described(
        'Changes units.',
        'read',
        z.object({ kelvin: z.number().describe('A temperature') }),
      ),
      book_room: described('为团队预订一间会议室。'),
      leave: described('提交请假申请，并通知主管。'),
    },
  });
const clock = () => server({ name: 'clock', tools: { now: described('Tells the time.') } });

async function search(client: Client, query: string, limit?: number) {
  const { structuredContent } = await client.callTool({ name: 'search_tools', arguments: { query, limit } });
  return (structuredContent as { tools: { name: string }[] }).tools.map(({ name }) => name);
}

test('up to 50 tools are listed as they are, and more give way to a search', async () => {
  expect(await toolNames(await open(server({ name: 'few', tools: filler(50) })))).toHaveLength(50);
  expect(await toolNames(await open(server({ name: 'many', tools: filler(51) })))).toEqual(OURS.slice(0, 2));
  expect(await toolNames(await open(office(), { guards: { toolSearch: { enabled: false } } }))).toHaveLength(
    65,
  );
});

test('own servers stay listed while they fit, third-party ones do not, and patterns decide instead', async () => {
  const joined = gateway(
    { office: office(), clock: clock(), other: remote(unruly().target) },
    { listWait: '1m' },
  );
  const client = await open(joined);
  expect(await toolNames(client)).toEqual(['clock_now', ...OURS]);
  expect((await client.listTools()).tools.at(-3)?.description).toMatch(/office \(65\), other \(6\)/);
  const pinning = await open(joined, { guards: { toolSearch: { enabled: true, pinned: ['*_echo'] } } });
  expect(await toolNames(pinning)).toEqual(['other_echo', ...OURS]);
});

test.each([
  ['Could you list my pull request?', 'listPullRequests'],
  ['deleting invoices', 'remove_invoice'],
  ['temperatures', 'convert'],
  ['gauge7', 'gauge7'],
  ['我想订个会议室', 'book_room'],
  ['请假', 'leave'],
  ['删除发票', 'remove_invoice'],
])('"%s" finds %s', async (query, name) => {
  expect(await search(await open(office()), query, 1)).toEqual([name]);
});

test('a search gives what a call needs, and says so when nothing matches or the input is wrong', async () => {
  const client = await open(office());
  expect(JSON.parse(await call(client, 'search_tools', { query: 'kelvin', limit: '3' })).tools).toMatchObject(
    [
      {
        name: 'convert',
        description: 'Changes units.',
        inputSchema: { required: ['kelvin'] },
        callWith: 'call_read_tool',
      },
    ],
  );
  expect(await call(client, 'call_read_tool', { name: 'convert', arguments: '{"kelvin":3}' })).toBe(
    'Ran {"kelvin":3}',
  );
  expect(await call(client, 'search_tools', { query: 'zebra' })).toMatch(/Nothing matches/);
  expect(await call(client, 'search_tools', { qurey: 'x' })).toMatch(/Did you mean "query"/);
  expect(await call(client, 'call_read_tool', { name: 'convert', kelvin: 3 })).toMatch(/Invalid arguments/);
});

test.each(['2025', '2026'] as const)(
  'a change needs the other call tool, and approval of the real tool (%s)',
  async (era) => {
    const questions: string[] = [];
    const client = await open(office(), {
      era,
      onQuestion: ({ message }) => {
        questions.push(message);
        return { action: 'accept', content: {} };
      },
    });
    expect(await call(client, 'call_read_tool', { name: 'remove_invoice' })).toMatch(
      /Call it with call_write_tool/,
    );
    expect(questions).toEqual([]);
    expect(await call(client, 'call_write_tool', { name: 'remove_invoice' })).toBe('Ran {}');
    expect(questions).toEqual([expect.stringContaining('remove_invoice')]);
  },
);

test('a caller neither finds nor runs what their key withholds', async () => {
  const service = office();
  expect(await search(await open(service), 'invoice')).toEqual(['remove_invoice']);
  const reader = await open(service, {
    caller: { id: 'ann', access: { readOnly: true } },
    guards: { approveAll: true },
  });
  expect(await search(reader, 'invoice')).toEqual([]);
  await expect(call(reader, 'call_write_tool', { name: 'remove_invoice' })).rejects.toThrow(/not permitted/);
  await expect(call(reader, 'call_read_tool', { name: 'remove_invoice' })).rejects.toThrow(/Unknown tool/);
});

test('a tool that is added is found at once', async () => {
  const service = office();
  const client = await open(gateway({ office: service }));
  expect(await search(client, 'zebra')).toEqual([]);
  service.add({ tools: { feed: described('Feeds the zebra.') } });
  expect(await search(client, 'zebra')).toEqual(['office_feed']);
});

test('a change that is repeated with its requestId runs once', async () => {
  let runs = 0;
  const add = tool({ description: 'Adds.', effect: 'write', run: () => `Run ${++runs}` });
  const client = await open(server({ name: 'many', tools: { ...filler(60), add } }));
  const addWith = (requestId?: string) => call(client, 'call_write_tool', { name: 'add', requestId });
  expect(await addWith('a')).toBe('Run 1');
  expect(await addWith('a')).toMatch(/^Run 1.*Replay/s);
  expect([await addWith(), await addWith('')]).toEqual(['Run 2', 'Run 3']);
});

test('a search counts towards the rate limit, as any call does', async () => {
  const client = await open(office(), { guards: { policy: { rateLimit: '1/h' } } });
  expect(await search(client, 'invoice')).toContain('remove_invoice');
  const second = await client.callTool({ name: 'search_tools', arguments: { query: 'invoice' } });
  expect(JSON.stringify(second.content)).toContain('rate limit');
});
