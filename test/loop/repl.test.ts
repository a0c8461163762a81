import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { splitWords } from '../../src/cli/words.ts';
import { lacksTerminal, startInTerminal } from '../cli/terminal.ts';
import { CLI } from '../support/cli.ts';
import { tempFolder } from '../support/files.ts';
import { save, saying } from './support.ts';

const CAFE = `import { setTimeout } from 'node:timers/promises';
import { prompt, resource, server, tool, z } from 'mcpwright';
const order = tool({
  description: 'Order a drink.', effect: 'read',
  input: z.object({ drink: z.string(), size: z.enum(['small', 'large']).default('small') }),
  run: ({ drink, size }) => 'One ' + size + ' ' + drink + '.',
});
const brew = tool({ description: 'Brew.', effect: 'read', async run(_, ctx) {
  ctx.log.info('Kettle on');
  ctx.progress(1, 2, 'Steeping');
  await setTimeout(60_000, null, { signal: ctx.signal }).catch(() => console.log('Kettle off'));
} });
const close_shop = tool({ description: 'Close.', effect: 'destroy', async run(_, ctx) {
  const answer = await ctx.ask('Until when?', z.object({ day: z.string() }));
  return 'Closed until ' + answer.content.day;
} });
const menu = resource({ uri: 'menu://{drink}', description: 'A drink.', read: ({ drink }) => drink + ' costs 3',
  complete: { drink: () => ['oolong'] } });
const review = prompt({ description: 'Review.', input: z.object({ tone: z.enum(['kind', 'harsh']) }),
  run: ({ tone }) => 'Write a ' + tone + ' review.' });
export default server({ name: 'cafe', tools: { order, brew, close_shop }, resources: { menu }, prompts: { review } });`;

const PROMPT = 'mcp> ';
const openCafe = (env = {}) =>
  startInTerminal(['dev', 'cafe.ts'], { cwd: tempFolder({ 'cafe.ts': CAFE }), env });

