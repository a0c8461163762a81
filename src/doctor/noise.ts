import { fileURLToPath } from 'node:url';
import { shortPath } from '../toolchain/paths.ts';
import type { CommandTarget } from '../wire/remote/target.ts';
import { error, type Finding, some } from './finding.ts';
import { type Run, runProgram } from './stdio.ts';

const MARK = 'mcpwright-noise ';
const MAX_SHOWN_LINES = 5;

/** Loaded into a Node server, it puts on stderr the stack of each write to stdout that is no message. */
const TRACER = `
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
let left = 20;
function watch(owner, name, dataOf) {
  const real = owner[name];
  owner[name] = new Proxy(real, { apply(target, self, args) {
    const text = String(dataOf(args) ?? '');
    if (text.trim() && !/^[{].*"jsonrpc"/.test(text) && left-- > 0) {
      const limit = Error.stackTraceLimit;
      Error.stackTraceLimit = 30;
      process.stderr.write('\\n${MARK}' + JSON.stringify(new Error().stack.replace(/.*data:text.*/g, '')) + '\\n');
      Error.stackTraceLimit = limit;
    }
    return Reflect.apply(target, self, args);
  } });
}
watch(process.stdout, 'write', (args) => args[0]);
for (const name of ['write', 'writeSync', 'writeFileSync']) watch(fs, name, (args) => args[0] === 1 ? args[1] : '');
syncBuiltinESMExports();`;

/** Explains what a server wrote to stdout. To find the line, it is started once more. */
export async function explainNoise(run: Run, target: CommandTarget, timeoutMs: number): Promise<Finding> {
  const output = run.noise.slice(0, MAX_SHOWN_LINES).join('\n');
  const [first = ''] = run.noise;
  if (
    /^Content-Length:/i.test(first) ||
    (first.trim() === '{' && run.noise.some((line) => line.includes('"jsonrpc"')))
  ) {
    const problem = 'Its messages on stdout are not one to a line, so a host never sees a reply.';
    return error(
      'stdout-noise',
      problem,
      'Write each message as JSON on one line, with no header and no indentation.',
      output,
    );
  }
  const places = await findWriters(target, run.unanswered ? timeoutMs / 3 : timeoutMs);
  const effect = run.isGlued
    ? 'With no newline after it, it spoils the next reply, so a host hangs.'
    : 'Some hosts show an error or disconnect.';
  const from = places.length > 0 ? `, from ${some(places)}` : '';
  const fix = /^> \S+@\S* /.test(first)
    ? 'That is the banner of "npm run". Start the script with node itself, or add --silent.'
    : 'Log to stderr: console.error in JavaScript, print(…, file=sys.stderr) in Python.';
  return error(
    'stdout-noise',
    `It writes to stdout something that is not a message${from}. ${effect}`,
    fix,
    output,
  );
}

async function findWriters(target: CommandTarget, timeoutMs: number): Promise<string[]> {
  const tracer = `--enable-source-maps --import=data:text/javascript,${encodeURIComponent(TRACER)}`;
  const NODE_OPTIONS = `${target.env?.NODE_OPTIONS ?? ''} ${tracer}`;
  const { stderr } = await runProgram({ ...target, env: { ...target.env, NODE_OPTIONS } }, timeoutMs);
  const places = stderr
    .filter((line) => line.startsWith(MARK))
    .flatMap((line) => writerIn(line.replaceAll('\\\\', '\\')));
  return [...new Set(places)];
}

/** The innermost frame of the user's own, or else of a library. `stack` has its line breaks escaped. */
function writerIn(stack: string): string[] {
  const frames = stack.split(/\\n +at /).flatMap((frame) => {
    const [, source, line] = /^(?:.*? \(|async )?((?:file:|\/|[A-Za-z]:\\).+?):(\d+):\d+/.exec(frame) ?? [];
    return source
      ? [`${shortPath(source.startsWith('file:') ? fileURLToPath(source) : source)}:${line}`]
      : [];
  });
  const own = frames.find((frame) => !frame.includes('node_modules'));
  const library = /.*node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)/.exec(frames[0] ?? '')?.[1];
  if (library === 'npm') return [];
  return own ? [library ? `${own} (through ${library})` : own] : frames.slice(0, 1);
}
