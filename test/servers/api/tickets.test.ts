import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { runCli } from '../../support/cli.ts';
import { fromRoot } from '../../support/files.ts';

test('the ticket example works from the command line', async () => {
  const token = { TICKETS_TOKEN: 'token-of-this-test' };
  const service = spawn(process.execPath, [fromRoot('examples/tickets/service.mjs')], {
    env: { ...process.env, ...token, PORT: '0' },
  });
  onTestFinished(() => void service.kill());
  const [url] = /http\S+/.exec(String(await once(service.stdout, 'data'))) ?? [];
  const call = (...args: string[]) =>
    runCli(['call', ...args, '--on', fromRoot('examples/tickets/mcpwright.json')], {
      env: { ...token, TICKETS_URL: url },
    });

  const user = await call('api_get_user', 'id=u1');
  expect(user.stdout).toContain('张三');
  expect(user.stdout).not.toContain('zhang.san@');

  const create = ['api_create_ticket', 'title=打印机卡纸', 'requestId=first'];
  expect(await call(...create)).toMatchObject({ code: 0 });
  expect(await call(...create)).toMatchObject({ code: 0 });
  expect(await call('api_delete_ticket', 'id=1')).toMatchObject({ code: 1 });
  expect((await call('api_list_tickets')).stdout.match(/打印机卡纸/g)).toHaveLength(1);

  const refused = await call('api_create_ticket', 'title=a', 'assignee=u9');
  expect(refused.stdout + refused.stderr).toContain('There is no user u9.');
});
