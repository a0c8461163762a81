// A stdio server with COUNT tools of about 800 bytes each, in one page. `node many-tools.mjs COUNT 2025|2026`
import { createInterface } from 'node:readline';

const [count, era] = process.argv.slice(2);
const VERBS = [
  'create',
  'list',
  'update',
  'delete',
  'search',
  'export',
  'archive',
  'share',
  'approve',
  'merge',
];
const THINGS = [
  'invoice',
  'ticket',
  'branch',
  'meeting',
  'report',
  'contract',
  'device',
  'order',
  'course',
  'badge',
];
const CHINESE = ['发票', '工单', '分支', '会议', '报表', '合同', '设备', '订单', '课程', '徽章'];

const tools = Array.from({ length: Number(count) }, (_, index) => {
  const [verb, place] = [VERBS[index % 10], Math.floor(index / 10) % 10];
  const [thing, area] = [THINGS[place], `area${Math.floor(index / 100)}`];
  const field = (name) => [
    name,
    { type: 'string', description: `The ${name} of the ${thing} to ${verb}, as ${area} shows it.` },
  ];
  return {
    name: `${verb}_${thing}_${area}`,
    description: `Use this to ${verb} one ${thing} in ${area}, with its history and its owner. 在业务系统中处理一条${CHINESE[place]}记录，并返回最新状态。`,
    inputSchema: {
      type: 'object',
      properties: Object.fromEntries(['id', 'title', 'owner', 'state', 'note'].map(field)),
      required: ['id'],
    },
    annotations: { readOnlyHint: true },
  };
});

const capabilities = { tools: {} };
const modern = era === '2026' && { resultType: 'complete', ttlMs: 0, cacheScope: 'private' };
const HANDLERS = {
  'server/discover': modern && (() => ({ supportedVersions: ['2026-07-28'], capabilities })),
  initialize: () => ({
    protocolVersion: '2025-11-25',
    capabilities,
    serverInfo: { name: 'many', version: '1' },
  }),
  'tools/list': () => ({ tools }),
  'tools/call': ({ name }) => ({ content: [{ type: 'text', text: name }] }),
};

createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const reply = HANDLERS[method]
    ? { result: { ...modern, ...HANDLERS[method](params) } }
    : { error: { code: -32601, message: 'Method not found' } };
  process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, ...reply })}\n`);
});
