import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf, UsageError } from '../core/errors.ts';
import type { Runtime } from '../toolchain/runtime.ts';
import { browserCheck } from '../wire/http/browser-rules.ts';
import { consoleHandler } from './handler.ts';

const HOST = '127.0.0.1';
/** The browser keeps the language and the theme by port, so the same one is tried each time. */
export const USUAL_PORT = 3717;

/** Serves the console alone, on loopback. With no port named, it takes the usual one or else any. */
export async function listenForConsole(
  runtime: Pick<Runtime, 'store' | 'log'>,
  port: number | undefined,
): Promise<{ url: string; close(): Promise<void> }> {
  const admitsBrowser = browserCheck(HOST, {});
  const handle = consoleHandler(runtime, false);
  const server = createServer((request, response) => {
    if (admitsBrowser(request, response)) void handle(request, response);
  });
  const bind = (to: number): Promise<unknown> => once(server.listen(to, HOST), 'listening');
  await bind(port ?? USUAL_PORT).catch((cause: unknown) => {
    if (port === undefined) return bind(0);
    throw new UsageError(`The console cannot listen on port ${port}: ${messageOf(cause)}.`, {
      hint: 'Choose another with --port, or leave it out.',
    });
  });
  return {
    url: `http://${HOST}:${(server.address() as AddressInfo).port}/console/`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
