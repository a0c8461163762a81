import { DatabaseSync } from '@photostructure/sqlite';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { prepareInput } from '../../src/author/input.ts';
import { ToolError, UsageError } from '../../src/core/errors.ts';
import { argumentSchema } from '../../src/servers/api/arguments.ts';
import { makePlan, type Route } from '../../src/servers/api/plan.ts';
import { buildRequest, fencesOf } from '../../src/servers/api/request.ts';
import { settingsSchema } from '../../src/servers/api/settings.ts';
import { bind, numberParameters, singleStatement } from '../../src/servers/database/sql-text.ts';
import { momentAt } from '../../src/servers/time/clock.ts';
import { Calendar } from '../../src/servers/time/when/calendar.ts';
import { readWhen } from '../../src/servers/time/when/read.ts';
import { formatLine, parseLine } from '../../src/servers/todo/files/todo-txt-line.ts';

const runs = (count: number) => ({
  seed: Number(process.env.FUZZ_SEED ?? 12),
  numRuns: count * Number(process.env.FUZZ_SCALE ?? 1),
});
const madeOf = (pieces: string, between = '', maxLength = 6) =>
  fc
    .array(fc.constantFrom(...pieces.split('|')), { minLength: 1, maxLength })
    .map((all) => all.join(between));

/** Gives `undefined` for a refusal, and lets a fault through. */
function unlessRefused<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof ToolError) return undefined;
    throw error;
  }
}

describe('dates', () => {
  const zone = fc.constantFrom(
    'Asia/Shanghai',
    'America/New_York',
    'Pacific/Kiritimati',
    'Australia/Lord_Howe',
  );
  const calendar = fc
    .tuple(fc.integer({ min: 1.7e9, max: 1.9e9 }), zone, fc.constantFrom(1, 0, -1))
    .map(([seconds, name, lean]) => new Calendar(momentAt(seconds * 1000, name), lean));

  test('any words are read as a span or a moment, or refused', () => {
    const text = fc.oneof(
      madeOf(
        "in|at|a|half|past|to|of|end|mid|next|last|after|before|ago|from|0|1|12|31|9999|1.5|5th|9:30|24:00|pm|noon|night|day|weeks|month|year|hours|Fri|Feb|Q4|today|2/29|UTC|+25:00|constructor|'27",
        ' ',
      ),
      madeOf(
        '明|今|天|晚|上|下|午|中|旬|半|个|周|月|年|季度|底|初|第|最后|一|五|十|百|零|0|13|9999|1.5|号|点|差|刻|分|小时|前|后|内|过|北京|时间|(|)|:30|pm',
      ),
      madeOf('0|1|02|13|29|2027|9999|-|/|.|:|T|Z|+| ', '', 12),
    );
    fc.assert(
      fc.property(text, calendar, (given, on) => {
        const when = unlessRefused(() => readWhen(given, on));
        if (when && 'first' in when) expect(when.first.until(when.last).days).toBeGreaterThanOrEqual(0);
      }),
      runs(1000),
    );
  });

  test('a moment as Intl writes it, in English or Chinese, is read back', () => {
    const style = fc.constantFrom(
      ...(['en-US', 'en-GB', 'en-AU', 'zh-CN', 'zh-TW'] as const).flatMap((locale) =>
        (['full', 'long', 'medium'] as const).flatMap((dateStyle) =>
          (['h12', 'h23'] as const).map(
            (hourCycle) =>
              new Intl.DateTimeFormat(locale, { dateStyle, timeStyle: 'medium', hourCycle, timeZone: 'UTC' }),
          ),
        ),
      ),
    );
    const seconds = fc.integer({ min: 0, max: 2e9 });
    const utc = new Calendar(momentAt(0, 'UTC'));
    fc.assert(
      fc.property(seconds, style, (each, format) => {
        const when = readWhen(format.format(each * 1000), utc);
        expect('moment' in when && when.moment.epochMilliseconds, format.format(each * 1000)).toBe(
          each * 1000,
        );
      }),
      runs(500),
    );
  });

  test('both languages agree', () => {
    const count = fc.integer({ min: 1, max: 12 });
    const pairs = fc
      .tuple(count, count)
      .chain(([a, b]) =>
        fc.constantFrom(
          [`in ${a} months`, `${a}个月后`],
          [`${a} days ago at ${b}:15am`, `${a}天前${b === 12 ? '凌晨' : '上午'}${b}点一刻`],
          [`in ${a}h${b}m`, `${a}小时${b}分钟后`],
          [`end of Q${(a % 4) + 1}`, `第${(a % 4) + 1}季度末`],
          ['last Friday of next month', '下个月最后一个周五'],
          [`the ${a + 19}th`, `${a + 19}号`],
        ),
      );
    fc.assert(
      fc.property(pairs, calendar, (texts, on) => {
        const [english, chinese] = texts.map((text) =>
          JSON.stringify(unlessRefused(() => readWhen(text, on))),
        );
        expect(english).toBe(chinese);
        if (on.lean !== 0) expect(english).toBeDefined();
      }),
      runs(100),
    );
  });
});

