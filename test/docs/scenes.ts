import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { createStore, server, tool, z } from 'mcpwright';
import { pendingApprovals } from 'mcpwright/guards';
import { api, todo } from 'mcpwright/servers';
import { connect, textOf } from 'mcpwright/testing';
import { expect, onTestFinished } from 'vitest';
import { KEY } from '../agent/model-server.ts';
import { startInTerminal } from '../cli/terminal.ts';
import { loopback } from '../servers/loopback.ts';
import { open, openTool } from '../support/connect.ts';
import { fromRoot } from '../support/files.ts';
import { lacksPostgres, startPostgres } from '../support/postgres.ts';
import type { Stage } from './stage.ts';

export type Swap = [from: string | RegExp, to: string];

/** What one page takes for granted. */
export interface Scene {
  isMissingProgram?: () => boolean;
  /** A page whose blocks this one repeats. Those are run only there. */
  translates?: string;
  files?: Record<string, string>;
  /** The name under which the commands know the page's first config, or its `js` block. */
  saves?: Record<string, string>;
  /** Put before each TypeScript block, for names that the page leaves to the reader. */
  prelude?: string;
  /** Gives real values for the page's placeholders. */
  prepare?: (stage: Stage) => Promise<Swap[]> | Swap[];
  /** The commands that are meant to fail, by a part of their text. */
  exitCodes?: Record<string, number>;
  /** The commands that need a terminal. Each of their questions is answered with a yes. */
  onTerminal?: RegExp;
  /** The real text for each block of output that stands alone, by a part of that block. */
  outputs?: Record<string, (stage: Stage, shown: string) => Promise<string>>;
  /** Puts a block that is no config, command or program to use, by a part of that block. */
  uses?: Record<string, (stage: Stage, code: string) => Promise<void>>;
  /** Checks what the page's commands should have brought about. */
  after?: (stage: Stage) => Promise<void> | void;
}

const STOCK = '{ "mcpServers": { "stock": { "module": "./stock.ts" } } }';
const SOME_SERVER = '{ "mcpServers": { "some": { "command": "npx", "args": ["-y", "some-server"] } } }';
const DESKTOP = `${process.platform === 'darwin' ? 'Library/Application Support' : '.config'}/Claude/claude_desktop_config.json`;
const LIBRARY_SERVER = `import { serve } from 'mcpwright';
import { time } from 'mcpwright/servers';
await serve(time());`;

/** Calls a tool in this process, on the stage's store. */
async function callOnStore({ env }: Stage, makeService, name: string, calls: object[]) {
  const store = createStore({ location: join(env.MCPWRIGHT_HOME, 'store.db') });
  const client = await connect(makeService(store), { store });
  for (const given of calls) await client.callTool({ name, arguments: { ...given } });
  const pending = await pendingApprovals(store);
  await client.close();
  await store.close();
  return pending;
}

const addTodo = (stage: Stage) =>
  callOnStore(stage, (store) => todo({ store }), 'create_todo', [{ title: 'Tea' }]);

/** Leaves three calls refused, and waiting for approval. */
function askToDelete(stage: Stage) {
  const input = z.object({ path: z.string() });
  const delete_file = tool({ description: 'Delete.', effect: 'destroy', input, run: () => 'Gone.' });
  const calls = ['a', 'b', 'c'].map((path) => ({ path }));
  return callOnStore(stage, () => server({ name: 'files', tools: { delete_file } }), 'delete_file', calls);
}

function copyReference(stage: Stage): Swap[] {
  for (const file of ['docs/reference.json', 'docs/reference.md'])
    cpSync(fromRoot(file), join(stage.cwd, file));
  return [];
}

