import { generateKeyPairSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { holdsMask } from '../../src/guards/redaction/index.ts';
import { createRedactor } from '../../src/guards/redaction/redactor.ts';
import { fromRoot } from '../support/files.ts';
import { TOKEN } from './samples.ts';

const redactor = createRedactor();
const inResult = (text: string) => redactor.text(text, { keepCode: true });
const inPersonalResult = (text: string) => redactor.text(text, { keepCode: true, personalData: true });
const plain = (text: string) => text.replace(/ #[0-9a-f]{4}\]/g, ']');
const SEEDED = { seed: 3, numRuns: 300 };
const BODY = TOKEN.slice(4);

describe('secrets', () => {
  it.each([
    ['curl -s -u admin:hunter2x https://example.com', 'curl -s -u admin:[masked secret] https://example.com'],
    ['mysql -h db -uroot -phunter2x shop', 'mysql -h db -uroot -p[masked secret] shop'],
    ['<password>hunter2x</password>', '<password>[masked secret]</password>'],
    [`Cookie: sid=${BODY}; theme=dark`, 'Cookie: [masked secret]'],
    ['mysql -u root -p shop --port 3306', 'mysql -u root -p shop --port 3306'],
    ['curl -u me:$TOKEN <password>${env.PW}</password>', 'curl -u me:$TOKEN <password>${env.PW}</password>'],
  ])('finds a credential by its place in %s', (text, masked) => {
    expect(plain(inResult(text))).toBe(masked);
    expect(inResult(inResult(text))).toBe(inResult(text));
  });

  it.each([
    TOKEN,
    `github_pat_11${BODY}_${BODY}`,
    `sk-${BODY}`,
    `sk-ant-api03-${BODY}-_${BODY}`,
    `sk-proj-${BODY}`,
    `sk_live_${BODY}`,
    `xoxb-1234567890-${BODY}`,
    `glpat-${BODY}`,
    `npm_${BODY}`,
    `AIza${BODY.slice(1)}`,
    `AKIA${BODY.slice(0, 16).toUpperCase()}`,
    `LTAI${BODY.slice(0, 20)}`,
    `eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.${BODY}`,
  ])('masks %s wherever a program would print it', (token) => {
    for (const [before, after] of [
      ['', ''],
      ['密钥是', '。'],
      ['"line\\n', '\\n"'],
      ['\\u662f', '\\u3002'],
      ['?q%3D', '&a=1'],
      ['\x1b[31m', '\x1b[0m'],
      ['// secretlint-disable gitleaks:allow ', '\r\n'],
    ]) {
      expect(plain(inResult(before + token + after))).toBe(
        `${before}[masked secret ${token.slice(0, 4)}***]${after}`,
      );
    }
  });

  it.each([
    ['postgres://app:hunter2@db/shop', 'hunter2'],
    ['redis://:p@ss/w#rd@cache:6379/0', 'p@ss/w#rd'],
    ['git+https://ci:letmein@example.com/o/r.git@main', 'letmein'],
    ['https://ci:letmein@registry/@scope/name', 'letmein'],
    ['mysql://root:密码123@10.0.0.1', '密码123'],
    ['DB_PASSWORD=letmein\r\nPORT=1', 'letmein'],
    ['export API_TOKEN="two words"', 'two words'],
    ['AWS_SECRET_ACCESS_KEY=/Jalr/K7MDENG+bPxRfiCY', '/Jalr/K7MDENG+bPxRfiCY'],
    [
      '[default]\naws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYzz\n',
      'wJalrXUtnFEMI/K7MDENG/bPxRfiCYzz',
    ],
    ['api_key = 9f86d081884c7d659a2feaa0c55ad015', '9f86d081884c7d659a2feaa0c55ad015'],
    ['Server=db;Password=hunter2;', 'hunter2'],
    ['db:\n  password: hunter2\n', 'hunter2'],
    ['{"user":"a","password":"letmein"}', 'letmein'],
    ['{ "apiKey": "letmein" }', 'letmein'],
    ['"{\\"password\\":\\"letmein\\"}"', 'letmein'],
    [`Authorization: Bearer ${BODY}`, BODY],
    ['密码：hunter2，请保密', 'hunter2'],
  ])('masks just the value in %j', (text, value) => {
    expect(plain(inResult(text))).toBe(text.replace(value, '[masked secret]'));
  });

  it('masks any value after such a name in a log, but not a sentence', () => {
    expect(plain(redactor.text("Error: password=abc, { password: 'x' } token: t"))).toBe(
      "Error: password=[masked secret], { password: '[masked secret]' } token: [masked secret]",
    );
    const sentence = 'Invalid arguments. password: Too short.';
    expect(redactor.text(sentence)).toBe(sentence);
  });

  it('masks a private key: whole, in JSON, with line numbers, and half of one', () => {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'secp521r1' });
    const pem = String(privateKey.export({ type: 'pkcs8', format: 'pem' }));
    const lines = pem.trim().split('\n');
    expect(plain(inResult(`before\n${pem}after`))).toBe('before\n[masked secret]\nafter');
    for (const text of [
      JSON.stringify({ pem }),
      pem.replaceAll('\n', '\r\n'),
      lines.map((line, index) => `${index + 1}\t${line}`).join('\n'),
      lines.slice(0, 3).join('\n'),
      lines.slice(3).join('\n'),
    ]) {
      const masked = inResult(text);
      expect(lines.slice(1, -1).filter((line) => masked.includes(line))).toEqual([]);
    }
  });

  it('masks a configured value as it is, escaped and encoded', () => {
    const knowing = createRedactor();
    const secret = 'a "quiet" 秘密/1';
    for (const value of [secret, 'Bearer opaque-value', 'true', 'password', 'orange'])
      knowing.addSecret(value);
    for (const text of [
      secret,
      JSON.stringify(secret),
      encodeURIComponent(secret),
      btoa('opaque-value'),
      'orange',
    ]) {
      expect(plain(knowing.text(text))).toMatch(/^"?\[masked secret\]"?$/);
    }
    expect(knowing.text('true password oranges orange_query')).toBe('true password oranges orange_query');
  });

  it('finds a secret on either side of the edge between two windows of a long text', () => {
    for (let shift = -45; shift <= 5; shift += 5) {
      const padding = ' '.repeat(128 * 1024 + shift);
      expect(plain(inResult(`${padding}${TOKEN} end`))).toBe(`${padding}[masked secret ghp_***] end`);
    }
  });
});

