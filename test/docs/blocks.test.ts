import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { build } from 'esbuild';
import { afterEach, describe, expect, test, vi } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { openToolchain } from '../../src/toolchain/open.ts';
import { createRuntime } from '../../src/toolchain/runtime.ts';
import { resolveTargets } from '../../src/toolchain/targets.ts';
import { lacksTerminal, startInTerminal } from '../cli/terminal.ts';
import { initialize, rpc } from '../support/clients.ts';
import { open } from '../support/connect.ts';
import { fromRoot } from '../support/files.ts';
import { excuseFor, NOT_RUN } from './not-run.ts';
import { checkOptions } from './options.ts';
import { type Block, blocksOf, commandsOf, PAGES, patternOf, wordsOf } from './pages.ts';
import { SCENES, type Scene } from './scenes.ts';
import { lacksShell, openStage, type Stage } from './stage.ts';

/** The commands that run until they are stopped, and what each prints once it works. */
const KEEP_RUNNING: [command: RegExp, ready: RegExp][] = [
  [/ serve .*--http|service\.mjs/, /http:\/\/127\.0\.0\.1:\d+/],
  [/ --follow/, /refused/],
];
const ON_STDIO = /mcpwright (serve|dev)\b|^npm run dev/;

/** The entry whose key is a part of the text. */
const pick = <T>(byPart: Record<string, T> | undefined, text: string) =>
  Object.entries(byPart ?? {}).find(([part]) => text.includes(part))?.[1];

afterEach(() => void vi.unstubAllEnvs());