export const SCENES: Record<string, Scene> = {
  'README.zh-CN.md': { translates: 'README.md' },
  'CONTRIBUTING.md': { prelude: "import type { Host } from './src/hosts/hosts.ts';", prepare: copyReference },
  'docs/agent.md': { files: { 'mcp.json': STOCK }, prepare: () => [['=…', `=${KEY}`]] },
  'docs/api.md': {
    uses: {
      async base64(stage, code) {
        const { url, received } = await loopback(() => ({}));
        const content = { 'image/png': { schema: { type: 'string', format: 'binary' } } };
        const paths = { '/photo': { put: { operationId: 'upload', requestBody: { content } } } };
        const openapi = stage.write('photos.json', JSON.stringify({ openapi: '3.0.3', paths }));
        const client = await open(await api({ openapi, baseUrl: url }));
        await client.callTool({ name: 'upload', arguments: { body: JSON.parse(code) } });
        expect(received).toMatchObject([{ body: expect.stringContaining('PNG') }]);
      },
    },
  },
  'docs/audit.md': { prepare: (stage) => askToDelete(stage).then(() => []) },
  'docs/authoring.md': {
    outputs: {
      async 'mcp> '({ cwd, env }, shown) {
        const terminal = startInTerminal(['dev', 'src/server.ts'], { cwd, env });
        const [typed] = shown.replace('mcp> ', '').split('\n');
        await terminal.answer('mcp> ', typed);
        await terminal.waitFor('\n');
        await terminal.answer('mcp> ', 'exit');
        await terminal.exited;
        const lines = terminal.screen().split(/[\r\n]+/);
        const at = lines.findLastIndex((line) => line.endsWith(typed));
        return lines.slice(at, at + 2).join('\n');
      },
      async 'mcpwright:start'(stage) {
        stage.write('page.md', '');
        await stage.run('mcpwright docs src/server.ts --file page.md');
        return String(
          stage
            .read('page.md')
            .match(/^<!-- mcpwright:.*/gm)
            ?.join('\n'),
        );
      },
    },
  },
  'docs/cli.md': {
    prepare(stage) {
      const logo = "{ uri: 'shop://logo', description: 'The logo.', read: () => Uint8Array.of(137, 80) }";
      const source = stage.read('stock.ts').replace('server,', 'resource, server,');
      stage.write('stock.ts', source.replace('tools:', `resources: { logo: resource(${logo}) }, tools:`));
      return [];
    },
  },
  'docs/config.md': {
    outputs: {
      comand(stage) {
        stage.write('mcp.json', '{\n  "mcpServers": {\n    "a": { "comand": "node" }\n  }\n}');
        return stage.run('mcpwright list mcp.json', { code: 2 });
      },
    },
  },
  'docs/console.md': { onTerminal: /console --/ },
  'docs/database.md': {
    saves: { jsonc: 'mcpwright.json' },
    prepare({ cwd }) {
      const database = new DatabaseSync(join(cwd, 'shop.db'));
      database.exec("create table users (id integer, name text); insert into users values (1, 'Test')");
      database.close();
      return [];
    },
  },
  'docs/deploy.md': {
    isMissingProgram: lacksPostgres,
    saves: { jsonc: 'mcpwright.json' },
    async prepare(stage) {
      const postgres = await startPostgres();
      onTestFinished(postgres.stop);
      await addTodo(stage);
      return [
        [/postgres:\/\/mcpwright:PASSWORD@\S+/, postgres.url()],
        [/postgres:\/\/mcpwright@\S+/, `'${postgres.url()}?schema=moved'`],
        ['=…', `=${KEY}`],
      ];
    },
  },
  'docs/gateway.md': { saves: { jsonc: 'mcp.json' } },
  'docs/guards.md': {
    prelude: "import service from './stock.ts';",
    onTerminal: /approve( [\da-f]{10}.*)?$/,
    async prepare(stage) {
      const [first, second] = await askToDelete(stage);
      return [
        ['3f9a1c07be --always', `${second.id} --always`],
        ['3f9a1c07be', first.id],
      ];
    },
  },
  'docs/hosts.md': {
    prepare(stage) {
      stage.write('src/server.ts', stage.read('stock.ts'));
      stage.write(join(stage.env.HOME, DESKTOP), SOME_SERVER);
      stage.env.API_KEY = KEY;
      return [];
    },
  },
  'docs/output-cap.md': {
    prepare: () => [[/(?<="cursor":")r[\da-f]+|\d+(?= pages)/g, '…']],
    outputs: {
      async Truncated() {
        const { call } = await openTool({ run: () => 'some more text\n'.repeat(14_000) });
        return String(/^\[Truncated.*/m.exec(textOf(await call())));
      },
    },
  },
  'docs/redaction.md': {
    prepare: () => [[/#0000/g, '#…']],
    outputs: {
      async '[masked'() {
        const text = `DATABASE_URL=postgres://app:s3cr3t-pw@db/shop\nGITHUB_TOKEN=ghp_${'a1B2'.repeat(9)}\n张伟 13812345678`;
        const { call } = await openTool(
          { run: () => text },
          { guards: { policy: { maskPersonalData: true } } },
        );
        return textOf(await call());
      },
    },
  },
  'docs/reference.md': { prepare: copyReference },
  'docs/serving.md': {
    prepare({ env }) {
      env.MCPWRIGHT_API_KEY = KEY;
      return [['curl ', 'curl --silent --fail ']];
    },
  },
  'docs/telemetry.md': {
    saves: { js: 'otel.mjs' },
    after: ({ collector }) => expect(collector.received.map(({ path }) => path)).toContain('/v1/traces'),
  },
  'docs/todo.md': { files: { 'todo.txt': '(A) Buy tea +shop due:2027-01-31\n' } },
  'docs/troubleshooting.md': {
    files: {
      'mcp.json': STOCK,
      'build/index.js': LIBRARY_SERVER,
      'build/package.json': '{ "type": "module" }',
    },
    prepare(stage) {
      const entry = { command: process.execPath, args: [fromRoot('test/docs/some-server.mjs')] };
      stage.write(join(stage.env.HOME, DESKTOP), JSON.stringify({ mcpServers: { some: entry } }));
      // The stage's dist is a link to mcpwright's own.
      return [['node dist/index.js', 'node build/index.js']];
    },
  },
  'docs/writing-tools.md': { exitCodes: { 'number=1001': 1, 'status=sent': 2 } },
  'examples/tickets/README.md': { onTerminal: /delete_ticket/ },
};
