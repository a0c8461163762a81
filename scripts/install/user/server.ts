// A user's own server. What it exports has inferred types, which its declarations must be able to name.
import { gateway, prompt, resource, server, tool, z } from 'mcpwright';
import { time, todo, workspace } from 'mcpwright/servers';

export const check_stock = tool({
  description: 'Count the units of one product in stock.',
  effect: 'read',
  input: z.object({ product: z.string() }),
  output: z.object({ units: z.number() }),
  run: ({ product }) => ({ units: product.length }),
});
export const shelf = resource({ uri: 'shelf://{id}', description: 'One shelf.', read: ({ id }) => id });
export const count = prompt({ description: 'Starts a count.', run: () => 'Count the stock.' });
export const stock = server({
  name: 'stock',
  tools: { check_stock },
  resources: { shelf },
  prompts: { count },
});

export default gateway({ stock, files: workspace({ root: '.' }), todo: todo(), time: time() });
