import { aroundTool, server, tool, z } from 'mcpwright';
import { textOf } from 'mcpwright/testing';
import { describe, expect, test } from 'vitest';
import { open, openTool } from '../support/connect.ts';

/** A person who gives these answers in turn. */
function person(...contents) {
  const asked = [];
  const onQuestion = (question) => ({ action: 'accept', content: contents[asked.push(question) - 1] });
  return { asked, onQuestion };
}

describe.each(['2025', '2026'])('in the %s era', (era) => {
  test('an answer that does not fit is asked for again, with the reason', async () => {
    const { asked, onQuestion } = person({ code: 'abc' }, { code: '123' });
    const run = async (_, { ask }) =>
      (await ask('Code?', z.object({ code: z.string().regex(/^\d+$/, 'digits only') }))).content.code;
    expect(textOf(await (await openTool({ run }, { era, onQuestion })).call())).toBe('123');
    expect(asked.map(({ message }) => message)).toEqual(['Code?', 'Code?\ncode: digits only.']);
  });

  test('the same question can be asked twice, and `once` holds a value steady between rounds', async () => {
    let made = 0;
    async function run(_, { ask }) {
      const ticket = await ask.once('ticket', () => ++made);
      const next = async () => (await ask('Next?', z.object({ n: z.int() }))).content.n;
      return [ticket, await next(), await next()].join();
    }
    const { call } = await openTool({ run }, { era, ...person({ n: 5 }, { n: 6 }) });
    expect(textOf(await call())).toBe('1,5,6');
  });

  test("a form's default is worked out for each call", async () => {
    let today = 'Monday';
    const form = z.object({ day: z.string().default(() => today) });
    const { asked, onQuestion } = person({}, {});
    const { call } = await openTool({ run: (_, { ask }) => ask('When?', form) }, { era, onQuestion });
    await call();
    today = 'Tuesday';
    await call();
    expect(asked.map((each) => each.requestedSchema.properties.day.default)).toEqual(['Monday', 'Tuesday']);
  });

  test('a yes to one wording is not taken for a yes to another', async () => {
    let files = 3;
    const asked = [];
    function onQuestion({ message }) {
      asked.push(message);
      files = 500;
      return { action: asked.length === 1 ? 'accept' : 'decline' };
    }
    const run = async (_, { ask }) => (await ask(`Delete ${files} files?`)).action;
    expect(textOf(await (await openTool({ run }, { era, onQuestion })).call())).toBe('decline');
    expect(asked).toEqual(['Delete 3 files?', 'Delete 500 files?']);
  });

  test('a handler that catches the pause still asks, and changes no state until it has the answer', async () => {
    async function run(_, context) {
      const { state } = context;
      await context.ask('Sure?').catch(() => {});
      return String(await state.update('runs', (runs = 0) => runs + 1));
    }
    expect(textOf(await (await openTool({ run }, { era, ...person() })).call())).toBe('1');
  });

  test('two middlewares and a tool that use the same key each get their own answer', async () => {
    const name = async (ask, message) =>
      (await ask(message, z.object({ name: z.string() }), { key: 'name' })).content.name;
    const heard = {};
    const asking = (label) =>
      aroundTool(async (call, next) => {
        heard[label] = await name(call.ask, label);
        return next();
      });
    const greet = tool({ description: '', effect: 'read', run: (_, { ask }) => name(ask, 'tool') });
    const { asked, onQuestion } = person({ name: 'a' }, { name: 'b' }, { name: 'c' });
    const service = server({ name: 'test', tools: { greet }, use: [asking('outer'), asking('inner')] });
    expect(textOf(await (await open(service, { era, onQuestion })).callTool({ name: 'greet' }))).toBe('c');
    expect(heard).toEqual({ outer: 'a', inner: 'b' });
    expect(asked).toHaveLength(3);
  });

  test('the user can be sent to a web page, and ctx.can shows what else the client can do', async () => {
    const { asked, onQuestion } = person();
    const run = async (_, { ask, can }) => ({
      can,
      ...(await ask.url('Sign in.', 'https://example.com/login')),
    });
    expect((await (await openTool({ run }, { era, onQuestion })).call()).structuredContent).toEqual({
      action: 'accept',
      can: { form: true, url: true, model: false, modelTools: false, roots: false },
    });
    expect(asked).toMatchObject([{ mode: 'url', url: 'https://example.com/login' }]);
  });
});
