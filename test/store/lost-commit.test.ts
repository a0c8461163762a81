import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { readAudit } from '../../src/guards/index.ts';
import { bank, call, open, openStore } from '../guards/bank.ts';
import { lacksPostgres, startPostgres } from '../support/postgres.ts';

type Loss = 'the commit' | 'its reply';

describe.skipIf(lacksPostgres())('the audit log on PostgreSQL', () => {
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  let schemas = 0;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres.stop());

  /** A way to the database that drops the connection at the next commit of audit records, once for each loss. */
  async function unreliable(losses: Loss[]) {
    const proxy = createServer((near) => {
      const far = connect(postgres.port, '127.0.0.1');
      let hasRecords = false;
      for (const socket of [near, far]) socket.on('error', () => {});
      far.pipe(near);
      near.on('close', () => far.end());
      near.on('data', (chunk) => {
        const isCommit = chunk.includes('commit\0');
        const loss = isCommit && hasRecords ? losses.shift() : undefined;
        hasRecords = !isCommit && (hasRecords || chunk.includes('insert into "audit" '));
        if (loss !== 'the commit') far.write(chunk);
        if (loss) near.destroy();
      });
    }).listen(0, '127.0.0.1');
    await once(proxy, 'listening');
    onTestFinished(() => void proxy.close());
    return postgres.url().replace(String(postgres.port), String((proxy.address() as AddressInfo).port));
  }

  async function replicas(...losses: Loss[]) {
    const schema = `?schema=s${++schemas}`;
    const { service, ran } = bank();
    const store = openStore(postgres.url() + schema);
    const cutOff = await open(service, { store: (await unreliable(losses)) + schema, caller: 'ann' });
    const other = await open(service, { store, caller: 'bob' });
    async function records() {
      await Promise.all([cutOff.close(), other.close()]);
      const all = [];
      for await (const page of readAudit(store)) all.push(...page);
      return all.map(({ caller, name, outcome }) => `${caller} ${name} ${outcome}`).sort();
    }
    return { cutOff, other, losses, ran, records };
  }

  describe.each<Loss>(['the commit', 'its reply'])('when %s is lost', (loss) => {
    test('has a read once, also if another replica writes before the next try', async () => {
      const { cutOff, other, losses, records } = await replicas(loss);
      await call(cutOff, 'balance');
      await expect.poll(() => losses).toEqual([]);
      await call(other, 'pay', { amount: 1 });
      await call(cutOff, 'pay', { amount: 2 });
      expect(await records()).toEqual(['ann balance ok', 'ann pay ok', 'bob pay ok']);
    });

    test.each<Loss>(['the commit', 'its reply'])(
      'has each refused write once, when next %s is lost',
      async (second) => {
        const { cutOff, other, ran, records } = await replicas(loss, second);
        for (const amount of [1, 2]) {
          expect((await call(cutOff, 'pay', { amount })).code).toBe('store_unavailable');
          await call(other, 'pay', { amount: 0 });
        }
        await call(cutOff, 'pay', { amount: 3 });
        expect(ran).toEqual(['pay 0', 'pay 0', 'pay 3']);
        expect(await records()).toEqual([
          ...['ann pay ok', 'ann pay refused', 'ann pay refused'],
          ...['bob pay ok', 'bob pay ok'],
        ]);
      },
    );
  });
});
