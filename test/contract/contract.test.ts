// One list of what a client can rely on, run over every way of reaching a service, in both eras.
import { SSEClientTransport, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { gateway, remote } from 'mcpwright';
import { connect, textOf } from 'mcpwright/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createKitchen } from '../fixtures/kitchen.mjs';
import { CLI, serveHttp } from '../support/cli.ts';
import { connectClient, KITCHEN } from '../support/clients.ts';
import { tempFolder } from '../support/files.ts';

const DISHES = { 'Which dish?': '饺子', 'What goes with 饺子?': 'vinegar' };

/** The person and the model behind the client. */
function createPerson() {
  const person = {
    asked: [],
    agrees: true,
    roots: ['file:///work'],
    onQuestion({ message }) {
      person.asked.push(message);
      if (DISHES[message]) return { action: 'accept', content: { name: DISHES[message] } };
      return { action: person.agrees ? 'accept' : 'decline' };
    },
    onSampling: () => ({ role: 'assistant', model: 'test', content: { type: 'text', text: 'hi' } }),
  };
  return person;
}

const overTransport = (era, transport, person) =>
  connectClient(era, transport, { capabilities: { elicitation: {}, sampling: {}, roots: {} } }, (client) => {
    client.setRequestHandler('elicitation/create', ({ params }) => person.onQuestion(params));
    client.setRequestHandler('sampling/createMessage', person.onSampling);
    client.setRequestHandler('roots/list', () => ({ roots: person.roots.map((uri) => ({ uri })) }));
  });

async function inProcess(service, era, person) {
  const client = await connect(service, { era, logLevel: 'silent', ...person });
  onTestFinished(() => client.close());
  return client;
}

const stdioTarget = () => ({
  command: process.execPath,
  args: [CLI, 'serve', KITCHEN],
  env: { MCPWRIGHT_HOME: tempFolder() },
});
const httpUrl = async () =>
  (await serveHttp([KITCHEN, '--no-auth'], { env: { MCPWRIGHT_HOME: tempFolder() } })).url;

const WAYS = {
  local: (era, person) => inProcess(createKitchen(), era, person),
  gateway: (era, person) =>
    inProcess(gateway({ kitchen: { service: createKitchen(), prefix: '' } }), era, person),
  stdio: (era, person) =>
    overTransport(era, new StdioClientTransport({ ...stdioTarget(), stderr: 'ignore' }), person),
  http: async (era, person) =>
    overTransport(era, new StreamableHTTPClientTransport(new URL(await httpUrl())), person),
  sse: async (era, person) =>
    overTransport(era, new SSEClientTransport(new URL('/sse', await httpUrl())), person),
  'remote stdio': (era, person) => inProcess(remote(stdioTarget()), era, person),
  'remote http': async (era, person) => inProcess(remote(await httpUrl()), era, person),
};

const PAIRINGS = Object.keys(WAYS)
  .flatMap((way) => ['2025', '2026'].map((era) => ({ way, era })))
  .filter(({ way, era }) => way !== 'sse' || era === '2025');

describe.each(PAIRINGS)('$way, $era', ({ way, era }) => {
  async function open() {
    const person = createPerson();
    const client = await WAYS[way](era, person);
    const call = (name, given = {}, options = {}) => client.callTool({ name, arguments: given }, options);
    const counts = async () => (await call('counts')).structuredContent;
    return { client, person, call, counts };
  }

  test('lists, calls, reads, prompts and completes', async () => {
    const { client, call } = await open();
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(['echo', 'change_menu']));
    expect(tools.find(({ name }) => name === 'add')).toMatchObject({
      annotations: { readOnlyHint: true },
      inputSchema: { required: ['a'] },
    });
    expect(textOf(await call('echo', { text: '你好\n🍜' }))).toBe('你好\n🍜');
    expect(await call('add', { a: '2' })).toMatchObject({
      structuredContent: { sum: 3 },
      content: [{ text: '{"sum":3}' }],
    });
    expect([textOf(await call('remember')), textOf(await call('remember'))]).toEqual(['1', '2']);

    const uris = (await client.listResources()).resources.map(({ uri }) => uri);
    expect(uris).toEqual(expect.arrayContaining(['menu://today', 'recipes://a', 'recipes://e']));
    expect((await client.listResourceTemplates()).resourceTemplates).toMatchObject([
      { uriTemplate: 'recipes://{name}' },
    ]);
    expect(textOf(await client.readResource({ uri: `recipes://${encodeURIComponent('饺子')}` }))).toBe(
      '{"name":"饺子"}',
    );
    expect((await client.readResource({ uri: 'menu://logo' })).contents).toMatchObject([
      { blob: 'AP8H', mimeType: 'image/png' },
    ]);

    expect(
      (await client.getPrompt({ name: 'plan', arguments: { meal: 'lunch', guests: '4' } })).messages,
    ).toEqual([
      { role: 'user', content: { type: 'text', text: 'Plan lunch for 5.' } },
      { role: 'assistant', content: { type: 'text', text: 'Gladly.' } },
    ]);
    const complete = async (ref, name, value) =>
      (await client.complete({ ref, argument: { name, value } })).completion.values;
    expect(await complete({ type: 'ref/prompt', name: 'plan' }, 'meal', 'D')).toEqual(['dinner']);
    expect(await complete({ type: 'ref/resource', uri: 'recipes://{name}' }, 'name', 'n')).toEqual([
      'noodles',
      'nachos',
    ]);

    expect(await call('refuse')).toMatchObject({
      isError: true,
      content: [{ text: 'Out of tea. Try coffee.' }],
    });
    expect(textOf(await call('add', { a: 1, B: 2 }))).toContain('Did you mean "b"?');
    expect(textOf(await call('crash'))).toMatch(/^The server hit an unexpected error \(reference \w{8}\)/);
    await expect(call('ecko')).rejects.toMatchObject({
      code: -32602,
      message: expect.stringContaining('"echo"'),
    });
    await expect(client.readResource({ uri: 'recipes://none' })).rejects.toMatchObject({ code: -32602 });
    await expect(client.getPrompt({ name: 'plan' })).rejects.toThrow(/meal/);
  });

  test('a middleware that asks stands in front of a tool that also asks', async () => {
    const { client, call, person, counts } = await open();
    expect(textOf(await call('cook'))).toBe('饺子 with vinegar');
    expect(person.asked).toEqual(['May the kitchen cook?', 'Which dish?', 'What goes with 饺子?']);

    person.agrees = false;
    expect(await call('cook')).toMatchObject({ isError: true, content: [{ text: 'The user said no.' }] });
    expect(await counts()).toMatchObject({ cooked: 1 });

    expect(textOf(await call('survey'))).toBe('decline hi file:///work');
    expect(textOf(await client.getPrompt({ name: 'interview' }))).toBe('Cook 饺子.');
  });

  test('reports progress, logs and changes, and can be cancelled', async () => {
    const { client, call, counts } = await open();
    const heard = [];
    client.setNotificationHandler(
      'notifications/message',
      ({ params }) => void heard.push(`log ${params.data}`),
    );
    client.setNotificationHandler(
      'notifications/resources/updated',
      ({ params }) => void heard.push(params.uri),
    );
    client.setNotificationHandler('notifications/tools/list_changed', () => void heard.push('tools'));

    const _meta = era === '2026' ? { 'io.modelcontextprotocol/logLevel': 'info' } : {};
    if (era === '2025') await client.setLoggingLevel('info');
    const onprogress = ({ progress, total }) => heard.push(`${progress}/${total}`);
    await client.callTool({ name: 'count', arguments: { label: 'x', steps: 2 }, _meta }, { onprogress });
    expect(heard.filter((each) => each !== 'tools')).toEqual(['1/2', '2/2', 'log x']);

    if (era === '2025') await client.subscribeResource({ uri: 'menu://today' });
    else await client.listen({ toolsListChanged: true, resourceSubscriptions: ['menu://today'] });
    // A subscription reaches a remote server a moment after it is acknowledged.
    let dish = 0;
    const changeAndListen = async () => call('change_menu', { to: `dish${++dish}` }).then(() => heard);
    await expect.poll(changeAndListen).toEqual(expect.arrayContaining(['menu://today', 'tools']));
    await expect
      .poll(async () => (await client.listTools()).tools.map(({ name }) => name))
      .toContain('order_dish1');

    const cancel = new AbortController();
    const waiting = call('wait', {}, { signal: cancel.signal });
    await expect.poll(counts).toMatchObject({ waiting: 1, aborted: 0 });
    cancel.abort();
    await expect(waiting).rejects.toThrow();
    await expect.poll(counts).toMatchObject({ aborted: 1 });
  });
});