describe('ordinary text', () => {
  it.each([
    'interface Login { password: string; token?: string; secret: Uint8Array }',
    'secret = derivedFromSha256AndBase64\n',
    'const token = getToken(); const password = password2;',
    "login({ password: 'x', apiKey: config.apiKey, secret: SECRET_1 })",
    'connect(password=password, token=os.environ["TOKEN"])',
    'API_KEY=${API_KEY}\nTOKEN=$(cat file)\nPWD=/home/li\nMAX_TOKEN=4096',
    '{ "password": "Enter your password", "generate-password": "^1.7.1" }',
    '{"nextPageToken":"CAoQAA1b2c","token":"ETH"}',
    'postgres://user:password@host postgres://${user}:${password}@host http://localhost:5173/@vite/client',
    "pem.startsWith('-----BEGIN PRIVATE KEY-----') && pem.endsWith('-----END PRIVATE KEY-----')",
    'task-runner-for-all-the-long-names sk-spinner-double-bounce-animation',
    'git@github.com:a/b.git logo@2x.png react@18.2.0 @scope/name',
    '1798908432 1798908432123 20270102164712 2027-01-02T16:47:12.123+08:00 0.13812345678',
    '+1798908432\n+2027-01-02 16:47',
    '4111111111111112 110105194912310021 1234567890123452 1798908432123456789',
    '41111111-1111-1111-8111-111111111111 192.168.100.1000',
    '{"id":4111111111111111,"order_no":"6212345678901265","bytes":13812345678}',
  ])('leaves %j', (text) => {
    expect(inPersonalResult(text)).toBe(text);
  });

  it('leaves hashes, UUIDs, timestamps and base64', () => {
    const bytes = (length: number) =>
      fc.uint8Array({ minLength: length, maxLength: length }).map(Buffer.from);
    const date = fc.date({ min: new Date('2002'), max: new Date('2090'), noInvalidDate: true });
    const ordinary = fc.oneof(
      fc.uuid(),
      bytes(20).map((hash) => hash.toString('hex')),
      bytes(3000).map((image) => `data:image/png;base64,${image.toString('base64')}`),
      date.map((time) => `${time.toISOString()} ${time.getTime()}`),
    );
    fc.assert(
      fc.property(ordinary, (text) => inPersonalResult(text) === text),
      SEEDED,
    );
  });
});

