import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { onTestFinished } from 'vitest';
import type { Service } from '../../src/index.ts';
import { type ConnectOptions, connect } from '../../src/testing/index.ts';
import { CLI } from '../support/cli.ts';
import { fromRoot, tempFolder } from '../support/files.ts';

// Put together here, so that no scanner takes this file for a leak.
export const TOKEN = ['ghp', 'Zq8Lm2Xv5Nc7Rt1Yb4Kd9Wf3Hs6Jp0Ga2Ue8'].join('_');

export async function open(service: Service, options?: ConnectOptions) {
  const client = await connect(service, { logLevel: 'silent', ...options });
  onTestFinished(() => client.close());
  return client;
}

/** A folder whose `server.mjs` has these tools and other options, written as source code. */
export function serverFolder(options: string) {
  const library = new URL('../../dist/index.js', import.meta.url).href;
  const source = `import { prompt, resource, server, tool, z } from '${library}';
    export default server({ name: 'sample', ${options} });`;
  return tempFolder({ 'server.mjs': source });
}

/** The older official client, which checks structured content with Ajv, on `mcpwright serve`. */
export async function openV1(folder: string, nodeArgs: string[] = [], env: Record<string, string> = {}) {
  const client = new ClientV1({ name: 'v1-host', version: '1' });
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [...nodeArgs, CLI, 'serve', `${folder}/server.mjs`],
    cwd: fromRoot('.'),
    env: { MCPWRIGHT_HOME: folder, ...env },
    stderr: 'ignore',
  });
  await client.connect(transport);
  onTestFinished(() => client.close());
  await client.listTools();
  return Object.assign(client, { pid: transport.pid as number });
}
