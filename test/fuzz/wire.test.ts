import fc from 'fast-check';
import { prompt, resource, server, tool, z } from 'mcpwright';
import { expect, it, onTestFinished } from 'vitest';
import { conformer } from '../../src/core/conform.ts';
import { portableSchema } from '../../src/core/portable-schema.ts';
import { createRedactor } from '../../src/guards/redaction/redactor.ts';
import { createEndpoint } from '../../src/toolchain/endpoint.ts';
import { createRuntime, guarded } from '../../src/toolchain/runtime.ts';
import { Connection } from '../../src/wire/connection.ts';
import { splitLines } from '../../src/wire/lines.ts';
import { parse } from '../../src/wire/messages.ts';
import { TOKEN } from '../guards/samples.ts';
import { envelope } from '../support/clients.ts';

const runs = (numRuns) => ({ seed: 12, numRuns: numRuns * Number(process.env.FUZZ_FACTOR ?? 1) });
const anyJson = fc.jsonValue({ maxDepth: 3, stringUnit: 'binary' });
const mostly = (...values) => fc.oneof({ arbitrary: fc.constantFrom(...values), weight: 5 }, anyJson);

it('gives the same lines however the bytes arrive', () => {
  const line = fc.string({ unit: fc.constantFrom('a', '开', '😀', ' ', '\r'), maxLength: 12 });
  const property = fc.property(fc.array(line), fc.array(fc.integer({ min: 1, max: 9 })), (lines, sizes) => {
    const seen = [];
    const splitter = splitLines({ line: (text) => seen.push(text), oversize: () => seen.push(null) }, 16);
    let rest = Buffer.from(lines.join('\n'));
    for (const size of [...sizes, rest.length]) {
      splitter.push(rest.subarray(0, size));
      rest = rest.subarray(size);
    }
    splitter.end();
    const expected = lines.map((text) => (Buffer.byteLength(text) > 16 ? null : text));
    expect(seen).toEqual(expected.filter((text) => text?.trim() !== ''));
  });
  fc.assert(property, runs(500));
});

it('counts nesting outside strings only', () => {
  const text = fc.string({ unit: fc.constantFrom('[', '{', ']', '"', '\\', 'a'), maxLength: 6 });
  const property = fc.property(fc.array(text, { minLength: 122, maxLength: 132, size: 'max' }), (texts) => {
    const message = { id: 7, params: texts.reduce((inner, each) => [each, inner], 0) };
    const refusal = { id: 7, error: { message: expect.stringContaining('128 levels') } };
    expect(parse(JSON.stringify(message))).toMatchObject(texts.length < 128 ? message : refusal);
  });
  fc.assert(property, runs(100));
});

it('refuses a message of more than a million values, which would fill the memory', () => {
  const withValues = (count) => parse(`{"params":[${'{},'.repeat(count / 2)}0],"id":"x"}`);
  expect(withValues(999_000).params).toHaveLength(499_501);
  expect(withValues(1_001_000)).toMatchObject({
    id: 'x',
    error: { message: expect.stringContaining('values') },
  });
});

it('answers every request once, and none with an internal error', async () => {
  const shop = server({
    name: 'shop',
    tools: {
      note: tool({
        description: 'Note.',
        effect: 'write',
        input: z.object({ text: z.string().optional(), tags: z.array(z.number()).optional() }),
        run: (given) => given,
      }),
    },
    resources: { item: resource({ uri: 'shop://{id}', description: 'An item.', read: ({ id }) => id }) },
    prompts: { note: prompt({ description: 'Note.', run: () => 'Hello' }) },
  });
  const runtime = createRuntime({ store: ':memory:' });
  const service = guarded(shop, runtime, { policy: { rateLimit: false } });
  const endpoint = createEndpoint(service, runtime);
  onTestFinished(() => service.close().then(runtime.close));

  const params = fc.record(
    {
      name: mostly('note', 'read_more', '__proto__'),
      uri: mostly('shop://1', 'shop://%', 'shop://\0'),
      arguments: fc.oneof(
        fc.dictionary(fc.constantFrom('text', 'tags', 'requestId', 'cursor'), anyJson),
        anyJson,
      ),
      ref: mostly({ type: 'ref/prompt', name: 'note' }, { type: 'ref/resource', uri: 'shop://{id}' }),
      argument: mostly({ name: 'id', value: '' }, { name: 'constructor', value: '' }),
      cursor: mostly('1', '0:1', '9:x'),
      requestState: mostly('', 'AAAA'),
      inputResponses: anyJson,
      _meta: mostly(envelope(), envelope({ elicitation: {} }), { progressToken: 1 }),
    },
    { requiredKeys: ['name', 'uri'] },
  );
  const methods = ['tools/call', 'tools/list', 'resources/read', 'resources/list', 'resources/subscribe'];
  const request = fc.record({
    jsonrpc: mostly('2.0'),
    id: fc.nat(),
    method: mostly(...methods, 'prompts/get', 'completion/complete', 'server/discover', 'tasks/get'),
    params: fc.oneof({ arbitrary: params, weight: 9 }, anyJson),
  });
  const property = fc.asyncProperty(request, async (message) => {
    const connection = new Connection(endpoint, { caller: { id: 'local' }, connection: 'test' }, () => {});
    const reply = await new Promise((finish) =>
      connection.receive(parse(JSON.stringify(message)), { send() {}, finish }),
    );
    await connection.close();
    expect(reply.id).toBe(message.id);
    expect(reply.error?.code).not.toBe(-32603);
    expect(JSON.stringify(reply)).not.toContain('unexpected error');
  });
  await fc.assert(property, runs(600));
});

it("reads any value by any third party's schema without throwing", () => {
  const { schema } = fc.letrec((tie) => {
    const child = fc.oneof({ maxDepth: 3 }, fc.constantFrom({}, true, false), tie('schema'));
    const children = fc.array(child, { maxLength: 2 });
    const named = fc.dictionary(fc.constantFrom('a', 'b', '__proto__'), child, { maxKeys: 2 });
    const keywords = {
      type: fc.constantFrom('object', 'array', 'string', 'integer', ['number', 'null']),
      $ref: fc.constantFrom('#', '#/$defs/a', '#/properties/a', '#/%', 'other.json'),
      required: fc.constant(['a']),
      const: anyJson,
      ...{ properties: named, $defs: named, additionalProperties: child },
      ...{ items: fc.oneof(child, children), anyOf: children, oneOf: children, allOf: children },
    };
    return { schema: fc.record(keywords, { requiredKeys: [] }) };
  });
  const property = fc.property(schema, anyJson, (root, value) => {
    expect(conformer(root)({ a: value }).problems).toBeInstanceOf(Array);
    expect(JSON.stringify(portableSchema(root))).not.toMatch(/"\$ref":"(#|other)/);
  });
  fc.assert(property, runs(200));
});

it('never keeps a part of a token when it cuts a text', () => {
  const redactor = createRedactor();
  const filler = fc.array(fc.constantFrom('word ', '开会 ', `${TOKEN} `, `${'x'.repeat(200)} `), {
    size: 'large',
  });
  const property = fc.property(filler, fc.integer({ min: 1, max: 600 }), (pieces, maxLength) => {
    const [kept] = redactor.json([pieces.join('')], { maxLength });
    expect(kept.length).toBeLessThanOrEqual(maxLength);
    expect(kept).not.toContain(TOKEN.slice(0, 6));
  });
  fc.assert(property, runs(300));
});
