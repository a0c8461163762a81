import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { remote } from '../../src/index.ts';
import { textOf } from '../../src/testing/index.ts';
import { call, open, toolNames } from '../remote/support.ts';
import { CLI, serveHttp } from '../support/cli.ts';
import { KITCHEN } from '../support/clients.ts';
import { fromRoot } from '../support/files.ts';
import { lacks } from '../support/programs.ts';

const PYTHON = process.env.MCPWRIGHT_TEST_PYTHON || 'python3';
const KEY = 'python-key-0123456789';
// Finding the package is enough, and importing it takes a second.
const probe = spawnSync(PYTHON, ['-c', 'import importlib.util as u; assert u.find_spec("mcp")']);

describe.skipIf(lacks('Python with the package mcp (set MCPWRIGHT_TEST_PYTHON)', probe.status === 0))(
  'Python',
  () => {
    test('the example server works through the gateway, with its question and our approval', async () => {
      const config = fromRoot('examples/python/mcpwright.json');
      const { url } = await serveHttp([config, '--no-auth'], { env: { PYTHON } });
      const questions: string[] = [];
      const client = await open(remote(url), {
        guards: false,
        onQuestion: ({ message }) => {
          questions.push(message);
          return { action: 'accept', content: message.includes('already') ? { replace: true } : {} };
        },
      });
      expect(await call(client, 'notes_add', { title: 'tea', text: '普洱要用沸水。' })).toBe('Saved.');
      expect(await toolNames(client)).toEqual(expect.arrayContaining(['notes_find', 'get_current_time']));
      const found = await client.callTool({ name: 'notes_find', arguments: { word: '普洱' } });
      expect(found.structuredContent).toEqual({ tea: '普洱要用沸水。' });
      expect(textOf(await client.readResource({ uri: 'notes://tea' }))).toBe('普洱要用沸水。');
      expect(await call(client, 'notes_clear')).toBe('Cleared.');
      expect(questions).toEqual(['There is a note "tea" already.', expect.stringContaining('notes_clear')]);
    });

    test.each([
      ['stdio', async () => [process.execPath, CLI, 'serve', KITCHEN]],
      ['HTTP', async () => [(await serveHttp([KITCHEN], { env: { MCPWRIGHT_API_KEY: KEY } })).url, KEY]],
    ])('the official client uses a server of ours on %s', async (_, target) => {
      const script = fromRoot('test/gateway/python/client.py');
      const { stdout } = await promisify(execFile)(PYTHON, [script, ...(await target())], {
        timeout: 50_000,
      });
      expect(JSON.parse(stdout)).toEqual({
        server: 'kitchen',
        firstTool: 'echo',
        echo: '你好',
        added: { sum: 3 },
        isRefused: true,
        progress: [1, 2],
        cooked: '饺子 with 饺子',
        menu: expect.stringContaining('soup'),
      });
    });
  },
);
