// A bare client, so that making the load takes little of the machine from the server.
import { createInterface } from 'node:readline';
import { createPoster } from './http.mjs';

export const MODERN = '2026-07-28';
export const LEGACY = '2025-11-25';

const clientInfo = { name: 'bench', version: '1.0.0' };
const ENVELOPE = {
  'io.modelcontextprotocol/protocolVersion': MODERN,
  'io.modelcontextprotocol/clientInfo': clientInfo,
  'io.modelcontextprotocol/clientCapabilities': {},
};

/** Connects to what `startMeasured` gave, and returns `request(method, params)`, which gives the result. */
export async function connect(server, revision, given = {}) {
  const poster = server.url && createPoster(server.url);
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': revision,
    ...given,
  };
  const send = server.url ? overHttp(poster, revision, headers) : overStdio(server.child);
  let lastId = 0;
  async function request(method, params = {}) {
    const id = ++lastId;
    const reply = await send({
      jsonrpc: '2.0',
      id,
      method,
      params: revision === MODERN ? { ...params, _meta: ENVELOPE } : params,
    });
    if (reply?.id !== id || !reply.result) throw new Error(`${method} failed: ${JSON.stringify(reply)}`);
    return reply.result;
  }
  if (revision !== MODERN) {
    await request('initialize', { protocolVersion: revision, capabilities: {}, clientInfo });
    await send({ jsonrpc: '2.0', method: 'notifications/initialized' });
  }
  return Object.assign(request, {
    hangUp: () => poster.hangUp(),
    endSession: () => poster.post(headers, '', 'DELETE'),
  });
}

function overStdio(child) {
  const waiting = new Map();
  createInterface({ input: child.stdout }).on('line', (line) => {
    const reply = JSON.parse(line);
    waiting.get(reply.id)?.(reply);
    waiting.delete(reply.id);
  });
  return (message) =>
    new Promise((resolve) => {
      if ('id' in message) waiting.set(message.id, resolve);
      else resolve();
      child.stdin.write(`${JSON.stringify(message)}\n`);
    });
}

function overHttp(poster, revision, headers) {
  return async (message) => {
    if (revision === MODERN) {
      headers['mcp-method'] = message.method;
      const name = message.params.name ?? message.params.uri;
      if (name) headers['mcp-name'] = name;
      else delete headers['mcp-name'];
    }
    const { head, body } = await poster.post(headers, JSON.stringify(message));
    if (message.method === 'initialize') {
      const session = /^mcp-session-id: (\S+)/im.exec(head)?.[1];
      if (session) headers['mcp-session-id'] = session;
    }
    const json = body.startsWith('{') ? body : [...body.matchAll(/^data: ?(\{.*)$/gm)].at(-1)?.[1];
    return json && JSON.parse(json);
  };
}
