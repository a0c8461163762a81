import fc from 'fast-check';
import { withJsonSchema, z } from 'mcpwright';
import { textOf } from 'mcpwright/testing';
import { describe, expect, test } from 'vitest';
import { openTool } from '../support/connect.ts';

const input = z.object({
  title: z.string().optional(),
  tags: z.array(z.string()).optional(),
  limit: z.int().default(10),
  dryRun: z.boolean().optional(),
  parent: z.string().nullable().optional(),
  items: z.array(z.object({ count: z.number() })).optional(),
  labels: z.record(z.string(), z.number()).optional(),
});

describe('arguments are read as the schema intends', () => {
  test.each([
    [
      { tags: '["a"]', limit: '5', dryRun: 'true' },
      { tags: ['a'], limit: 5, dryRun: true },
    ],
    [
      { title: null, limit: null, parent: null },
      { limit: 10, parent: null },
    ],
    [
      { items: '[{"count":"2.5"}]', labels: { any: '1' } },
      { items: [{ count: 2.5 }], labels: { any: 1 }, limit: 10 },
    ],
    [
      { parent: 'null', tags: ['1', '[]'] },
      { parent: 'null', tags: ['1', '[]'], limit: 10 },
    ],
  ])('%j', async (sent, given) => {
    expect((await (await openTool({ input })).call(sent)).structuredContent).toEqual({ given });
  });

  test('and a string field is never reinterpreted', async () => {
    const { call } = await openTool({ input });
    const property = fc.asyncProperty(fc.json(), async (title) => {
      expect((await call({ title })).structuredContent.given.title).toBe(title);
    });
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test.each([
    [{ dry_run: true }, 'Unknown key "dry_run". Did you mean "dryRun"?'],
    [{ items: [{ count: 1, cuont: 2 }] }, 'Unknown key "items.0.cuont". Did you mean "count"?'],
    [{ colour: 'red' }, 'The known keys are title, tags'],
    [{ items: [{}] }, 'items.0.count: required (number).'],
    [{ limit: '' }, 'limit: Invalid input'],
    [{ items: [{ count: '9007199254740993' }] }, 'items.0.count: Invalid input'],
  ])('or refused: %j', async (sent, problem) => {
    const result = await (await openTool({ input })).call(sent);
    expect(result.isError).toBe(true);
    expect(textOf(result)).toContain(problem);
  });
});

describe('published schemas', () => {
  test('turn a union into one object, while calls are held to the member that they mean', async () => {
    const { listed, call } = await openTool({
      input: z.discriminatedUnion('kind', [
        z.object({ kind: z.literal('circle'), radius: z.number() }),
        z.object({ kind: z.literal('square'), side: z.number() }),
      ]),
    });
    expect(listed.inputSchema).toEqual({
      type: 'object',
      description: 'Give one of: {kind: "circle", radius} or {kind: "square", side}.',
      properties: {
        kind: { type: 'string', enum: ['circle', 'square'] },
        radius: { type: 'number' },
        side: { type: 'number' },
      },
      required: ['kind'],
    });
    expect((await call({ kind: 'square', side: '2' })).structuredContent).toEqual({
      given: { kind: 'square', side: 2 },
    });
    expect(textOf(await call({ kind: 'square', side: 2, radius: 1 }))).toContain('Unknown key "radius"');
  });

  test('have no dialect, references or bare arrays, and still take what the original takes', async () => {
    const point = z.tuple([z.number(), z.number()]).meta({ id: 'Point' });
    const tree = z.object({
      at: point,
      get children() {
        return z.array(tree);
      },
    });
    const shape = z.object({ tree, $schema: z.string().optional() });
    const { listed, call } = await openTool({ input: shape, output: shape, run: (given) => given });
    for (const schema of [listed.inputSchema, listed.outputSchema]) {
      expect(JSON.stringify(schema)).not.toMatch(/"\$ref"|"\$defs"|json-schema\.org/);
      expect(schema.properties.$schema).toEqual({ type: 'string' });
      expect(schema.properties.tree.properties.at.items).toBeTypeOf('object');
    }
    const deep = {
      tree: { at: [0, 0], children: [{ at: [1, 1], children: [{ at: [2, 2], children: [] }] }] },
    };
    expect((await call(deep)).structuredContent).toEqual(deep);
  });

  test('can come from any Standard Schema, and are made once', async () => {
    let made = 0;
    const validate = async (value) => (value.list ? { value } : { issues: [{ message: 'needs a list' }] });
    const draft7 = {
      $schema: 'http://json-schema.org/draft-07/schema#',
      type: 'object',
      properties: { list: { type: 'array' } },
    };
    const jsonSchema = { input: () => ++made && draft7 };
    const { listed, call } = await openTool({
      input: { '~standard': { version: 1, vendor: 'own', validate, jsonSchema } },
    });
    expect(listed.inputSchema).toEqual({
      type: 'object',
      properties: { list: { type: 'array', items: {} } },
    });
    expect(textOf(await call())).toContain('needs a list');
    expect(made).toBe(1);

    const bare = { '~standard': { version: 1, vendor: 'own', validate } };
    await expect(openTool({ input: bare })).rejects.toThrow('cannot describe itself');
    expect(
      (await (await openTool({ input: withJsonSchema(bare, draft7) })).call({ list: '[1]' }))
        .structuredContent,
    ).toEqual({
      given: { list: [1] },
    });
  });
});
