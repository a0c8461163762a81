import type { Caller } from '../core/service.ts';
import { type BatchSink, Connection, serializeReply } from './connection.ts';
import type { Endpoint } from './endpoint.ts';
import { splitLines } from './lines.ts';
import { parse, tooLarge } from './messages.ts';
import { claimStdout } from './stdout.ts';

const MAX_UNWRITTEN = 64 * 1024;
/** Writes that may wait for a client that is not reading, before its requests wait too. */
const MAX_BACKLOG = 1000;

interface StdioListener {
  /** Settles when the client has gone: stdin ended, or stdout broke. */
  gone: Promise<void>;
  /** Settles once every reply has been written. */
  close(): Promise<void>;
}

/** Serves one client on this process's stdin and stdout, a message a line. */
export function listenOnStdio(endpoint: Endpoint, caller: Caller): StdioListener {
  const { stdin } = process;
  const stdout = claimStdout();
  let unwritten = '';
  let backlog = 0;

  function flush(): void {
    if (unwritten === '') return;
    const hasRoom = stdout.write(unwritten);
    unwritten = '';
    if (!hasRoom && ++backlog > MAX_BACKLOG) stdin.pause();
  }
  stdout.on('drain', () => {
    backlog = 0;
    stdin.resume();
  });

  const connection = new Connection(endpoint, { caller, connection: 'stdio' }, (text) => {
    unwritten += `${text}\n`;
    flush();
  });
  // Replies that are ready together share one write, which costs more than the rest of a small call.
  const sink: BatchSink = {
    send: connection.sink.send,
    finish(reply) {
      if (!reply) return;
      if (unwritten === '') setImmediate(flush);
      unwritten += `${serializeReply(reply)}\n`;
      if (unwritten.length > MAX_UNWRITTEN) flush();
    },
  };
  const lines = splitLines({
    line: (text) => connection.receive(parse(text), sink),
    oversize: (head, tail) => connection.receive(tooLarge(head, tail), sink),
  });

  return {
    gone: new Promise((resolve) => {
      stdin.on('data', lines.push);
      stdin.once('end', () => {
        lines.end();
        resolve();
      });
      stdin.on('error', () => resolve());
      stdout.on('error', () => resolve());
    }),
    async close() {
      stdin.off('data', lines.push).pause();
      await connection.close();
      flush();
      await new Promise((resolve) => stdout.write('', resolve));
    },
  };
}
