// Every message that we send, against the protocol's own JSON Schema for the revision in use.
import { existsSync, readFileSync } from 'node:fs';
import { Validator } from '@cfworker/json-schema';
import { expect, test } from 'vitest';
import { envelope, initialize, KITCHEN, rawStdio, rpc } from '../support/clients.ts';
import { fromRoot } from '../support/files.ts';

// The schemas are not part of this repository: they are schema/REVISION/schema.json in the specification's.
const FOLDER = process.env.MCP_SCHEMAS ?? fromRoot('../shared/data/mcp-schema');
if (!existsSync(FOLDER))
  console.warn('Skipping the schema checks: set MCP_SCHEMAS to a folder of REVISION.json files.');

const call = (name, given = {}) => [
  'tools/call',
  { name, arguments: given, _meta: { progressToken: 1 } },
  'CallToolResult',
];
const REQUESTS = [
  ['tools/list', {}, 'ListToolsResult'],
  ['resources/list', {}, 'ListResourcesResult'],
  ['resources/templates/list', {}, 'ListResourceTemplatesResult'],
  ['resources/read', { uri: 'menu://logo' }, 'ReadResourceResult'],
  ['resources/read', { uri: 'todos://all' }, 'ReadResourceResult'],
  ['resources/read', { uri: 'no://such' }],
  ['prompts/list', {}, 'ListPromptsResult'],
  ['prompts/get', { name: 'daily_review' }, 'GetPromptResult'],
  [
    'completion/complete',
    { ref: { type: 'ref/resource', uri: 'recipes://{name}' }, argument: { name: 'name', value: 'n' } },
    'CompleteResult',
  ],
  call('create_todo', { title: 'Tea' }),
  call('kitchen_media'),
  call('kitchen_refuse'),
  call('kitchen_count', { label: 'x', steps: 2 }),
];

test.skipIf(!existsSync(FOLDER)).each(['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25', '2026-07-28'])(
  '%s',
  async (revision) => {
    const document = JSON.parse(readFileSync(`${FOLDER}/${revision}.json`, 'utf8'));
    const [holder, draft] = document.$defs ? ['$defs', '2020-12'] : ['definitions', '7'];
    function expectValid(name, value) {
      const validator = new Validator(
        { [holder]: document[holder], allOf: [{ $ref: `#/${holder}/${name}` }] },
        draft,
      );
      expect(validator.validate(value).errors, `${name}: ${JSON.stringify(value).slice(0, 300)}`).toEqual([]);
    }

    const server = rawStdio([KITCHEN, 'todo', 'time', 'system']);
    const isModern = revision === '2026-07-28';
    const modernOnly = [
      ['server/discover', {}, 'DiscoverResult'],
      ['tools/call', { name: 'kitchen_survey' }, 'InputRequiredResult'],
    ];
    if (!isModern) expectValid('InitializeResult', (await server.send(initialize(revision))).result);
    for (const [id, [method, params, type]] of [...REQUESTS, ...(isModern ? modernOnly : [])].entries()) {
      const _meta = {
        ...params._meta,
        ...(isModern && envelope({ elicitation: {}, sampling: {}, roots: {} })),
      };
      const reply = await server.send(rpc(id, method, { ...params, _meta }));
      if (type) expectValid(type, reply.result ?? reply);
      else expect(reply).toHaveProperty('error');
    }
    const notifications = server.messages().filter(({ method }) => method);
    expect(notifications.length).toBeGreaterThan(1);
    for (const notification of notifications) expectValid('ServerNotification', notification);
    for (const message of server.messages()) expectValid('JSONRPCMessage', message);
  },
);
