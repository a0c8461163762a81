import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { textOf } from 'mcpwright/testing';
import { expect, test } from 'vitest';
import { connectClient } from '../support/clients.ts';
import { lacksShell, openStage } from './stage.ts';

test.skipIf(lacksShell())('the toolchain example gives each profile its own servers', async () => {
  const stage = await openStage('examples/toolchain');
  await stage.run('node make-database.mjs');
  await stage.start(stage.redirect('node ../tickets/service.mjs')).waitFor(/Tickets at/);
  const key = 'the-key-of-the-toolchain-example';
  const gateway = stage.start(`MCPWRIGHT_API_KEY=${key} mcpwright serve mcpwright.json --http 0`);
  const address = /http:\/\/127\.0\.0\.1:\d+\/mcp/;
  await gateway.waitFor(address);

  async function openProfile(profile: string) {
    const url = new URL(`${address.exec(gateway.output())}/${profile}`);
    const requestInit = { headers: { authorization: `Bearer ${key}` } };
    const client = await connectClient('2025', new StreamableHTTPClientTransport(url, { requestInit }));
    return async (name: string, given = {}) => textOf(await client.callTool({ name, arguments: given }));
  }

  const dev = await openProfile('dev');
  expect(await dev('read_file', { path: 'main.py' })).toContain('stock the shop');
  expect(await dev('git_diff')).toContain('-# TODO: open the shop');
  const libraryId = await dev('docs_resolve-library-id', { libraryName: 'zod', query: 'dates' });
  expect(await dev('docs_query-docs', { libraryId, query: 'dates' })).toBe('The docs of /stand-in/zod');
  await expect(dev('db_list_tables')).rejects.toThrow('db_list_tables');

  const ops = await openProfile('ops');
  expect(await ops('db_query', { sql: 'select * from customers' })).toMatch(/面馆.*masked/);
  expect(await ops('db_query', { sql: 'select amount from salaries' })).not.toContain('9000');
  expect(await ops('tickets_create_ticket', { title: 'Late' })).toContain('"status":201');
  expect(await ops('tickets_delete_ticket', { id: 1 })).toContain('mcpwright approve');
  await expect(ops('read_file', { path: 'main.py' })).rejects.toThrow('read_file');
});
