import { once } from 'node:events';
import { constants, open } from 'node:fs/promises';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { digest } from '../../core/json.ts';
import { codeOf } from './file-errors.ts';
import { fold } from './protection.ts';

type Release = () => unknown;

/** The BSD flag that Node does not name. */
const O_EXLOCK = 0x20;
const lastInLine = new Map<string, Promise<unknown>>();

/**
 * Runs `work` while no other mcpwright on this machine holds these paths. The kernel holds each lock, so
 * a killed process leaves none behind and there is never a stale one to break.
 */
export function withLocks<T>(
  paths: readonly string[],
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  const names = [...new Set(paths.map((path) => `mcpwright-${digest(fold(path)).slice(0, 32)}`))].sort();
  return names.reduceRight((inner, name) => () => withLock(name, signal, inner), work)();
}

async function withLock<T>(name: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const turn = Promise.allSettled([lastInLine.get(name)]).then(async () => {
    const release = await acquire(name, signal);
    try {
      return await work();
    } finally {
      await release();
    }
  });
  lastInLine.set(name, turn);
  try {
    return await turn;
  } finally {
    if (lastInLine.get(name) === turn) lastInLine.delete(name);
  }
}

async function acquire(name: string, signal: AbortSignal): Promise<Release> {
  for (;;) {
    signal.throwIfAborted();
    try {
      return await take(name);
    } catch (error) {
      if (codeOf(error) !== 'EADDRINUSE' && codeOf(error) !== 'EAGAIN') throw error;
    }
    await sleep(2 + Math.random() * 10);
  }
}

async function take(name: string): Promise<Release> {
  if (process.platform !== 'linux' && process.platform !== 'win32') {
    const { O_CREAT, O_NONBLOCK, O_NOFOLLOW } = constants;
    const file = await open(`/tmp/${name}.lock`, O_CREAT | O_NONBLOCK | O_NOFOLLOW | O_EXLOCK, 0o444);
    return () => file.close();
  }
  // Only one process can listen on a name.
  const server = createServer((socket) => socket.destroy());
  server.listen({
    path: process.platform === 'linux' ? `\0${name}` : `\\\\.\\pipe\\${name}`,
    exclusive: true,
  });
  await once(server, 'listening');
  return () => server.close();
}
