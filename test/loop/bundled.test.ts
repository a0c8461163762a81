import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { ProtocolError } from '@modelcontextprotocol/client';
import { minVersion, satisfies } from 'semver';
import { expect, onTestFinished, test } from 'vitest';
import * as own from 'zod';
import { fromRoot } from '../support/files.ts';

const built = (name: string) => import(pathToFileURL(fromRoot(`dist/${name}.js`)).href);
const { server, tool, z }: typeof import('../../src/index.ts') = await built('index');
const { connect, textOf }: typeof import('../../src/testing/index.ts') = await built('testing');

test("the built package works with a user's own zod and SDK, and its errors keep their names", async () => {
  const input = own.object({ count: own.number().describe('How many') });
  const take = tool({ description: 'Take.', effect: 'read', input, run: () => 'taken' });
  const client = await connect(server({ name: 'shop', tools: { take } }));
  onTestFinished(() => client.close());
  expect((await client.listTools()).tools[0]?.inputSchema.properties).toEqual({
    count: { type: 'number', description: 'How many' },
  });

  const error = await client.callTool({ name: 'absent' }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ProtocolError);
  expect(error.constructor.name).toMatch(/ProtocolError/);
  expect(error.stack).toMatch(/at \w*Client\./);
  expect(z.string().safeParse(1).error).toBeInstanceOf(own.ZodError);

  z.config(z.locales.zhCN());
  expect(textOf(await client.callTool({ name: 'take', arguments: { count: 'x' } }))).toContain('无效输入');
});

test.each(['zod', 'kysely', '@modelcontextprotocol/client'])(
  'the installed types of %s cannot promise what its bundled code lacks',
  (name) => {
    const range = JSON.parse(readFileSync(fromRoot('package.json'), 'utf8')).dependencies[name];
    expect(satisfies(String(minVersion(range)?.inc('minor')), range)).toBe(false);
  },
);
