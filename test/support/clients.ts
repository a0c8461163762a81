import { Client, type ClientOptions, type Transport } from '@modelcontextprotocol/client';
import { onTestFinished } from 'vitest';
import { startCli } from './cli.ts';
import { fromRoot } from './files.ts';

export const KITCHEN = fromRoot('test/fixtures/kitchen.mjs');
export const UNRULY = fromRoot('test/fixtures/unruly.mjs');

/** The official client in one era, closed when the test ends. */
export async function connectClient(
  era: '2025' | '2026',
  transport: Transport,
  options: ClientOptions = {},
  setUp = (_: Client) => {},
) {
  const versionNegotiation = { mode: era === '2026' ? { pin: '2026-07-28' } : ('legacy' as const) };
  const client = new Client({ name: 'test', version: '1.0.0' }, { versionNegotiation, ...options });
  setUp(client);
  await client.connect(transport);
  onTestFinished(() => client.close());
  return client;
}

export const envelope = (capabilities = {}) => ({
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': capabilities,
});

export const rpc = (id, method, params = {}) => ({ jsonrpc: '2.0', id, method, params });

export const initialize = (protocolVersion = '2025-11-25', capabilities = {}) =>
  rpc('init', 'initialize', { protocolVersion, capabilities, clientInfo: { name: 'raw', version: '1' } });

/** `mcpwright serve` on stdio, spoken to a line at a time. Any line that is not JSON fails the test. */
export function rawStdio(args: string[], options?) {
  const started = startCli(['serve', ...args], options);
  const messages = () =>
    started.output.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const write = (message) =>
    started.child.stdin.write(`${typeof message === 'string' ? message : JSON.stringify(message)}\n`);

  /** Sends a message and gives the next reply. */
  function send(message) {
    const replies = () => messages().filter((each) => !each.method);
    const before = replies().length;
    write(message);
    return new Promise<ReturnType<typeof JSON.parse>>((resolve, reject) => {
      const look = () => {
        const reply = replies()[before];
        if (!reply) return;
        started.child.stdout.off('data', look);
        resolve(reply);
      };
      started.child.stdout.on('data', look);
      started.exited.then(() => reject(new Error(`The server exited: ${started.output.stderr}`)));
    });
  }
  const call = async (name, given = {}) =>
    (await send(rpc(name, 'tools/call', { name, arguments: given }))).result;
  return { ...started, messages, write, send, call };
}
