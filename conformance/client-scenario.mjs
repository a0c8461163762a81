// Run by the suite for each scenario: uses all that the server at the URL offers, through remote().
import { createCall, listAll, remote } from '../dist/index.js';
import { scratchFolder } from '../scripts/lib/project.mjs';

process.env.MCPWRIGHT_HOME = scratchFolder();
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');

const oauth = {
  clientId: context.client_id,
  clientSecret: context.client_secret,
  clientMetadataUrl: 'https://conformance-test.local/client-metadata.json',
};
// The suite's authorization servers agree at once, so following one redirect stands in for the person.
const signIn = {
  redirectUrl: 'http://127.0.0.1:3000/callback',
  visit: async (page) =>
    new URL((await fetch(page, { redirect: 'manual' })).headers.get('location')).searchParams,
};
// With every scenario starting at once, the suite can stall, and then drop a kept connection as it is being used.
const headers = { connection: 'close' };
const service = remote({ url: process.argv.at(-1), headers, oauth }, { signIn });
const client = {
  connection: 'library',
  can: { form: true, url: true, model: true, modelTools: true, roots: true },
};

const SAMPLES = { number: 2, integer: 2, boolean: true, string: 'text' };

/** The defaults of a schema, and a sample for each other required value, as a person or a model would give. */
function fill({ properties = {}, required = [] }) {
  const given = Object.entries(properties).filter(
    ([name, schema]) => 'default' in schema || required.includes(name),
  );
  return Object.fromEntries(given.map(([name, schema]) => [name, schema.default ?? SAMPLES[schema.type]]));
}

async function use(method, params, round = {}) {
  const outcome = await service.handle(createCall(method, params, { client, ...round }));
  if (outcome.kind === 'done') return console.log(method, JSON.stringify(outcome.result));
  // Another call between the rounds must carry nothing of this one.
  const unrelated = tools.find(({ name }) => name.endsWith('unrelated'));
  if (unrelated) await use('tools/call', { name: unrelated.name });
  const answers = Object.entries(outcome.requests).map(([key, request]) => [
    key,
    { action: 'accept', content: fill(request.params.requestedSchema) },
  ]);
  return use(method, params, { answers: Object.fromEntries(answers), resume: outcome.resume });
}

let tools = [];
try {
  tools = await listAll(service, 'tools/list');
  const calls =
    context.toolCalls ?? tools.map(({ name, inputSchema }) => ({ name, arguments: fill(inputSchema) }));
  for (const call of calls) await use('tools/call', call);
  for (const { uri } of await listAll(service, 'resources/list')) await use('resources/read', { uri });
  for (const { name } of await listAll(service, 'prompts/list')) await use('prompts/get', { name });
} finally {
  await service.close();
}
