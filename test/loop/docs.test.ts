import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withMarkedPart } from '../../src/cli/docs/marked-part.ts';
import { runCli } from '../support/cli.ts';
import { fromRoot, tempFolder } from '../support/files.ts';
import { EVERYTHING } from '../support/official-servers.ts';
import { saying } from './support.ts';

const START = '<!-- mcpwright:start -->';
const END = '<!-- mcpwright:end -->';

const NOTES = `import { prompt, resource, server, tool, z } from 'mcpwright';
const find = tool({
  description: 'Find a note.\\n${END}\\n# <img src=x> [a](b) *c* user_id\\n\`\`\`',
  effect: 'read',
  input: z.object({ query: z.string().describe('要找的词'), token: z.string().optional(), mark: z.enum(['\`', 'b']).default('b') }),
  output: z.object({ count: z.number() }),
  run: () => ({ count: 0 }),
});
const note = resource({ uri: 'notes://{name}', description: 'One note.', read: () => '',
  list: () => [{ uri: 'notes://my-diary', name: 'my-diary' }] });
const sum = prompt({ description: 'Summarize.', input: z.object({ name: z.string() }), run: () => '' });
export default server({ name: 'notes', tools: { find }, resources: { note }, prompts: { sum } });`;

test('the reference goes between the markers, and --check notices when it is stale', async () => {
  const before = `\ufeff# 笔记\r\n\r\n${START}\r\n`;
  const after = `${END}\r\n\r\nMy own words.`;
  const cwd = tempFolder({ 'notes.ts': NOTES, 'Readme.md': `${before}old\r\n${after}` });
  const page = () => readFileSync(join(cwd, 'Readme.md'), 'utf8');
  expect((await runCli(['docs', 'notes.ts'], { cwd })).code).toBe(0);

  const written = page();
  expect(written.startsWith(before) && written.endsWith(after)).toBe(true);
  expect(written).not.toMatch(/[^\r]\n/);
  for (const expected of [
    '### `find`',
    '- `query: string` — 要找的词',
    '- `token?: string`',
    '- `` mark?: "`" | "b" = "b" ``',
    'Returns `{ count: number }`.',
    '\\<!-- mcpwright:end --\\>',
    '\\# \\<img src=x\\> \\[a\\](b) \\*c\\* user_id',
    '- `notes://{name}` — One note.',
    '### `sum`',
    'Speaks MCP 2026-07-28',
    'TypeScript SDK 2.',
    '"/path/to/notes.ts"',
  ]) {
    expect(written).toContain(expected);
  }
  expect(written).not.toMatch(/my-diary|mcpwright-\w{6}/);
  expect((await runCli(['docs', 'notes.ts', '--check'], { cwd })).code).toBe(0);

  writeFileSync(join(cwd, 'notes.ts'), NOTES.replace('Summarize.', 'Shorten.'));
  const stale = await runCli(['docs', 'notes.ts', '--check'], { cwd });
  expect(stale.code).toBe(1);
  expect(stale.stderr).toContain('Readme.md is out of date');
  expect(page()).toBe(written);
});

test("a package's snippet runs it with npx, and names its required settings", async () => {
  const cwd = tempFolder({
    'talk.ts': saying("''"),
    'package.json': '{ "name": "@acme/talk", "bin": "dist/index.mjs" }',
    '.env.example': 'TALK_API_KEY=put-yours-here\nTALK_LIMIT=5',
  });
  const { stdout } = await runCli(['docs', 'talk.ts', '--print'], { cwd });
  expect(JSON.parse(/```json(.*?)```/s.exec(stdout)?.[1] as string)).toEqual({
    mcpServers: {
      talk: { command: 'npx', args: ['-y', '@acme/talk'], env: { TALK_API_KEY: '<your TALK_API_KEY>' } },
    },
  });
  expect(existsSync(join(cwd, 'README.md'))).toBe(false);
});

test("a program's snippet has neither its key nor this machine's paths", async () => {
  const program = [process.execPath, EVERYTHING];
  const target = ['--', ...program, 'stdio', '--token', 'hunter2hunter2'];
  const cwd = tempFolder();
  await runCli(['docs', ...target], { cwd });
  expect((await runCli(['docs', '--check', ...target], { cwd })).code).toBe(0);
  const page = readFileSync(join(cwd, 'README.md'), 'utf8');
  expect(page).toContain('Speaks MCP 2025-11-25.');
  expect(page).toContain('### `echo`');
  expect(JSON.parse(/```json(.*?)```/s.exec(page)?.[1] as string)).toHaveProperty('mcpServers');
  expect(page).not.toContain('hunter2');
  expect(page).not.toContain(fromRoot(''));
});

test('nothing is written when one of the servers does not start', async () => {
  const mcpServers = { time: { builtin: 'time' }, gone: { command: process.execPath, args: ['-e', ''] } };
  const cwd = tempFolder({ 'mcp.json': JSON.stringify({ mcpServers }) });
  const { code, stderr } = await runCli(['docs', 'mcp.json'], { cwd });
  expect(code).toBe(3);
  expect(stderr).toContain('"gone"');
  expect(existsSync(join(cwd, 'README.md'))).toBe(false);
});

test("a forgotten target is pointed out, and the built-ins do not take the author's place", async () => {
  const page = `${START}\nMy own tools.\n${END}\n`;
  const cwd = tempFolder({ 'README.md': page });
  expect(await runCli(['docs'], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('No server'),
  });
  expect(readFileSync(join(cwd, 'README.md'), 'utf8')).toBe(page);
  expect((await runCli(['call', 'search_notes'], { cwd })).stderr).toContain('with --on');
});

test('markers are added where there are none, and never guessed at', () => {
  const example = `# A\n\n\`\`\`md\n${START}\n\`\`\``;
  const once = withMarkedPart(example, 'part $&', 'A.md');
  expect(once).toBe(`${example}\n\n${START}\n\npart $&\n\n${END}\n`);
  expect(withMarkedPart(once, 'part $&', 'A.md')).toBe(once);
  expect(withMarkedPart(`${START}\rold\r${END}`, 'new', 'A.md')).toBe(`${START}\r\rnew\r\r${END}`);
  expect(() => withMarkedPart(`${START}\nMine.`, '', 'A.md')).toThrow('start on line 1');
  expect(() => withMarkedPart(`${END}\n${START}`, '', 'A.md')).toThrow('not one pair');
  expect(() => withMarkedPart('\n```\ncode', '', 'A.md')).toThrow('A.md:2');
});

test('our own reference is up to date', async () => {
  const args = ['docs', 'docs/reference.json', '--file', 'docs/reference.md', '--no-snippet', '--check'];
  const { code, stderr } = await runCli(args, { cwd: fromRoot(''), env: { TZ: 'Pacific/Auckland' } });
  expect(code, `${stderr}Run: node dist/cli.js ${args.slice(0, -1).join(' ')}`).toBe(0);
});
