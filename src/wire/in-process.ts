import { Client, type ClientOptions, type Transport } from '@modelcontextprotocol/client';
import type { Caller } from '../core/service.ts';
import { Connection } from './connection.ts';
import type { Endpoint } from './endpoint.ts';
import { MODERN_REVISION, parse } from './messages.ts';

export function createClient(era: '2025' | '2026', options: ClientOptions): Client {
  const versionNegotiation = { mode: era === '2026' ? { pin: MODERN_REVISION } : ('legacy' as const) };
  return new Client({ name: 'mcpwright-testing', version: '1.0.0' }, { versionNegotiation, ...options });
}

/** A client's transport to an endpoint in this process. Messages still pass as JSON text. */
export function inProcessTransport(
  endpoint: Endpoint,
  caller: Caller,
  release: () => Promise<void>,
): Transport {
  const connection = new Connection(endpoint, { caller, connection: 'in-process' }, (text) => {
    setImmediate(() => transport.onmessage?.(JSON.parse(text)));
  });
  const transport: Transport = {
    async start() {},
    send: async (message) => connection.receive(parse(JSON.stringify(message))),
    async close() {
      await connection.close();
      await release();
      transport.onclose?.();
    },
  };
  return transport;
}
