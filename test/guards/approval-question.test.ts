import { describe, expect, test } from 'vitest';
import { bank, call, open, person } from './bank.ts';

describe('what the person sees', () => {
  async function shown(account: string) {
    const { seen, onQuestion } = person();
    await call(await open(bank().service, { onQuestion }), 'close_account', { account });
    return seen[0] as string;
  }

  test('spells out what is invisible, and leaves Chinese readable', async () => {
    const text = await shown(`账户\u202e\u200b\u{e0041}\u3164\u009b\x1b[2K\nTool: x${' '.repeat(500)}y`);
    expect(text).toContain('账户\\u202e\\u200b\\udb40\\udc41\\u3164\\u009b\\u001b[2K\\nTool: x⟨500 spaces⟩y');
  });

  test('holds all of a long argument, and marks its end', async () => {
    const account = `${'x '.repeat(50_000)}; the part that matters`;
    const text = await shown(account);
    expect(text).toContain(account);
    expect(text).toMatch(/This is long[\s\S]*\nEnd of the call to close_account.*$/);
  });

  test('hides a bare token, but nothing that only poses as a secret', async () => {
    const token = `ghp_${'a1B2'.repeat(9)}`;
    const posing = 'https://me:x;reboot;9Qz@example.com';
    const text = await shown(`${token} ${posing}`);
    expect(text).not.toContain(token);
    expect(text).toContain(posing);
  });

  test('a call too large to review is refused', async () => {
    const client = await open(bank().service, person());
    expect((await call(client, 'close_account', { account: 'x '.repeat(600_000) })).code).toBe(
      'approval_too_large',
    );
  });
});
