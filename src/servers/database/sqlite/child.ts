// A running SQLite query cannot be interrupted, so queries run in child processes, which can be killed.
// This module is their entry. It is only ever imported dynamically, so the bundle gives it a file of its own.
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import type { ToolError } from '../../../author/index.ts';
import type { Rows, Statement } from '../engine.ts';

export type Request = { file: string; statement: Statement };
export type Reply = { rows: Rows } | { error: Pick<ToolError, 'message' | 'hint' | 'code'> };

export const CHILD_FILE: string = fileURLToPath(import.meta.url);
export const CHILD_FLAG = '--mcpwright-sqlite-child';

// An endless query would outlive a parent that was killed. On Windows a child ends with its parent.
const WATCH_PARENT = `setInterval(() => process.ppid === ${process.ppid} || process.kill(process.pid, 'SIGKILL'), 500)`;

if (process.argv[2] === CHILD_FLAG) {
  new Worker(WATCH_PARENT, { eval: true, execArgv: [] }).unref();
  process.on('message', async ({ file, statement }: Request) => {
    const { readRows } = await import('./reader.ts');
    try {
      process.send?.({ rows: readRows(file, statement) } satisfies Reply);
    } catch (error) {
      const { message, hint, code } = error as ToolError;
      process.send?.({ error: { message, hint, code } } satisfies Reply);
    }
  });
}
