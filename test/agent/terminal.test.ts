import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { shopFolder } from '../cli/shop.ts';
import { lacksTerminal, startInTerminal } from '../cli/terminal.ts';
import { chatWith, deferred } from './support.ts';

async function startChat(provider, script) {
  const cwd = shopFolder();
  const { args, env, requests } = await chatWith(provider, script);
  const terminal = startInTerminal([...args, '--on', 'shop.ts'], { cwd, env });
  return { terminal, requests, has: (file) => existsSync(join(cwd, file)) };
}

describe.skipIf(lacksTerminal())('a person in a chat', () => {
  it('declines a call, interrupts a question, and then approves', async () => {
    const clear = { calls: [['clear_shelf']] };
    const { terminal, requests, has } = await startChat('anthropic', [
      clear,
      { text: 'Left alone.' },
      clear,
      clear,
      { text: 'All gone.' },
    ]);
    await terminal.answer('> ', 'Tidy up.');
    await terminal.answer('Go ahead? [y/N]', 'n');
    await terminal.waitFor('Left alone.');
    await terminal.answer('> ', 'Do it.');
    await terminal.waitFor('Go ahead? [y/N]');
    terminal.press('\x03');
    await terminal.waitFor('Cancelled.');
    expect([requests[1].results[0].text, has('cleared')]).toEqual([
      expect.stringContaining('declined'),
      false,
    ]);

    await terminal.answer('> ', 'Really.');
    await terminal.answer('Go ahead? [y/N]', 'y');
    await terminal.answer('Always allow this tool', '');
    await terminal.waitFor('All gone.');
    await terminal.answer('> ', '/exit');
    expect([await terminal.exited, has('cleared')]).toEqual([0, true]);
  });

  it('sees text as it comes, cancels a call with Ctrl-C, and chats on', async () => {
    const seen = deferred();
    const { terminal, requests, has } = await startChat('openai', [
      { text: '先烧水\u001b[2J', afterText: seen.promise, calls: [['brew']] },
      { status: 400 },
      { text: 'Still here.' },
    ]);
    await terminal.answer('> ', '泡茶');
    await terminal.waitFor('先烧水\\u001b[2J');
    seen.resolve();
    await terminal.waitFor('brewing');
    terminal.press('\x03');
    await terminal.waitFor('Cancelled.');
    expect(has('stopped')).toBe(true);

    await terminal.answer('> ', 'Hello?');
    await terminal.waitFor('error: The openai API');
    await terminal.answer('> ', 'Hello again?');
    await terminal.waitFor('Still here.');
    expect(requests[2].results[0].text).toContain('cancelled');
    await terminal.waitFor('> ');
    terminal.press('\x04');
    expect(await terminal.exited).toBe(0);
  });

  it('pastes several lines, recalls a line, completes a prompt and leaves with Ctrl-C twice', async () => {
    const { terminal, requests } = await startChat('openai', (_, index) => ({ text: `Answer ${index}.` }));
    await terminal.answer('> ', 'one\rtwo\rthree');
    await terminal.waitFor('Answer 0.');
    await terminal.answer('> ', '\u001b[A');
    await terminal.waitFor('Answer 1.');
    await terminal.answer('> ', '/advise');
    await terminal.waitFor('Add taste=');
    await terminal.answer('> ', '/tools');
    await terminal.waitFor('Throw everything away.');
    await terminal.waitFor('> ');
    terminal.press('/adv');
    await terminal.waitFor('/adv');
    terminal.press('\t');
    await terminal.answer('ise', ' sweet');
    await terminal.waitFor('Answer 2.');
    const sent = requests.map(({ body }) => body.messages.at(-1).content);
    expect(sent).toEqual(['one\ntwo\nthree', 'three', 'Suggest something sweet for any price.']);

    await terminal.waitFor('> ');
    terminal.press('\x03');
    await terminal.waitFor('Ctrl-C again');
    terminal.press('\x03');
    expect(await terminal.exited).toBe(0);
  });
});
