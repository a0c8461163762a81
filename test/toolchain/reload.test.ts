import { existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { describe, expect, it, onTestFinished } from 'vitest';
import { lacksTerminal, startInTerminal } from '../cli/terminal.ts';
import { CLI } from '../support/cli.ts';
import { tempFolder } from '../support/files.ts';

const COUNTER = `
import { writeFileSync } from 'node:fs';
import { server, tool } from 'mcpwright';
let count = 0;
export default server({
  name: 'counter',
  tools: {
    count: tool({ description: 'Count.', effect: 'destroy', run: () => String(++count) }),
    word: tool({ description: 'Say WORD.', effect: 'read', run: () => String(process.env.WORD) }),
  },
  close: () => writeFileSync('closed', ''),
});`;
const counter = { module: 'counter.ts', trust: true };

function project(mcpServers) {
  const cwd = tempFolder({ 'counter.ts': COUNTER });
  // As editors save.
  function save(config) {
    writeFileSync(join(cwd, 'draft'), typeof config === 'string' ? config : JSON.stringify(config));
    renameSync(join(cwd, 'draft'), join(cwd, 'mcpwright.json'));
  }
  save({ mcpServers });
  return { cwd, save };
}

async function host(cwd, targets) {
  const args = [CLI, 'serve', ...targets];
  const transport = new StdioClientTransport({
    command: process.execPath,
    args,
    cwd,
    env: process.env,
    stderr: 'pipe',
  });
  const seen = { log: '', changes: 0 };
  transport.stderr.on('data', (text) => {
    seen.log += text;
  });
  const client = new Client({ name: 'host', version: '1' });
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => void seen.changes++);
  await client.connect(transport);
  onTestFinished(() => client.close());
  return {
    seen,
    names: async () => (await client.listTools()).tools.map((tool) => tool.name),
    call: async (name) => (await client.callTool({ name })).content[0].text,
  };
}

describe('editing the config of a running server', () => {
  it('adds and removes servers, tells the host, and keeps the others running', async () => {
    const { cwd, save } = project({ a: counter });
    const { seen, names, call } = await host(cwd, ['mcpwright.json']);
    expect(await call('a_count')).toBe('1');

    save({ mcpServers: { a: { ...counter, prefix: 'new' }, b: counter } });
    await expect.poll(() => seen.changes).toBeGreaterThan(0);
    expect(await names()).toEqual(expect.arrayContaining(['new_count', 'b_count']));
    expect([await call('new_count'), await call('b_count')]).toEqual(['2', '1']);
    expect(existsSync(join(cwd, 'closed'))).toBe(false);

    save({ mcpServers: { a: counter } });
    await expect.poll(() => existsSync(join(cwd, 'closed'))).toBe(true);
    expect(await names()).not.toContain('b_count');
  });

  it('applies a change of policy and of .env', async () => {
    const { cwd, save } = project({ a: counter });
    const { call } = await host(cwd, ['mcpwright.json']);
    save({ mcpServers: { a: { module: 'counter.ts' } } });
    await expect.poll(() => call('a_count')).toContain('mcpwright approve');
    for (const word of ['one', 'two']) {
      writeFileSync(join(cwd, '.env'), `WORD=${word}`);
      await expect.poll(() => call('a_word')).toBe(word);
    }
  });

  it('keeps the running config through a broken edit, and takes the repair', async () => {
    const { cwd, save } = project({ a: counter });
    const { seen, names, call } = await host(cwd, ['mcpwright.json']);
    await names();
    writeFileSync(join(cwd, 'bad.ts'), 'const = 1');
    for (const [config, logged] of [
      ['{ "mcpServers": {', 'never closed'],
      [{ mcpServers: { b: { module: 'bad.ts' } } }, 'does not compile'],
      [{ mcpServers: { a: counter, b: { ...counter, prefix: 'a' } } }, 'both have'],
    ]) {
      save(config);
      await expect.poll(() => seen.log).toContain(logged);
    }
    rmSync(join(cwd, 'mcpwright.json'));
    await expect.poll(() => seen.log).toContain('no built-in server or file');
    expect(await call('a_count')).toBe('1');

    save({ mcpServers: { c: counter } });
    await expect.poll(names).toContain('c_count');
  });

  it.skipIf(lacksTerminal())('waits for agreement when the config was found', async () => {
    const { cwd, save } = project({ a: counter });
    async function agree() {
      const terminal = startInTerminal(['list'], { cwd });
      await terminal.answer('[y/N] ', 'y');
      await terminal.exited;
    }
    await agree();
    const { seen, names } = await host(cwd, []);
    save({ mcpServers: { b: counter } });
    await expect.poll(() => seen.log).toContain('has changed since you agreed');
    expect(await names()).toContain('a_count');
    await agree();
    await expect.poll(names).toContain('b_count');
  });
});
