import type { StdioOptions } from 'node:child_process';
import { createRequire, syncBuiltinESMExports } from 'node:module';
import type { Writable } from 'node:stream';

/** The real stdout. */
type Stdout = Pick<Writable, 'write' | 'on' | 'once'>;

const CLAIM = Symbol.for('mcpwright.stdout');
const load = createRequire(import.meta.url);

/**
 * Takes stdout for the caller alone. From here on, whatever else in this process or its children
 * writes there goes to stderr. Call it before loading anyone's code; later calls give the same stream.
 */
export function claimStdout(): Stdout {
  const holder = process.stdout as typeof process.stdout & { [CLAIM]?: Stdout };
  holder[CLAIM] ??= divert(holder);
  return holder[CLAIM];
}

function divert(stdout: typeof process.stdout): Stdout {
  const real = {
    write: stdout.write.bind(stdout),
    on: stdout.on.bind(stdout),
    once: stdout.once.bind(stdout),
  };
  stdout.write = ((...args: Parameters<typeof stdout.write>) => {
    process.stderr.write(...args);
    // A writer told to wait would wait for a drain of the wrong stream.
    return true;
  }) as typeof stdout.write;

  // Node cannot rebind a file descriptor, so each way of reaching descriptor 1 is redirected instead.
  const fs = load('node:fs');
  for (const name of ['write', 'writev', 'writeSync', 'writevSync', 'writeFileSync', 'appendFileSync']) {
    rewriteArguments(fs, name, ([target, ...rest]) => [target === 1 ? 2 : target, ...rest]);
  }
  const processes = load('node:child_process');
  const keepOffStdio = (args: unknown[]): unknown[] => args.map(withoutOurStdio);
  rewriteArguments(processes.ChildProcess.prototype, 'spawn', keepOffStdio);
  for (const name of ['spawnSync', 'execSync', 'execFileSync'])
    rewriteArguments(processes, name, keepOffStdio);
  syncBuiltinESMExports();
  return real;
}

type AnyFunction = (...args: unknown[]) => unknown;

function rewriteArguments(
  owner: Record<string, AnyFunction>,
  name: string,
  rewrite: (args: unknown[]) => unknown[],
): void {
  // A proxy keeps the function's own properties, which util.promisify reads.
  owner[name] = new Proxy(owner[name] as AnyFunction, {
    apply: (target, self, args) => Reflect.apply(target, self, rewrite(args)),
  });
}

/** A child that inherits stdio would write into the replies and read the requests. */
function withoutOurStdio(argument: unknown): unknown {
  const stdio: StdioOptions | undefined = Reflect.get(Object(argument), 'stdio');
  const streams = stdio === 'inherit' ? [stdio, stdio, stdio] : stdio;
  if (!Array.isArray(streams)) return argument;
  const redirected = streams.map((stream, index) => {
    const descriptor = stream === 'inherit' ? index : (Reflect.get(Object(stream), 'fd') ?? stream);
    if (descriptor === 0 && !process.stdin.isTTY) return 'ignore';
    return descriptor === 1 ? 2 : stream;
  });
  return { ...(argument as object), stdio: redirected };
}
