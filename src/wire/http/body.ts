import type { IncomingMessage, ServerResponse } from 'node:http';
import { MAX_MESSAGE_BYTES } from '../../core/limits.ts';
import { EDGE } from '../excess.ts';
import { parse, serialize, tooLarge } from '../messages.ts';
import { refuse, sendJson } from './responder.ts';

/** Hands on what `parse` makes of a request's body, or refuses the request. */
export function readBody(
  request: IncomingMessage,
  response: ServerResponse,
  use: (parsed: unknown) => void,
): void {
  // A web page can post other types to this machine without the browser asking first.
  if (!/^application\/json\s*(;|$)/i.test(request.headers['content-type'] ?? '')) {
    refuse(response, 415, 'Send the header "Content-Type: application/json".');
    return;
  }
  let chunks: Buffer[] | undefined = [];
  let size = 0;
  const announced = Number(request.headers['content-length'] ?? 0);
  request.on('data', (chunk: Buffer) => {
    if (!chunks) return;
    chunks.push(chunk);
    size += chunk.length;
    if (Math.max(size, announced) <= MAX_MESSAGE_BYTES) return;
    // The rest is read and dropped: a client that is cut off while it sends never sees the reason.
    sendJson(response, 413, serialize(tooLarge(chunks[0]?.toString('utf8', 0, EDGE))));
    chunks = undefined;
  });
  request.on('end', () => {
    if (!chunks) return;
    const body = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
    // A client that has hung up by then would never be heard to do so.
    if (ready.push(() => response.destroyed || use(parse(body.toString()))) === 1) setImmediate(serveReady);
  });
}

// Requests that arrive together are served together. Run one at a time between the reads and writes of
// their sockets, the same code takes about a third more CPU.
const ready: (() => void)[] = [];
const MAX_A_TURN = 64;

function serveReady(): void {
  for (const serve of ready.splice(0, MAX_A_TURN)) void Promise.resolve().then(serve);
  if (ready.length > 0) setImmediate(serveReady);
}
