import { fork } from 'node:child_process';
import { existsSync } from 'node:fs';
import { ToolError } from '../../../author/index.ts';
import type { Engine, Session } from '../engine.ts';
import { cannotConnect, connectionLost } from '../errors.ts';
import { catalog } from './catalog.ts';
import type { Reply, Request } from './child.ts';

export function sqlite(file: string): Engine {
  return { catalog, open: () => openSession(file) };
}

async function openSession(file: string): Promise<Session> {
  if (!existsSync(file)) throw cannotConnect(`there is no file ${file}`);
  const { CHILD_FILE, CHILD_FLAG } = await import('./child.ts');
  const child = fork(CHILD_FILE, [CHILD_FLAG], {
    // Run from source, the entry is TypeScript.
    execArgv: CHILD_FILE.endsWith('.ts') ? ['--import', 'jiti/register'] : [],
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  let onReply: ((reply: Reply) => void) | undefined;
  child.on('message', (reply: Reply) => onReply?.(reply));
  const gone = new Promise<void>((resolve) => child.once('exit', resolve).on('error', () => resolve()));
  gone.then(() => onReply?.({ error: connectionLost() }));

  return {
    isOpen: () => child.connected && !child.killed,
    async run(statement) {
      const reply = await new Promise<Reply>((resolve) => {
        onReply = resolve;
        child.send({ file, statement } satisfies Request);
      });
      if ('rows' in reply) return reply.rows;
      throw new ToolError(reply.error.message, reply.error);
    },
    close() {
      child.kill('SIGKILL');
      return gone;
    },
  };
}
