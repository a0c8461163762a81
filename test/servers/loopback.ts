import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export interface Received {
  method: string;
  /** As it was on the wire. */
  target: string;
  path: string;
  query: Record<string, string>;
  headers: IncomingHttpHeaders;
  body: string;
  bytes: Buffer;
}

/** Returns a JSON value to send with the response's status, or `undefined` after taking the response over. */
export type Answer = (request: Received, response: ServerResponse) => unknown;

/** A stand-in for a web service, which records what it receives. */
export async function loopback(answer: Answer) {
  const received: Received[] = [];
  const server = createServer(async (incoming, response) => {
    const { method = '', url: target = '', headers } = incoming;
    const { pathname: path, searchParams } = new URL(target, 'http://127.0.0.1');
    const query = Object.fromEntries(searchParams);
    const bytes = await buffer(incoming);
    const request = { method, target, path, query, headers, body: String(bytes), bytes };
    received.push(request);
    const reply = await answer(request, response);
    if (reply !== undefined)
      response.setHeader('content-type', 'application/json').end(JSON.stringify(reply));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, received };
}

export const failWith =
  (status: number, body: unknown = {}, headers: Record<string, string> = {}): Answer =>
  (_request, response) => {
    response.statusCode = status;
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
    return body;
  };
