import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { CLI, runCli, startCli } from '../support/cli.ts';
import { tempFolder } from '../support/files.ts';
import { shopFolder } from './shop.ts';

const onShop = (args, { cwd = shopFolder(), input = undefined } = {}) =>
  runCli([...args, '--on', 'shop.ts'], { cwd, input });
const inShell = (line, cwd) =>
  execFileSync('sh', ['-c', `mcpwright() { "$NODE" "$CLI" "$@"; }; ${line}`], {
    cwd,
    env: { ...process.env, NODE: process.execPath, CLI },
    encoding: 'utf8',
    stdio: 'pipe',
  });

describe('someone new to the command line', () => {
  it('gets help with examples, and the version', async () => {
    expect(await runCli([])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('mcpwright serve stock.ts'),
    });
    expect((await runCli(['help', 'call'])).stdout).toMatch(/--on <target>[\s\S]*A target is[\s\S]*Examples/);
    expect((await runCli(['--version'])).stdout).toBe(`${manifest.version}\n`);
  });

  it.each([
    [['lsit'], 'Did you mean "list"?'],
    [['list', '--jsno'], 'Did you mean --json?'],
    [['call'], "missing required argument 'tool'"],
    [['call', '--', 'node', 'server.js'], "missing required argument 'tool'"],
    [['list', 'wether'], 'Did you mean "weather"?'],
  ])('is told what is wrong with %j, without a stack', async (args, message) => {
    const { code, stdout, stderr } = await runCli(args);
    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
    expect(stderr).toContain(message);
    expect(stderr).not.toMatch(/\n\s+at /);
  });
});

describe('list', () => {
  it('shows signatures, effects, resources and prompts', async () => {
    const { code, stdout } = await runCli(['list', 'shop.ts'], { cwd: shopFolder() });
    expect(code).toBe(0);
    expect(stdout).toContain('check_stock(product: string)  [read]');
    expect(stdout).toContain('address?: { city: string, floor: integer }');
    expect(stdout).toContain('clear_shelf(requestId?: string)  [destroy]');
    expect(stdout).toContain('Says \\u001b[2Jnothing\\u202e good.');
    expect(stdout).toMatch(/shop:\/\/logo[\s\S]*shop:\/\/products\/\{name\}[\s\S]*advise\(taste, budget\?\)/);
  });

  it("does not let a workspace's files scroll its tools away", async () => {
    const cwd = tempFolder(
      Object.fromEntries(Array.from({ length: 50 }, (_, index) => [`n${index}.txt`, ''])),
    );
    const { stdout } = await runCli(['list', 'workspace'], { cwd });
    expect(stdout).toMatch(/Resources \(5\d\)[\s\S]*… and 3\d more; --json shows all/);
    expect(stdout.match(/n\d+\.txt/g).length).toBeLessThanOrEqual(20);
  });

  it.skipIf(process.platform === 'win32')('ends with an example that runs when pasted', async () => {
    const cwd = shopFolder({ "Bob's shop.ts": "export { default } from './shop.ts';" });
    const { stdout } = await runCli(['list', "Bob's shop.ts"], { cwd, env: { npm_command: 'exec' } });
    expect(stdout).not.toContain('npx');
    expect(inShell(stdout.trim().split('\n').at(-1), cwd)).toBe('{"units":12}\n');
  });

  it("prints JSON that a module's console.log does not spoil", async () => {
    const { stdout, stderr } = await runCli(['list', 'shop.ts', '--json'], { cwd: shopFolder() });
    expect(JSON.parse(stdout).tools[0]).toMatchObject({
      name: 'check_stock',
      inputSchema: { type: 'object' },
    });
    expect(stderr).toContain('noise while loading');
  });
});

