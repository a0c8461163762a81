// node examples/agent/ask.mjs PROVIDER/MODEL ["Do we have tea?"]
import { server, tool, z } from 'mcpwright';
import { agent } from 'mcpwright/agent';

const [model, question = 'Do we have tea?'] = process.argv.slice(2);
const shelf = new Map([['tea', 12]]);

const check_stock = tool({
  description: 'Count the units of one product in stock.',
  effect: 'read',
  input: z.object({ product: z.string() }),
  run: ({ product }) => ({ units: shelf.get(product) ?? 0 }),
});

const assistant = agent(server({ name: 'stock', tools: { check_stock } }), { model });
for await (const event of assistant.send(question)) {
  if (event.type === 'tool-call') console.error(`→ ${event.name}`, event.arguments);
  if (event.type === 'end') {
    console.log(event.message ?? event.text);
    if (event.reason !== 'answered') process.exitCode = 1;
  }
}
await assistant.close();