describe.skipIf(lacksTerminal())('on a terminal', () => {
  test('a person lists, calls, reads and fills in, and mistakes do not end the session', async () => {
    const { answer, waitFor, exited } = openCafe();
    for (const [line, expected] of [
      ['list_tools', 'order(drink: string'],
      [`call_tool order '{"drink": "green tea"}'`, 'One small green tea.\n('],
      ['call_tool order {"drink": "a } b", "size": "large"}', 'One large a } b.'],
      ['call_tool order drink="乌龙 茶" size=large', ' ms)'],
      ['call_tool ordr', 'Did you mean "order"?'],
      ['call_tool order', 'order(drink: string'],
      ['call_tool order -', 'is not key=value'],
      ['list_tool', '"list_tools"'],
      ['list_resources', 'menu://{drink}'],
      ['read_resource menu://tea', 'tea costs 3'],
      ['read_resource nothing://here', 'error:'],
      ['get_prompt review tone=kind', 'Write a kind review.'],
      ['help', 'Show the raw JSON-RPC'],
    ]) {
      await answer(PROMPT, line);
      await waitFor(expected);
    }
    await answer(PROMPT, 'exit');
    expect(await exited).toBe(0);
  });

  test('it shows progress, cancels on Ctrl-C, asks questions and runs pasted lines', async () => {
    const { answer, waitFor, press, exited, screen } = openCafe();
    await answer(PROMPT, 'call_tool brew');
    await waitFor('50% Steeping');
    press('\x03');
    await waitFor('Cancelled.');
    await expect.poll(screen).toMatch(/Kettle on.*Kettle off/s);

    await answer(PROMPT, 'call_tool close_shop');
    await answer('[y/N]', 'y');
    await answer('Always allow this tool', 'n');
    await answer('day:', 'Monday');
    await waitFor('Closed until Monday');

    await answer(PROMPT, 'call_tool order drink=a\rcall_tool order drink=b');
    await waitFor('One small a.');
    await waitFor('One small b.');
    await waitFor(PROMPT);
    press('\x04');
    expect(await exited).toBe(0);
  });

  test('Tab completes commands, names, keys and values', async () => {
    const { waitFor, press } = openCafe();
    for (const [steps, result] of [
      [
        [
          ['cal', 'call_tool '],
          ['or', 'order '],
          ['drink=tea s', 'size='],
          ['l', 'large '],
        ],
        'One large tea.',
      ],
      [
        [
          ['read_resource m', 'menu://'],
          ['o', 'oolong'],
        ],
        'oolong costs 3',
      ],
      [
        [
          ['get_prompt r', 'review '],
          ['t', 'tone='],
          ['h', 'harsh '],
        ],
        'Write a harsh review.',
      ],
    ] as const) {
      await waitFor(PROMPT);
      for (const [typed, completed] of steps) {
        press(`${typed}\t`);
        await waitFor(completed);
      }
      press('\r');
      await waitFor(result);
    }
  });

  test('history lasts to the next session, without lines that hold a key', async () => {
    const env = { MCPWRIGHT_HOME: tempFolder() };
    const first = openCafe(env);
    await first.answer(PROMPT, 'call_tool order drink=mate');
    await first.waitFor(' ms)');
    await first.answer(PROMPT, `call_tool order drink=ghp_${'a1B2'.repeat(9)}`);
    await first.waitFor(' ms)');
    expect(readFileSync(join(env.MCPWRIGHT_HOME, 'dev-history'), 'utf8')).toBe(
      'call_tool order drink=mate\n',
    );

    const second = openCafe(env);
    await second.answer(PROMPT, '\x1b[A');
    await second.waitFor('One small mate.');
  });

  test('a reload is announced above what is being typed', async () => {
    const cwd = tempFolder({ 'talk.ts': saying("'first'") });
    const { answer, waitFor, press } = startInTerminal(['dev', 'talk.ts'], { cwd });
    await waitFor(PROMPT);
    press('call_tool s');
    await waitFor('call_tool s');
    save(cwd, 'talk.ts', saying("'second'"));
    await waitFor('Reloaded talk.');
    await answer('mcp> call_tool s', 'ay');
    await waitFor('second');
  });

  test("trace shows the JSON-RPC, and a program's own as well", async () => {
    const cwd = tempFolder({ 'talk.ts': saying("'hello'") });
    const { answer, waitFor, screen } = startInTerminal(
      ['dev', '--', process.execPath, CLI, 'serve', 'talk.ts'],
      { cwd },
    );
    await answer(PROMPT, 'trace');
    await waitFor('Tracing is on.');
    await answer(PROMPT, 'call_tool say');
    await waitFor(' ms)');
    expect(screen()).toMatch(/^→ \{"jsonrpc":"2.0".*"method":"tools\/call"/m);
    expect(screen()).toMatch(/^ {2}\S+ → \{.*"method":"tools\/call"/m);
    expect(screen()).toMatch(/^ {2}\S+ ← \{.*"text":"hello"/m);
    expect(screen()).toMatch(/^← \{.*"text":"hello"/m);
  });
});

test('a line is split as people type it', () => {
  expect(
    splitWords(
      String.raw` call path=C:\new\a.txt say="a \"b\"" it=don't 名=“你 好” tags=["a b", "c"] empty= x=''`,
    ),
  ).toEqual([
    'call',
    String.raw`path=C:\new\a.txt`,
    'say=a "b"',
    "it=don't",
    '名=你 好',
    'tags=["a b", "c"]',
    'empty=',
    'x=',
  ]);
  expect(splitWords(String.raw`dir="C:\My Files\"`)).toEqual(['dir=C:\\My Files\\']);
  expect(() => splitWords('say="oops')).toThrow('not closed');
  const isKeptWhole = (value: object) =>
    void expect(splitWords(`call ${JSON.stringify(value)} a=1`)).toEqual([
      'call',
      JSON.stringify(value),
      'a=1',
    ]);
  fc.assert(fc.property(fc.dictionary(fc.string(), fc.jsonValue()), isKeptWhole), { seed: 7 });
});