/** Acts as a host does, up to the list of tools. */
async function listOnStdio(stage: Stage, command: string) {
  const { stdin, waitFor, exited } = stage.start(command);
  stdin.write(`${JSON.stringify(initialize())}\n`);
  await waitFor(/"serverInfo"/);
  stdin.write(`${JSON.stringify(rpc(1, 'tools/list'))}\n`);
  await waitFor(/"tools":\[\{/);
  stdin.end();
  expect(await exited, command).toBe(0);
}

async function runOnTerminal({ cwd, env }: Stage, command: string) {
  const args = wordsOf(command.replace(/^(npx )?mcpwright /, ''));
  const terminal = startInTerminal(args, { cwd, env });
  let answered = 0;
  const timer = setInterval(() => {
    const asked = terminal.screen().match(/\by\/n\b/gi)?.length ?? 0;
    for (; answered < asked; answered++) terminal.press('y\r');
  }, 50);
  const code = await terminal.exited.finally(() => clearInterval(timer));
  expect(code, `${command}\n${terminal.screen()}`).toBe(0);
}

/** Gives the output of a command that ends by itself. */
async function runCommand(stage: Stage, scene: Scene, command: string) {
  const [first, operand] = wordsOf(command);
  const ready = KEEP_RUNNING.find(([pattern]) => pattern.test(command))?.[1];
  expect(command, 'a database that is not ours').not.toMatch(
    /(postgres|mysql|mariadb)\w*:\/\/(?!\w+@127\.0\.0\.1)/,
  );
  if (first === 'cd') stage.cwd = resolve(stage.cwd, operand);
  else if (first === 'export') Object.assign(stage.env, Object.fromEntries([operand.split(/=(.*)/, 2)]));
  else if (ready) await stage.start(command).waitFor(ready);
  else if (ON_STDIO.test(command)) await listOnStdio(stage, command);
  else if (scene.onTerminal?.test(command)) await runOnTerminal(stage, command);
  else {
    const code = pick(scene.exitCodes, command);
    const output = await stage.run(command, { code, input: / chat /.test(command) ? 'Hello\n' : '' });
    // `list` succeeds while some of its servers are down.
    expect(output, command).not.toMatch(/^\S+ {2,}(failed|still starting)/m);
    return output;
  }
  return '';
}

async function loadConfig(stage: Stage, code: string) {
  // A page may show one entry alone.
  const text = code.startsWith('"') ? `{ "mcpServers": { ${code} } }` : code;
  for (const [name, value] of Object.entries(stage.env)) vi.stubEnv(name, value);
  const plan = await resolveTargets({ targets: [stage.write('example.json', text)] });
  expect([...plan.warnings, ...plan.entries.filter(({ source }) => source.kind === 'unset')]).toEqual([]);
  const runtime = createRuntime({ store: ':memory:', logLevel: 'silent' });
  const { service } = await openToolchain(plan, runtime);
  await service.close();
  await runtime.close();
  vi.unstubAllEnvs();
}

/** A server is listed, and a program is run. A part of a larger project is only saved. */
async function runCode(stage: Stage, { code, file, place }: Block, prelude = '') {
  const path = stage.write(file ?? `example-${place.split(':')[1]}.ts`, prelude + code);
  if (/^export default/m.test(code)) {
    const client = await open((await import(path)).default);
    expect(client.getServerVersion()?.name).toBe(/server\(\{\s*name: '(.*?)'/.exec(code)?.[1]);
  } else if (!file) {
    const outfile = `${path}.mjs`;
    await build({ entryPoints: [path], outfile, bundle: true, packages: 'external', format: 'esm' });
    await stage.run(`node "${outfile}"`);
  }
}

async function play(page: string, scene: Scene, blocks: Block[]) {
  const stage = await openStage(/^examples\/.+\//.test(page) ? dirname(page) : '.');
  for (const [file, text] of Object.entries(scene.files ?? {})) stage.write(file, text);
  const swaps = (await scene.prepare?.(stage)) ?? [];
  const real = (text: string) =>
    swaps.reduce((sum, [from, to]) => sum.replace(from, to), stage.redirect(text));
  for (const [language, file] of Object.entries(scene.saves ?? {}))
    stage.write(file, real(blocks.find((block) => block.language === language)?.code ?? ''));

  async function check(block: Block) {
    const { language, code, shown } = block;
    const use = pick(scene.uses, code);
    if (use) await use(stage, code);
    else if (language === 'sh') {
      let output = '';
      for (const command of commandsOf(block).filter((each) => !excuseFor(page, each)))
        output += await runCommand(stage, scene, real(command));
      if (shown) expect(`${output.trim()}\n`).toMatch(patternOf(shown));
    } else if (/^jsonc?$/.test(language)) await loadConfig(stage, real(code));
    else if (language === 'ts') await runCode(stage, { ...block, code: real(code) }, scene.prelude);
    else if (!excuseFor(page, code) && !scene.saves?.[language]) {
      const produce = pick(scene.outputs, code);
      if (!produce) throw new Error('Nothing checks this block. Add it to scenes.ts or not-run.ts.');
      expect(`${(await produce(stage, code)).trim()}\n`).toMatch(patternOf(real(code)));
    }
  }
  for (const block of blocks) {
    await check(block).catch((error) => {
      error.message = `${block.place}: ${error.message}`;
      throw error;
    });
  }
  await scene.after?.(stage);
}

describe.skipIf(lacksShell() || lacksTerminal())('the blocks work as shown in', () => {
  const essence = (block: Block) =>
    JSON.stringify([block.language === 'sh' ? commandsOf(block) : block.code, block.shown]);
  for (const page of PAGES) {
    const scene = SCENES[page] ?? {};
    const repeated = scene.translates ? blocksOf(scene.translates).map(essence) : [];
    const blocks = blocksOf(page).filter((block) => !repeated.includes(essence(block)));
    if (blocks.length > 0)
      test.skipIf(scene.isMissingProgram?.())(page, () => play(page, scene, blocks), 120_000);
  }
});

describe('what is not run', () => {
  const excused = PAGES.flatMap(blocksOf)
    .flatMap((block) =>
      (block.language === 'sh' ? commandsOf(block) : [block.code]).map((text) => ({ ...block, text })),
    )
    .filter(({ page, text }) => excuseFor(page, text));

  test.each(excused)('names real options, scripts and files: $place', async ({ page, text }) => {
    for (const line of text.split('\n')) await checkOptions(line);
    const [, script] = /^npm run (\S+)/.exec(text) ?? [];
    // That page's scripts are those of a new project.
    if (script && page !== 'docs/authoring.md') expect(manifest.scripts).toHaveProperty([script]);
    const files = wordsOf(text).filter((word) => /^(\.ci|scripts|test|examples)\//.test(word));
    expect(files.filter((file) => !existsSync(fromRoot(file)))).toEqual([]);
  });

  test('is all still in the docs', () => {
    const used = excused.map(({ page, text }) => excuseFor(page, text));
    expect(NOT_RUN.filter((row) => !used.includes(row))).toEqual([]);
  });
});
