import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { createCall, listAll } from '../../src/core/calls.ts';
import { ChangeHub } from '../../src/core/changes.ts';
import { UsageError } from '../../src/core/errors.ts';
import { isLegalName } from '../../src/core/names.ts';
import { gateway } from '../../src/gateway/index.ts';
import { rank } from '../../src/gateway/search/ranking.ts';
import { postgresAddress } from '../../src/store/address.ts';
import { namesFolders } from '../../src/wire/remote/roots.ts';
import { StdioLink } from '../../src/wire/remote/stdio.ts';
import { readTarget } from '../../src/wire/remote/target.ts';
import { Upstream } from '../../src/wire/remote/upstream.ts';

const SETTINGS = { seed: 5, numRuns: Number(process.env.FUZZ_RUNS ?? 150) };
const text = fc.string({ unit: 'binary', maxLength: 40 });
const spliced = (...pieces: string[]) =>
  fc
    .array(fc.oneof(fc.constantFrom(...pieces), fc.constantFrom(...pieces), text), { maxLength: 8 })
    .map((each) => each.join(''));

test('whatever a child prints before a reply, the reply arrives whole', async () => {
  const printer = `require('readline').createInterface({ input: process.stdin })
    .on('line', (line) => process.stdout.write(Buffer.from(JSON.parse(line).params.print, 'base64')))`;
  const target = { command: process.execPath, args: ['-e', printer] };
  const link = new StdioLink(target, new Upstream(target, {}));
  await link.start();
  onTestFinished(() => link.close());
  const noise = spliced(
    '{',
    '}',
    '"',
    '\n',
    '\r',
    '\uFEFF',
    '{"id":',
    '{"result":1}',
    '[',
    '\x1b[0m',
    '"jsonrpc":',
  );
  await fc.assert(
    fc.asyncProperty(noise, fc.jsonValue({ maxDepth: 3 }), async (before, value) => {
      const reply = JSON.stringify({ jsonrpc: '2.0', id: 'reply', result: { value } });
      const heard = [];
      await new Promise((resolve) => {
        link.onmessage = (message) => ('method' in message ? resolve(undefined) : heard.push(message));
        const print = Buffer.from(`${before}${reply}\r\n{"jsonrpc":"2.0","method":"end"}\n`).toString(
          'base64',
        );
        void link.send({ jsonrpc: '2.0', method: 'print', params: { print } });
      });
      expect(heard).toEqual([JSON.parse(reply)]);
    }),
    SETTINGS,
  );
});

test('any names of an upstream become legal and distinct, and each leads back to its tool', async () => {
  const name = fc.oneof(text, spliced('a', 'A', '.', '_', '-', '搜索', 'é', 'x'.repeat(30), '__proto__'));
  await fc.assert(
    fc.asyncProperty(fc.uniqueArray(name, { maxLength: 12 }), name, async (names, prefix) => {
      const info = { name: 'odd', version: '1', thirdParty: true };
      const tools = names.map((each) => ({ name: each, inputSchema: { type: 'object' } }));
      const service = {
        info,
        handle: async ({ params }) => ({
          kind: 'done',
          result: { tools, content: [{ type: 'text', text: params.name }] },
        }),
        locate: () => ({ server: info }),
        watch: (filter, signal) => new ChangeHub().watch(filter, signal),
        async close() {},
      };
      const joined = gateway({ odd: { service, prefix } });
      const listed = (await listAll(joined, 'tools/list')).map((tool) => tool.name);
      expect(listed.filter(isLegalName)).toHaveLength(names.length);
      for (const [index, each] of listed.entries()) {
        const outcome = await joined.handle(createCall('tools/call', { name: each }));
        expect(outcome).toMatchObject({ result: { content: [{ text: names[index] }] } });
      }
      await joined.close();
    }),
    SETTINGS,
  );
});

test('a search takes any definitions and any query, and finds a tool by its name', async () => {
  const words = spliced('readFile', '删除文件', ' ', 'HTTPServer', 'constructor', 'ファイル', '42');
  const definition = fc.record({
    description: words,
    inputSchema: fc.dictionary(
      fc.constantFrom('properties', 'items', 'enum', 'anyOf'),
      fc.jsonValue({ maxDepth: 2 }),
    ),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(definition, { minLength: 1, maxLength: 6 }), words, async (given, query) => {
      const search = await rank(given.map((each, index) => ({ ...each, name: `tool_${index}` })));
      const found = search(query, 3);
      expect(found).toEqual([...new Set(found)].filter((position) => position in given).slice(0, 3));
      expect(search(`TOOL_${given.length - 1}`, 1)).toEqual([given.length - 1]);
    }),
    SETTINGS,
  );
});

test("a store's address is read or refused without showing its password", () => {
  const marks = spliced('@', '/', '?', '#', ':', '%', '%40', ' ', '\\', '5432', '=');
  fc.assert(
    fc.property(marks, marks, (before, after) => {
      let shown: string | undefined;
      try {
        shown = postgresAddress(`postgres://app:${before}hunter2${after}@127.0.0.1/shop`)?.shown;
      } catch (error) {
        expect(error).toBeInstanceOf(UsageError);
        shown = error.explanation;
      }
      expect(shown).not.toMatch(/hunter2/);
    }),
    SETTINGS,
  );
});

test('any entry is read or refused with a reason', () => {
  const url = spliced('http://', 'https://', 'user:', '%', '@', '127.0.0.1', '/', '?key=', '[', ':');
  const word = spliced('--root', '=', '~', '/', ',', ':', '\0');
  const entry = fc.oneof(
    fc.record({ url, headers: fc.dictionary(text, text, { maxKeys: 1 }) }),
    fc.record({
      command: word,
      args: fc.array(word, { maxLength: 4 }),
      env: fc.dictionary(word, word, { maxKeys: 2 }),
    }),
  );
  fc.assert(
    fc.property(entry, (given) => {
      try {
        const { target, name } = new Upstream(readTarget(given), {});
        expect([typeof name, typeof namesFolders(target)]).toEqual(['string', 'boolean']);
      } catch (error) {
        expect(error).toBeInstanceOf(UsageError);
      }
    }),
    SETTINGS,
  );
});
