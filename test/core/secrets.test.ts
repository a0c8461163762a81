import { expect, it, onTestFinished, vi } from 'vitest';
import { secretsAmong, secretsOfServer } from '../../src/core/secrets.ts';
import { openTool } from '../support/connect.ts';

const RANDOM = 'a1B2c3D4e5F6a7B8c9D0e1';
const UUID = '0b9f1c52-7d3e-4a68-9c10-5e2f8a7b6d41';

it.each([
  ['SSHPASS', 'plain-words', 'plain-words'],
  ['API_KEY2', 'plain-words', 'plain-words'],
  ['OBS_SK', 'plain-words', 'plain-words'],
  ['AWS_SECRET_ACCESS_KEY', `/${RANDOM}/x`, `/${RANDOM}/x`],
  ['DB', 'mongodb://app:plain#words@one:1,two:2/shop', 'plain#words'],
  ['DB', 'jdbc:mysql://db/shop?password=plain-words', 'plain-words'],
  ['SENTRY_DSN', `https://${RANDOM}@example.com/1`, RANDOM],
  ['DB_PW', 'plain-words', 'plain-words'],
  ['数据库密码', 'plain-words', 'plain-words'],
  ['X-Lark-UAT', 'u-plain-words', 'u-plain-words'],
  ['FEISHU', `https://open.feishu.cn/open-apis/bot/v2/hook/${UUID}`, UUID],
  ['ENDPOINT', 'https://example.com/mcp?code=abc_defghij-klmnop_qrstuv==', 'abc_defghij-klmnop_qrstuv=='],
])('finds the secret in %s=%s', (name, value, secret) => {
  expect(secretsAmong({ [name]: value })).toContain(secret);
});

it('takes -p for a password only beside a user, and never for a port', () => {
  const found = (line) => secretsOfServer({ args: line.split(' ') });
  expect(found('-u root -p plain-words')).toEqual(['plain-words']);
  expect(['-y -p some-package', '-u main.py -p profile', '-u node -p 80:80/tcp'].flatMap(found)).toEqual([]);
});

it("masks a secret of our own environment that a tool echoes, and none of the environment's other values", async () => {
  const secret = { SHOP_API_KEY: 'plain-words', SECRET_KEY_BASE: RANDOM, DB_PASSWORD: 'orangejuice' };
  const harmless = {
    GITHUB_SHA: '3f786850e387550fdab836ed7e6dc881de23001b',
    COMMIT_URL: 'https://example.com/commit/3f786850e387550fdab836ed7e6dc881de23001b',
    SORT_KEY: 'created_at',
    COOKIE_DOMAIN: 'example.com',
    SSH_AUTH_SOCK: '/tmp/ssh-x1/agent.1',
    PWD: '/project2',
  };
  for (const [name, value] of Object.entries({ ...secret, ...harmless })) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { call } = await openTool({ run: () => ({ a: Object.values(secret), b: Object.values(harmless) }) });
  expect((await call()).structuredContent).toEqual({
    a: Array(3).fill(expect.stringMatching(/^\[masked secret #\w{4}\]$/)),
    b: Object.values(harmless),
  });
});
