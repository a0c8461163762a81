// A bare client, so that making the load takes little of the machine from the server.
import { Agent, request as httpRequest } from 'node:http';
import { createInterface } from 'node:readline';

export const MODERN = '2026-07-28';
export const LEGACY = '2025-11-25';

const clientInfo = { name: 'bench', version: '1.0.0' };
const ENVELOPE = {
  'io.modelcontextprotocol/protocolVersion': MODERN,
  'io.modelcontextprotocol/clientInfo': clientInfo,
  'io.modelcontextprotocol/clientCapabilities': {},
};

/** Connects to what `startMeasured` gave, and returns `request(method, params)`, which gives the result. */
export async function connect(server, revision, headers = {}) {
  const agent = new Agent({ keepAlive: true });
  const send = server.url ? overHttp(server.url, agent, revision, headers) : overStdio(server.child);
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
  return Object.assign(request, { hangUp: () => agent.destroy() });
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

function overHttp(url, agent, revision, given) {
  const { hostname, port, pathname: path } = new URL(url);
  const fixed = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': revision,
    ...given,
  };
  return (message) =>
    new Promise((resolve, reject) => {
      const name = message.params?.name;
      const headers =
        revision === MODERN
          ? { ...fixed, 'mcp-method': message.method, ...(name && { 'mcp-name': name }) }
          : fixed;
      const outgoing = httpRequest({ hostname, port, path, agent, method: 'POST', headers }, (response) => {
        if (response.headers['mcp-session-id']) fixed['mcp-session-id'] = response.headers['mcp-session-id'];
        let body = '';
        response.setEncoding('utf8').on('data', (text) => {
          body += text;
        });
        response.on('end', () => {
          const json = body.startsWith('{') ? body : [...body.matchAll(/^data: ?(\{.*)$/gm)].at(-1)?.[1];
          resolve(json && JSON.parse(json));
        });
      });
      outgoing.on('error', reject).end(JSON.stringify(message));
    });
}
