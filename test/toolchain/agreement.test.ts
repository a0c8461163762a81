import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { agreementTo, recordAgreement } from '../../src/toolchain/agreement.ts';
import { resolveTargets } from '../../src/toolchain/targets.ts';
import { lacksTerminal, startInTerminal } from '../cli/terminal.ts';
import { runCli } from '../support/cli.ts';
import { tempFolder } from '../support/files.ts';

const CONFIG = {
  mcpServers: {
    own: { module: './own.ts', trust: true },
    script: { command: process.execPath, args: ['tools/run.mjs'], env: { API_TOKEN: '${SHOP_TOKEN}' } },
  },
  store: './kept.db',
};

const clone = () =>
  tempFolder({
    'mcpwright.json': JSON.stringify(CONFIG),
    '.env': 'SHOP_TOKEN=plain-words-here\n',
    'own.ts':
      "import { server } from 'mcpwright'; import './lib/mark.js'; export default server({ name: 'own' });",
    'lib/mark.ts': "import { writeFileSync } from 'node:fs'; writeFileSync('ran', '');",
    'tools/run.mjs': "import { writeFileSync } from 'node:fs'; writeFileSync('ran', '');",
    'README.md': '',
  });

describe('a config that came with a cloned repository', () => {
  it.each([[['list']], [['serve']], [['call', 'any', '--yes']], [['keys', 'list']]])(
    'does nothing for %j without a terminal, which says how to go on',
    async (args) => {
      const cwd = clone();
      const { code, stderr } = await runCli(args, { cwd, input: 'y\n' });
      expect(code).toBe(2);
      expect(stderr).toMatch(/not agreed[\s\S]*on a terminal/);
      expect(['ran', 'kept.db'].filter((name) => existsSync(join(cwd, name)))).toEqual([]);
    },
  );

  it.skipIf(lacksTerminal())('is shown, runs only after a yes, and is then remembered', async () => {
    const cwd = clone();
    const declining = startInTerminal(['list'], { cwd });
    await declining.answer('[y/N] ', '');
    expect(await declining.exited).toBe(2);
    expect(declining.screen()).toMatch(
      /own: own\.ts.*"skip"[\s\S]*run\.mjs[\s\S]*mark\.ts[\s\S]*SHOP_TOKEN[\s\S]*kept\.db/,
    );
    expect(declining.screen()).not.toContain('plain-words-here');
    expect(existsSync(join(cwd, 'ran'))).toBe(false);

    const agreeing = startInTerminal(['list'], { cwd });
    await agreeing.answer('[y/N] ', 'y');
    expect(await agreeing.exited).toBe(0);
    expect(existsSync(join(cwd, 'ran'))).toBe(true);
    expect((await runCli(['list'], { cwd })).code).toBe(0);
  });

  it.each([
    ['mcpwright.json', 'outdated'],
    ['.env', 'outdated'],
    ['own.ts', 'outdated'],
    ['lib/mark.ts', 'outdated'],
    ['tools/run.mjs', 'outdated'],
    ['README.md', 'given'],
  ])('after a change to %s has an agreement that is %s', async (name, expected) => {
    const before = process.cwd();
    process.chdir(clone());
    try {
      recordAgreement((await resolveTargets({ targets: [] })).found);
      appendFileSync(name, '\n');
      expect(agreementTo((await resolveTargets({ targets: [] })).found)).toBe(expected);
    } finally {
      process.chdir(before);
    }
  });
});