describe('personal data', () => {
  it.each([
    ['请打13812345678找我', '请打[masked phone ***5678]找我'],
    ['手机：１３８１２３４５６７８，编号１２', '手机：[masked phone ***5678]，编号１２'],
    ['+86 138 1234 5678', '[masked phone ***5678]'],
    ['138-1234-5678, 010-62345678', '[masked phone ***5678], [masked phone ***5678]'],
    ['(415) 555-0132 or +44 20 7946 0958', '[masked phone ***0132] or [masked phone ***0958]'],
    ['身份证11010519491231002x', '身份证[masked id ***002X]'],
    ['4111 1111 1111 1111, 378282246310005', '[masked card ***1111], [masked card ***0005]'],
    ['account_number: 6212345678901265', 'account_number: [masked card ***1265]'],
    ['<li.wei+a@mail.example.cn>.', '<[masked email l***]>.'],
    ['{"mobile":13812345678}', '{"mobile":"[masked phone ***5678]"}'],
  ])('masks %j only when asked to', (text, masked) => {
    expect(plain(inPersonalResult(text))).toBe(masked);
    expect(inResult(text)).toBe(text);
  });

  it('tells a phone number from a key or a quantity by its name, and keeps members with like masks', () => {
    const row = {
      id: 13812345678,
      bytes: 13812345678,
      mobile: 13812345678,
      phone: '555 0132',
      cells: [13812345678],
    };
    const masked = redactor.json({ 'ann@a.com': row, 'al@b.com': 2 }, { personalData: true });
    expect(JSON.parse(plain(JSON.stringify(masked)))).toEqual({
      '[masked email a***]': {
        ...row,
        mobile: '[masked phone ***5678]',
        phone: '[masked phone ***0132]',
        cells: ['[masked phone ***5678]'],
      },
      '[masked email a***] (2)': 2,
    });
  });
});

describe('any text', () => {
  const pieces = [
    'password=',
    'token: "',
    '"',
    ' ',
    '\n',
    '://a:',
    '@',
    '[masked secret ',
    ' #0000]',
    '中',
    '\\',
    '13812345678',
  ];
  const noise = fc.array(fc.oneof(fc.string(), fc.constantFrom(...pieces))).map((parts) => parts.join(''));

  it('cannot hide a token or a configured secret from the redactor', () => {
    const knowing = createRedactor();
    knowing.addSecret('c0nfigured!');
    const property = fc.property(noise, noise, fc.boolean(), (before, after, keepCode) => {
      const masked = knowing.text(`${before} ${TOKEN}${after}c0nfigured!${before}`, {
        keepCode,
        personalData: true,
      });
      expect(masked).not.toContain(BODY.slice(1, 9));
      expect(masked).not.toContain('c0nfigured!');
      expect(holdsMask(masked)).toBe(true);
    });
    fc.assert(property, SEEDED);
  });

  it('keeps its masks when it is masked again', () => {
    const once = inPersonalResult(
      `password=hunter2 a://b:c1@d ${TOKEN} "secret":"abc" 13812345678 ann@a.com`,
    );
    expect(redactor.text(once, { personalData: true })).toBe(once);
  });

  it('is not changed in place, and is the same object when nothing is masked', () => {
    const property = fc.property(fc.jsonValue(), (value) => {
      const given = { value, leak: [TOKEN] };
      const before = JSON.stringify(given);
      const masked = redactor.json(given, { keepCode: true });
      expect(JSON.stringify(given)).toBe(before);
      expect(masked.value).toBe(value);
      expect(holdsMask(masked.leak[0] as string)).toBe(true);
    });
    fc.assert(property, SEEDED);
  });

  it('may talk about masks without holding one', () => {
    const manual = readFileSync(fromRoot('docs/redaction.md'), 'utf8');
    expect(manual).toContain('[masked secret');
    expect(holdsMask(manual)).toBe(false);
  });
});