describe('call', () => {
  it("reads key=value by the tool's schema", async () => {
    const pairs = [
      'text=007',
      'count=7',
      'gift=true',
      'tags=茶',
      'tags=a,b',
      'address.city=北京',
      'address.floor=3',
    ];
    const { code, stdout } = await onShop(['call', 'echo', ...pairs, '--json']);
    expect(code).toBe(0);
    expect(JSON.parse(stdout).structuredContent).toEqual({
      text: '007',
      count: 7,
      gift: true,
      tags: ['茶', 'a,b'],
      address: { city: '北京', floor: 3 },
    });
  });

  it('takes JSON from stdin, as Windows saves it', async () => {
    const { stdout } = await onShop(['call', 'echo', '-'], { input: '\ufeff{"count": 2}\r\n' });
    expect(stdout).toBe('{"count":2}\n');
  });

  it('exits with 1 when the tool fails, and 2 with the signature when it was called wrongly', async () => {
    const failed = await onShop(['call', 'check_stock', 'product=coffee']);
    expect(failed).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('Try green tea.') });
    const wrong = await onShop(['call', 'check_stock']);
    expect(wrong).toMatchObject({ code: 2, stderr: expect.stringContaining('check_stock(product: string)') });
  });

  it('suggests a mistyped tool and never runs it', async () => {
    const cwd = shopFolder();
    const { code, stderr } = await onShop(['call', 'clear_shelv', '--yes'], { cwd });
    expect(code).toBe(2);
    expect(stderr).toContain('Did you mean "clear_shelf"?');
    expect(existsSync(join(cwd, 'cleared'))).toBe(false);
  });

  it('destroys in a script only with --yes, and leaves both tries in the audit log', async () => {
    const cwd = shopFolder();
    const refused = await onShop(['call', 'clear_shelf'], { cwd, input: 'y\n' });
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('--yes') });
    expect(existsSync(join(cwd, 'cleared'))).toBe(false);
    expect(await onShop(['call', 'clear_shelf', '--yes'], { cwd })).toMatchObject({
      code: 0,
      stdout: 'Cleared.\n',
    });
    const { stdout } = await runCli(['audit', '--json']);
    expect(stdout.split('\n').filter((line) => line.includes('"clear_shelf"'))).toHaveLength(2);
  });

  it('passes a requestId to the guards', async () => {
    const cwd = shopFolder();
    await onShop(['call', 'echo', 'count=1', 'requestId=42'], { cwd });
    expect((await onShop(['call', 'echo', 'count=1', 'requestId=42'], { cwd })).stdout).toContain('Replay');
  });

  it('fails at once when a tool has a question and nobody is there', async () => {
    expect(await onShop(['call', 'order'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('terminal'),
    });
  });

  it.skipIf(process.platform === 'win32')('cancels the call on SIGINT', async () => {
    const cwd = shopFolder();
    const { child, output, exited } = startCli(['call', 'brew', '--on', 'shop.ts'], { cwd });
    await expect.poll(() => output.stderr).toContain('brewing');
    child.kill('SIGINT');
    expect(await exited).toBe(130);
    expect(existsSync(join(cwd, 'stopped'))).toBe(true);
  });

  it('writes a long result whole and exact into a pipe, and minds no reader leaving', async () => {
    const config = { mcpServers: { shop: { module: 'shop.ts' } }, policy: { maxOutputTokens: false } };
    const cwd = shopFolder({ 'big.json': JSON.stringify(config) });
    const args = ['call', 'shop_shout', 'lines=100000', '--on', 'big.json'];
    const { stdout } = await runCli(args, { cwd });
    expect(stdout === '\u001b]0;title\u0007 \u202eevil\n'.repeat(100_000)).toBe(true);

    const { child, output, exited } = startCli(args, { cwd });
    child.stdout.once('data', () => child.stdout.destroy());
    expect(await exited).toBe(0);
    expect(output.stderr).not.toContain('EPIPE');
  });
});

describe('read and prompt', () => {
  it('reads a template', async () => {
    expect((await onShop(['read', 'shop://products/tea'])).stdout).toBe('About tea.\n');
  });

  it.skipIf(process.platform === 'win32')('saves a binary resource byte for byte', () => {
    const cwd = shopFolder();
    inShell('mcpwright read shop://logo --on shop.ts > logo.png', cwd);
    expect(readFileSync(join(cwd, 'logo.png')).toString('hex')).toBe('89504e471b00ff');
  });

  it('fills in a prompt, and names a missing argument', async () => {
    const filled = await onShop(['prompt', 'advise', 'taste=sweet', '{"budget": 5}']);
    expect(filled.stdout).toBe('Suggest something sweet for 5.\n');
    expect(await onShop(['prompt', 'advise'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('taste='),
    });
  });
});