test('any todo.txt line with a title is written so that it reads the same', () => {
  const line = madeOf(
    'x|(A)|(a)|2027-01-01|1/2/2027| | | | |\t|\u3000|+|@|a|会|😀|%|%20|%0A|:|due:|pri:B|desc:|esc:url|created:2027-01-01',
    '',
    10,
  );
  fc.assert(
    fc.property(line, (text) => {
      const parsed = parseLine(text);
      // As an import does.
      const read = {
        ...parsed,
        title: parsed.title.trim(),
        tags: [...new Set(parsed.tags.map((tag) => tag.trim()))].sort(),
      };
      fc.pre(read.title !== '' && !read.tags.includes('') && !read.due?.includes('%'));
      const again = parseLine(formatLine(read));
      expect({ ...again, tags: again.tags.sort() }).toEqual(read);
    }),
    runs(1000),
  );
});

describe('SQL text', () => {
  const inside = madeOf(';|?|:a|$1|--|/*|#|\n|\'|"|`|[|\\|$$|@|茶| ');

  test('nothing within quotes or a comment is a statement or a parameter', () => {
    const double = (mark: string) => (text: string) => mark + text.replaceAll(mark, mark + mark) + mark;
    const slashed = (text: string) => `'${text.replace(/['\\]/g, '\\$&')}'`;
    const line = (mark: string) => (text: string) => `${mark}${text.replaceAll('\n', '')}\n`;
    const block = (text: string) => `/* ${text.replaceAll('*', '')} */`;
    const forms = {
      sqlite: [double("'"), double('"'), double('`'), line('--'), block, (text) => `[${text}]`],
      postgres: [
        double("'"),
        double('"'),
        line('--'),
        block,
        (text) => `E${slashed(text)}`,
        (text) => `$茶1$${text}$茶1$`,
        (text) => `/* ${block(text)} ${text.replaceAll('*', '')} */`,
      ],
      mysql: [slashed, double('`'), line('-- '), line('#'), block],
    } satisfies Record<string, ((text: string) => string)[]>;
    const hidden = fc.array(fc.tuple(fc.nat(), inside), { maxLength: 3 });
    fc.assert(
      fc.property(fc.constantFrom('sqlite', 'postgres', 'mysql'), hidden, (dialect, pieces) => {
        const text = pieces
          .map(([index, each]) => forms[dialect][index % forms[dialect].length]?.(each))
          .join(' ');
        const sql = `select ${text} :id`;
        expect(singleStatement(`${sql};`, dialect)).toBe(sql);
        expect(numberParameters(sql, dialect)).toEqual({
          sql: `select ${text} ${dialect === 'postgres' ? '$1' : '?'}`,
          names: ['id'],
        });
        expect(() => singleStatement(`${sql}; select 2`, dialect)).toThrow('Only one statement');
      }),
      runs(1000),
    );
  });

  test('what passes as one statement is one to SQLite, with as many values', () => {
    const db = new DatabaseSync(':memory:');
    const sql = madeOf("1|a|?|?2|,|,|+| |;|'|''|\"|[|]|--|/*|*/|\n|a$|-", '', 7).map(
      (text) => `select ${text}`,
    );
    fc.assert(
      fc.property(sql, (text) => {
        const statement = unlessRefused(() => singleStatement(text, 'sqlite'));
        if (!statement) return;
        let prepared: ReturnType<typeof db.prepare>;
        try {
          prepared = db.prepare(statement);
        } catch {
          return;
        }
        expect(prepared.sourceSQL).toBe(statement);
        const counts = Array.from({ length: 250 }, (_, count) => Array(count).fill(1));
        const values = counts.find((each) => unlessRefused(() => bind(statement, each, 'sqlite')));
        prepared.all(...(values ?? []));
        expect(() => prepared.all(...(values ?? []), 1)).toThrow(/out of range/);
        expect(values).toBeDefined();
      }),
      runs(2000),
    );
    db.close();
  });
});

