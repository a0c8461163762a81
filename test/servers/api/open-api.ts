import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { type ApiOptions, api } from '../../../src/servers/api/index.ts';
import { type ConnectOptions, connect } from '../../../src/testing/index.ts';
import { tempFolder } from '../../support/files.ts';
import { callerOf } from '../call.ts';
import { type Answer, loopback } from '../loopback.ts';

export const parameter = (place: string, name: string, schema: object = { type: 'string' }, more = {}) => ({
  name,
  in: place,
  schema,
  ...more,
});

export const bodyOf = (schema: object, type = 'application/json', more = {}) => ({
  required: true,
  content: { [type]: { schema, ...more } },
});

export const NOTES = {
  paths: {
    '/notes': {
      post: { operationId: 'addNote', requestBody: bodyOf({ properties: { text: { type: 'string' } } }) },
    },
    '/notes/{id}': { get: { operationId: 'getNote', parameters: [parameter('path', 'id')] } },
  },
};

export function documentFile(document: object) {
  return join(tempFolder({ 'api.json': JSON.stringify({ openapi: '3.0.3', ...document }) }), 'api.json');
}

/** The tools of a document, in front of a service under /v1 that records its requests. */
export async function openApi(
  document: object,
  options: Partial<ApiOptions> = {},
  answer: Answer = () => ({}),
  connectOptions?: ConnectOptions,
) {
  const { url, received } = await loopback(answer);
  const client = await connect(
    await api({ openapi: documentFile(document), baseUrl: `${url}/v1/`, ...options }),
    connectOptions,
  );
  onTestFinished(() => client.close());
  const tools = Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool]));
  return { client, call: callerOf(client), tools, received, url };
}
