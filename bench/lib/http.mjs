// Just enough HTTP/1.1 for a load. Node's own client costs more a request than the faster servers do,
// so with it they would wait for each request in turn and never have 32 in flight.
import { connect } from 'node:net';

/** Keeps a connection for each request in flight. `post` gives `{ head, body }` as text. */
export function createPoster(url) {
  const { hostname, host, port, pathname } = new URL(url);
  const idle = new Set();

  function open() {
    const socket = connect({ host: hostname, port, noDelay: true });
    const line = { socket };
    let received = Buffer.alloc(0);
    socket.on('data', (chunk) => {
      received = received.length === 0 ? chunk : Buffer.concat([received, chunk]);
      const response = readResponse(received);
      if (!response) return;
      received = Buffer.alloc(0);
      idle.add(line);
      socket.unref();
      line.resolve(response);
    });
    socket.on('error', () => {});
    socket.on('close', () => {
      idle.delete(line);
      line.reject(new Error('The server closed the connection.'));
    });
    return line;
  }

  return {
    post: (headers, body, method = 'POST') =>
      new Promise((resolve, reject) => {
        const [line = open()] = idle;
        idle.delete(line);
        line.resolve = resolve;
        line.reject = reject;
        let head = `${method} ${pathname} HTTP/1.1\r\nhost: ${host}\r\ncontent-length: ${Buffer.byteLength(body)}\r\n`;
        for (const name in headers) head += `${name}: ${headers[name]}\r\n`;
        line.socket.ref().write(`${head}\r\n${body}`);
      }),
    hangUp() {
      for (const { socket } of idle) socket.destroy();
    },
  };
}

/** `undefined` until the response is whole. */
function readResponse(bytes) {
  let at = bytes.indexOf('\r\n\r\n') + 4;
  if (at < 4) return undefined;
  const head = bytes.toString('latin1', 0, at);
  if (!/^transfer-encoding: chunked/im.test(head)) {
    const length = Number(/^content-length: (\d+)/im.exec(head)?.[1] ?? 0);
    return bytes.length < at + length ? undefined : { head, body: bytes.toString('utf8', at) };
  }
  const chunks = [];
  for (;;) {
    const start = bytes.indexOf('\r\n', at) + 2;
    const size = Number.parseInt(bytes.toString('latin1', at, start), 16);
    if (start < 2 || bytes.length < start + size + 2) return undefined;
    if (size === 0) return { head, body: Buffer.concat(chunks).toString() };
    chunks.push(bytes.subarray(start, start + size));
    at = start + size + 2;
  }
}
