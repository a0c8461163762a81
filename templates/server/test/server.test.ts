import { connect, textOf } from 'mcpwright/testing';
import { afterAll, expect, test } from 'vitest';
import server from '../src/server.ts';

// The official MCP client, joined to the server in this process.
const client = await connect(server);
afterAll(() => client.close());

test('finds a note', async () => {
  const result = await client.callTool({ name: 'search_notes', arguments: { query: 'tea' } });
  expect(result.structuredContent).toMatchObject({ notes: [{ name: 'tea' }] });
});

test('tells the model what to do when nothing is found', async () => {
  const result = await client.callTool({ name: 'search_notes', arguments: { query: 'coffee' } });
  expect(result.isError).toBe(true);
  expect(textOf(result)).toContain('Try a shorter word.');
});

test('reads a note', async () => {
  expect(textOf(await client.readResource({ uri: 'notes://rice' }))).toContain('Rinse the rice');
});

test('puts a note into the prompt', async () => {
  const prompt = await client.getPrompt({ name: 'summarize', arguments: { name: 'tea' } });
  expect(textOf(prompt)).toContain('Brew green tea');
});