test('a damaged OpenAPI document gives tools that run, or says what is wrong', async () => {
  const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });
  const file = { type: 'string', format: 'binary' };
  const sample = JSON.stringify({
    openapi: '3.0.3',
    servers: [{ url: 'http://127.0.0.1:{port}', variables: { port: { default: '1' } } }],
    security: [{ key: [] }],
    paths: {
      '/notes/{id}': {
        parameters: [{ name: 'id', in: 'path', schema: { type: 'string', pattern: '.', minLength: 1 } }],
        get: {
          tags: ['a'],
          parameters: [
            { name: 'tags', in: 'query', explode: false, schema: { type: 'array', items: ref('Tag') } },
          ],
        },
        put: {
          operationId: 'save',
          requestBody: { required: true, content: { 'application/json': { schema: ref('Note') } } },
        },
        post: {
          requestBody: {
            content: {
              'multipart/form-data': {
                schema: { properties: { file } },
                encoding: { file: { contentType: 'text/*' } },
              },
            },
          },
        },
      },
    },
    components: {
      securitySchemes: { key: { type: 'apiKey', in: 'query', name: 'key' } },
      schemas: {
        Tag: {
          anyOf: [
            { type: 'string', enum: ['a'] },
            { type: 'integer', minimum: 0, exclusiveMinimum: true },
          ],
          nullable: true,
        },
        Note: {
          allOf: [{ required: ['tags'], properties: { tags: { items: ref('Tag') }, parent: ref('Note') } }],
        },
      },
    },
  });
  const given = { id: '1', tags: ['a'], parent: { tags: [1] }, file: 'a', body: { tags: ['a'] } };
  const places = (node: object): [object, string][] =>
    Object.entries(node).flatMap(([key, member]) => [
      [node, key] as [object, string],
      ...(member && typeof member === 'object' ? places(member) : []),
    ]);
  const junk = fc.constantFrom<unknown>(
    undefined,
    null,
    true,
    7,
    '',
    'x',
    '#/%',
    '#/%ff',
    [],
    [null],
    {},
    { a: null },
    ref('Note'),
    ref('Tag'),
    { $ref: '#' },
    { allOf: Array(9).fill(ref('Note')) },
  );
  const settings = settingsSchema.parse({ openapi: 'api.json', credentials: 'secret' });
  const FAULT =
    /Cannot (read|convert|destructure)|is not (a function|iterable)|call stack|URI malformed|Invalid URL/;

  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(fc.nat(), junk), { minLength: 1, maxLength: 3 }), async (edits) => {
      const document = JSON.parse(sample);
      for (const [index, value] of edits) {
        const all = places(document);
        Reflect.set(...(all[index % all.length] as [object, string]), structuredClone(value));
      }
      const plan = await makePlan(
        { bytes: Buffer.from(JSON.stringify(document)), file: undefined },
        settings,
      ).catch((error) => {
        expect(error).toBeInstanceOf(UsageError);
        expect(error.explanation).not.toMatch(FAULT);
      });
      if (!plan) return;
      expect(JSON.stringify(plan.leftOut)).not.toMatch(FAULT);
      for (const route of plan.routes.map((text): Route => JSON.parse(text))) {
        const input = prepareInput(argumentSchema(route.schema), route.name);
        const args = Object.entries(given).filter(([name]) => name in (input.published.properties ?? {}));
        await input
          .read(Object.fromEntries(args))
          .then((read) =>
            expect(buildRequest(route, fencesOf(plan), read as never, undefined).url.origin).toBe(
              plan.origin,
            ),
          )
          .catch((error) => expect(error instanceof ToolError, error.stack).toBe(true));
      }
    }),
    runs(200),
  );
});
