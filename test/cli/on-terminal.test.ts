import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { shopFolder } from './shop.ts';
import { lacksTerminal, startInTerminal } from './terminal.ts';

const onShop = (args, cwd = shopFolder()) => startInTerminal([...args, '--on', 'shop.ts'], { cwd });

describe.skipIf(lacksTerminal())('a person at a terminal', () => {
  it('fills in a form, is asked again after a slip, and is sent to a page', async () => {
    const terminal = onShop(['call', 'order']);
    await terminal.answer('size: ', 'larg');
    await terminal.waitFor('Did you mean "large"?');
    await terminal.answer('size: ', '2');
    await terminal.answer('cups (Enter for 2): ', '0');
    await terminal.waitFor('At least 1.');
    await terminal.answer('cups (Enter for 2): ', '');
    await terminal.answer('note (optional): ', '少糖');
    await terminal.waitFor('https://pay.example.com/1');
    await terminal.answer('[y/N] ', 'y');
    expect(await terminal.exited).toBe(0);
    expect(terminal.screen()).toContain('{"size":"large","cups":2,"note":"少糖","paid":"accept"}');
  });

  it('leaves a form unanswered with Ctrl-D', async () => {
    const terminal = onShop(['call', 'order']);
    await terminal.waitFor('size: ');
    terminal.press('\x04');
    await terminal.waitFor('No order: cancel.');
  });

  it('approves a call only by saying yes', async () => {
    const cwd = shopFolder();
    const declining = onShop(['call', 'clear_shelf'], cwd);
    await declining.waitFor('clear_shelf');
    await declining.answer('[y/N] ', '');
    expect(await declining.exited).toBe(1);

    const interrupted = onShop(['call', 'clear_shelf'], cwd);
    await interrupted.waitFor('[y/N] ');
    interrupted.press('\x03');
    expect(await interrupted.exited).toBe(130);
    expect(existsSync(join(cwd, 'cleared'))).toBe(false);

    const approving = onShop(['call', 'clear_shelf'], cwd);
    await approving.answer('[y/N] ', 'y');
    await approving.answer('Always allow this tool [y/N]', '');
    expect(await approving.exited).toBe(0);
    expect(existsSync(join(cwd, 'cleared'))).toBe(true);
  });

  it('sees progress, and stops the work with Ctrl-C', async () => {
    const cwd = shopFolder();
    const terminal = onShop(['call', 'brew'], cwd);
    await terminal.waitFor('25% boiling');
    terminal.press('\x03');
    expect(await terminal.exited).toBe(130);
    expect(existsSync(join(cwd, 'stopped'))).toBe(true);
  });

  it("is safe from a tool's control characters and from bytes", async () => {
    const text = onShop(['call', 'shout']);
    const bytes = onShop(['read', 'shop://logo']);
    await Promise.all([text.exited, bytes.exited]);
    expect(text.raw()).toContain('\\u001b]0;title\\u0007 \\u202eevil');
    expect(bytes.raw()).toContain('[image/png, 7 bytes]');
    expect(bytes.raw()).not.toContain('\0');
  });

  it('sees colour, unless NO_COLOR is set', async () => {
    const cwd = shopFolder();
    const coloured = startInTerminal(['list', 'shop.ts'], { cwd });
    const plain = startInTerminal(['list', 'shop.ts'], {
      cwd,
      env: { NO_COLOR: '1', FORCE_COLOR: undefined },
    });
    await Promise.all([coloured.exited, plain.exited]);
    expect(coloured.raw()).toContain('\u001b[31m[destroy]');
    expect(plain.raw()).toContain('  [destroy]');
  });
});
