import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { server, tool } from '../../src/author/index.ts';
import { ToolError } from '../../src/core/errors.ts';
import type { Service } from '../../src/core/service.ts';
import { gateway } from '../../src/gateway/index.ts';
import { readAudit } from '../../src/guards/audit/query.ts';
import { tempFolder } from '../support/files.ts';
import { ACCEPT, bank, call, ERAS, open, openStore } from './bank.ts';

const TOKEN = `ghp_${'a1B2'.repeat(9)}`;

function crm() {
  const reading = (run) => tool({ description: 'Read.', effect: 'read', run });
  return server({
    name: 'crm',
    tools: {
      contact: reading(() => 'Call 13812345678'),
      history: reading(() => Array.from({ length: 2000 }, (_, line) => `line ${line}`).join('\n')),
      rotate: tool({
        description: 'Rotate.',
        effect: 'destroy',
        input: z.object({ old: z.string() }),
        run: () => `New: ${TOKEN}`,
      }),
    },
  });
}

describe.each(ERAS)('the guards together (%s)', (era) => {
  test('keep no token in the store, from a pending approval or for a replay', async () => {
    const folder = tempFolder();
    const store = openStore(join(folder, 'store.db'));
    await call(await open(crm(), { era, store }), 'rotate', { old: TOKEN });
    const client = await open(crm(), { era, store, onQuestion: () => ACCEPT });
    await call(client, 'rotate', { old: 'x', requestId: 'r' });
    expect((await call(client, 'rotate', { old: 'x', requestId: 'r' })).text).toMatch(
      /^New: .*masked[\s\S]*Replay/,
    );
    const stored = readdirSync(folder)
      .map((file) => readFileSync(join(folder, file), 'latin1'))
      .join('');
    expect(stored).toContain('New: ');
    expect(stored).not.toContain(TOKEN);
  });

  test('ask nobody about a call that would write a mask back', async () => {
    const client = await open(crm(), { era, guards: { approveAll: true } });
    const { text: old } = await call(client, 'rotate', { old: 'x' });
    expect((await call(await open(crm(), { era }), 'rotate', { old })).code).toBe('masked_value');
  });

  test('let a restricted caller page through a long result', async () => {
    const caller = { id: 'ann', access: { tools: ['history'], readOnly: true } };
    const client = await open(crm(), {
      era,
      caller,
      guards: { policy: { tools: { history: { maxOutputTokens: 2000 } } } },
    });
    let page = await call(client, 'history');
    expect(page.text).not.toContain('line 1999');
    while (page._meta?.['mcpwright/truncated'])
      page = await call(client, 'read_more', page._meta['mcpwright/truncated'] as { cursor: string });
    expect(page.text).toContain('line 1999');
  });
});

test('refusals are audited', async () => {
  const store = openStore();
  const caller = { id: 'ann', access: { tools: ['close_account'] } };
  const client = await open(bank().service, { store, caller, guards: { policy: { rateLimit: '2/h' } } });
  for (const name of ['pay', 'close_account', 'close_account'])
    await call(client, name, { account: 'A' }).catch(() => {});
  await client.close();
  const codes: unknown[] = [];
  for await (const records of readAudit(store, {})) codes.push(...records.map(({ code }) => code));
  expect(codes).toEqual(['forbidden', 'approval_required', 'rate_limited']);
});

describe('behind a gateway', () => {
  test("an entry's policy covers only that server, and may name a tool with or without its prefix", async () => {
    const serverPolicies = { a: { tools: { contact: { maskPersonalData: true } } }, b: { rateLimit: '1/h' } };
    const client = await open(gateway({ a: crm(), b: crm() }), { guards: { serverPolicies } });
    expect((await call(client, 'b_contact')).text).toContain('13812345678');
    expect((await call(client, 'b_history')).code).toBe('rate_limited');
    expect((await call(client, 'a_contact')).text).not.toContain('13812345678');
  });

  test('a caller limited to a profile and to reads gets only what both allow', async () => {
    const joined = gateway({ bank: bank().service, crm: crm() }, { profiles: { money: ['bank'] } });
    const client = await open(joined, {
      caller: { id: 'ann', access: { profile: 'money', readOnly: true } },
    });
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['bank_balance']);
    await expect(call(client, 'crm_contact')).rejects.toThrow('not permitted');
  });

  test('the failure of a withheld server stays hidden', async () => {
    const locate = () =>
      Promise.reject(new ToolError('It said: no licence for ACME.', { code: 'unreachable' }));
    const entries = () => ({ bank: bank().service, crm: { ...crm(), locate } as Service });
    expect((await call(await open(gateway(entries())), 'crm_contact')).text).toContain('ACME');
    const client = await open(gateway(entries()), {
      caller: { id: 'ann', access: { tools: ['bank_balance'] } },
    });
    expect((await client.listTools()).tools).toHaveLength(1);
    await expect(call(client, 'crm_contact')).rejects.toThrow(/^(?!.*ACME).*not permitted/);
  });
});
