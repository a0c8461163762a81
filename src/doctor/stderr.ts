import { stripVTControlCharacters } from 'node:util';
import { error, type Finding, warning } from './finding.ts';
import type { Run } from './stdio.ts';

const SHOWN_LINES = 15;
const VARIABLE = /\b[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\b|(?<=variable:? ['"]?|KeyError: ')[A-Z]{3,}\b/g;
const IS_LACKING =
  /missing|required|\b(not|must be|please) (set|defined|provide)|\bunset\b|KeyError|未设置|未配置|缺少|请设置/i;

const TYPE_FIX = 'Put "type": "module" in its package.json, or name the file .mjs.';

/** What a dying program's words mean. The first that matches wins. */
const CAUSES: [pattern: RegExp, code: Finding['code'], problem: string, fix: string][] = [
  [
    /env: \W?(\w[\w.-]*)\W?: No such file/,
    'not-on-path',
    'It needs "$1", which is not on the PATH that it gets.',
    'Add the folder of $1 to "PATH" in its "env".',
  ],
  [
    /Unknown file extension "\.\w*ts"|\.[cm]?ts:\d+\r?\n(.*\r?\n){1,3}SyntaxError/,
    'not-built',
    'This Node cannot run this TypeScript.',
    'Build it and start the .js file, or start it with tsx.',
  ],
  [
    /Cannot use import statement outside a module|Unexpected token 'export'/,
    'module-type',
    'It is an ES module, and Node ran it as CommonJS.',
    TYPE_FIX,
  ],
  [
    /(\w+) is not defined in ES module scope/,
    'module-type',
    'It uses $1, and Node ran it as an ES module.',
    'Use import, or name the file .cjs.',
  ],
  [
    /ERR_REQUIRE_(ESM|ASYNC_MODULE)/,
    'module-type',
    'It loads an ES module with require().',
    `Use import. ${TYPE_FIX}`,
  ],
  [
    /EBADENGINE|ERR_UNKNOWN_BUILTIN_MODULE|Unexpected token '(\?\??=?|\.|with)'|\b(fetch|\w+Stream|File|AbortController) is not defined|node: bad option/,
    'old-node',
    'It needs a newer Node than the one that runs it.',
    'Give the full path of a newer node as the command.',
  ],
  [
    /Cannot find (?:module |package )?['"]((?:\.|\/|[A-Za-z]:).*?)['"]/,
    'missing-module',
    'It cannot find its file $1.',
    'Build it again. In an ES module, an import needs its ending, as in "./tools.js".',
  ],
  [
    /Cannot find (?:module |package )?['"](.+?)['"]/,
    'missing-module',
    'The package "$1" is not installed where it looks.',
    'Run "npm install" in its project.',
  ],
  [
    /No module named '?([\w.]+)/,
    'missing-module',
    'This Python has no module "$1".',
    'Install it, or give the python of its virtual environment as the command.',
  ],
  [
    /npm (?:ERR!|error) 404 +'(.+?)' is not in/,
    'missing-module',
    'The registry has no package "$1".',
    'Check its name in "args".',
  ],
];

function excerptOf({ stderr }: Run): string | undefined {
  const lines = stderr.map(stripVTControlCharacters).filter((line) => !/^\s+at .*\bnode:/.test(line));
  if (lines.length <= SHOWN_LINES) return lines.join('\n') || undefined;
  const cause = lines.slice(0, -SHOWN_LINES).findLast((line) => /^\w*(Error|Exception)\b/.test(line));
  return [cause, '…', ...lines.slice(-SHOWN_LINES)].filter(Boolean).join('\n');
}

/** Why a program ended before it had answered. */
export function explainExit(run: Run, env: Record<string, string>): Finding {
  const text = stripVTControlCharacters([...run.stderr, ...run.noise].join('\n'));
  const output = excerptOf(run) ?? (run.noise.slice(-SHOWN_LINES).join('\n') || undefined);
  const exit = `It ${run.exit} before it answered ${run.unanswered}.`;
  for (const [pattern, code, problem, fix] of CAUSES) {
    const match = pattern.exec(text);
    const fill = (words: string): string => words.replaceAll('$1', () => match?.[1] ?? '');
    if (match) return error(code, `${fill(problem)} ${exit}`, fill(fix), output);
  }
  const lacking = text
    .split('\n')
    .filter((line) => IS_LACKING.test(line))
    .flatMap((line) => line.match(VARIABLE) ?? []);
  const name = lacking.findLast((each) => !env[each] && !each.startsWith('ERR_'));
  if (name) {
    const shell = process.env[name]
      ? ' Your shell has it, but the server is not given that environment.'
      : '';
    const fix = `Set ${name} in the "env" of its entry, or with --env on "mcpwright install".`;
    return error('missing-variable', `It needs the variable ${name}.${shell} ${exit}`, fix, output);
  }
  const fix = output
    ? 'Go by what it printed, below.'
    : 'It printed nothing. Check that it connects a stdio transport and then keeps reading stdin.';
  return error('early-exit', exit, fix, output);
}

/** Why a program that is still running has not answered. */
export function explainSilence(run: Run, timeoutMs: number): Finding {
  const problem = `It gave no answer to ${run.unanswered} within ${timeoutMs / 1000} s.`;
  const output = excerptOf(run);
  if (run.isUnterminated)
    return error(
      'no-answer',
      `${problem} Its reply has no newline after it.`,
      'End each message with a newline.',
      output,
    );
  if (
    run.unanswered === 'initialize' &&
    /(listening|running|started).*(https?:\/\/|\bport\b)/i.test([...run.stderr, ...run.noise].join('\n'))
  ) {
    const fix = 'Give it its option for stdio, or start it yourself and name its "url".';
    return error('wrong-transport', `${problem} It seems to serve HTTP, not stdio.`, fix, output);
  }
  const fix =
    'Check that it reads stdin, flushes stdout and waits for no key press; docker needs -i. If it is only slow, raise --timeout.';
  return error('no-answer', problem, fix, output);
}

export function warningsOnStderr({ stderr }: Run): Finding[] {
  if (!stderr.some((line) => line.includes('MODULE_TYPELESS_PACKAGE_JSON'))) return [];
  return [
    warning(
      'module-type',
      'It is an ES module, and does not say so. Before 20.19, Node refuses it.',
      TYPE_FIX,
    ),
  ];
}
