import { server, tool } from 'mcpwright';
import { type ConnectOptions, connect } from 'mcpwright/testing';
import { onTestFinished } from 'vitest';

/** `connect`, closed when the test ends. */
export async function open(service, options?: ConnectOptions) {
  const client = await connect(service, options);
  onTestFinished(() => client.close());
  return client;
}

/** Serves one tool, and gives its listing and a way to call it. */
export async function openTool(definition, options?: ConnectOptions) {
  const subject = tool({
    description: 'For tests.',
    effect: 'read',
    run: (given) => ({ given }),
    ...definition,
  });
  const client = await open(server({ name: 'test', tools: { subject } }), options);
  const [listed] = (await client.listTools()).tools;
  return { listed, call: (given = {}) => client.callTool({ name: 'subject', arguments: given }) };
}
